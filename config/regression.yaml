# `make regression` compares this study and regression-text.yaml with reports/regression-baseline.csv.
study: regression
repeats: 1
protocol: {kind: holdout, train_share: 0.5}
datasets: [yeast, emotions, digit-sets, digit-traits]
methods:
  - mldf
  - mldf-mean
  - mldf-no-reuse
  - mldf-plus
  - rf-pct
  - dbpnn
  - mlfe
  - rakel
  - ecc
  - dbpnn-paper
  - rakel-paper
  # Cut short, to keep the check quick. One-step reuse first differs from the published in layer 3.
  - {name: mldf-one-step-short, method: mldf-one-step, params: {max_layers: 4}}
  - {name: mldf-c45-short, method: mldf-c45, params: {max_layers: 2}}
  - {name: ecc-paper-short, method: ecc-paper, params: {n_chains: 20}}
