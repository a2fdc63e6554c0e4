# The default study: every method and ablation on the built-in data, which needs no download.
study: quickstart
repeats: 2
protocol: {kind: holdout, train_share: 0.5}
datasets: [digit-sets, digit-traits]
methods: [mldf, mldf-mean, mldf-no-reuse, mldf-plus, rf-pct, dbpnn, mlfe, rakel, ecc]
ablations:
  feature_reuse: [digit-sets, digit-traits]
  layer_overrun: [digit-traits]
  label_removal: [digit-traits]
