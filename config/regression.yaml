# `make regression` compares this study with reports/regression-baseline.csv.
study: regression
repeats: 1
protocol: {kind: holdout, train_share: 0.5}
datasets: [yeast, emotions, digit-sets, digit-traits]
methods: [mldf, mldf-mean, mldf-no-reuse, mldf-plus, rf-pct, dbpnn, mlfe, rakel, ecc]
