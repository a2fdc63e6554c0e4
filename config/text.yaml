# Text, mixed columns and unknown labels: MLDF+ beside a linear model on the same features.
study: text
title: Learning from text and mixed tables
reference: mldf-plus
measures: [average_precision, precision_at_1, micro_f1, macro_f1, macro_auc]
repeats: 3
protocol: {kind: holdout, train_share: 0.8}
datasets:
  - {name: goemotions, protocol: {kind: given}}
  - {name: nlupp-banking, protocol: {kind: given}}
  - {name: cooking, protocol: {kind: given}}
  - netflix
  - tox21
methods:
  - mldf-plus
  - name: logistic
    estimator: sklearn.pipeline.Pipeline
    params:
      steps:
        # Years and tf-idf come on different scales, and the model takes no missing value.
        - [fill, {estimator: sklearn.impute.SimpleImputer, params: {strategy: constant}}]
        - [scale, {estimator: sklearn.preprocessing.MaxAbsScaler}]
        - [weigh, {estimator: sklearn.feature_extraction.text.TfidfTransformer}]
        - - model
          - estimator: sklearn.multiclass.OneVsRestClassifier
            params:
              estimator:
                estimator: sklearn.linear_model.LogisticRegression
                params: {C: 30, solver: liblinear, dual: true, max_iter: 1000}
  # With the extra `text`, a pretrained encoder can join in. It is downloaded once.
  # - name: mldf-plus-minilm
  #   method: mldf-plus
  #   params: {text_encoder: sentence-transformers/all-MiniLM-L6-v2}
