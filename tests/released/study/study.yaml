study: kept
repeats: 2
log_models: true
datasets:
  - {name: my ponds, path: ponds.csv, labels: 3}
  - {name: digit-traits, repeats: 1}
methods:
  - rf-pct
  - {name: shallow, method: mldf, params: {max_layers: 1}}
  - {name: knn, estimator: sklearn.neighbors.KNeighborsClassifier, params: {n_neighbors: 3}}
  - {name: shy, estimator: shy.Shy}
ablations:
  feature_reuse: [my ponds]
  layer_overrun: [my ponds]
  label_removal: [my ponds]
