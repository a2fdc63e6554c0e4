# The full study of Yang, Wu, Jiang and Zhou, "Multi-Label Learning with Deep Forest".
study: paper
repeats: 10
protocol: {kind: holdout, train_share: 0.5}
datasets: &all [cal500, enron, image, scene, yeast, corel16k-s1, corel16k-s2, eurlex-sm, mediamill]
methods: [mldf, mldf-mean, mldf-no-reuse, mldf-plus, rf-pct, dbpnn, mlfe, rakel, ecc]
ablations:
  feature_reuse: *all
  layer_overrun: [yeast]
  label_removal: [scene, cal500]
