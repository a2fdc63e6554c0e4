# The full study of Yang, Wu, Jiang and Zhou, "Multi-Label Learning with Deep Forest".
study: paper
repeats: 10
protocol: {kind: holdout, train_share: 0.5}
datasets: &all [cal500, enron, image, scene, yeast, corel16k-s1, corel16k-s2, eurlex-sm, mediamill]
methods:
  # Ours
  - mldf
  - mldf-one-step
  - mldf-no-reuse
  - mldf-plus
  # As in the paper
  - mldf-mean
  - mldf-c45
  - rf-pct
  - mlfe
  - dbpnn-paper
  - rakel-paper
  - ecc-paper
  # Its baselines as we tune them
  - dbpnn
  - rakel
  - ecc
ablations:
  feature_reuse: *all
  layer_overrun: [yeast]
  label_removal: [scene, cal500]
