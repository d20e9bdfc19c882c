# Tables 1 and 2 of Mahalakhsmi (2025): ten methods, on GDSC2. See docs/papers.md.
# Needs the xgboost and neural extras. The data are downloaded on first use and may not be passed on.
title: Ten methods for anti-cancer drug response

dataset:
  - {name: gdsc, drug: Trametinib, cut: median, label: Sensitive or resistant}
  - {name: gdsc, drug: Trametinib, task: regression, label: ln IC50}
splits: [80-20]
repeats: 5
seed: 42

# All ten share one ranking of the training rows, and none is tuned, so no search metric
# has a say in Tables 1 and 2.
methods:
  - name: Random Forest
    selector: &ranking {type: rf_importance, params: {k: 300, n_estimators: 500}}
    classifier: {type: rf, params: {n_estimators: 300, max_features: sqrt}}
  - {name: Support Vector Machines, selector: *ranking, classifier: svm}
  - name: Deep Neural Networks
    selector: *ranking
    classifier: {type: mlp, params: {hidden_layer_sizes: [128, 64, 32], alpha: 1, early_stopping: true}}
  - name: Gradient Boosting
    selector: *ranking
    classifier: {type: gb, params: {n_estimators: 200, learning_rate: 0.05, max_features: sqrt}}
  - {name: K-Nearest Neighbors, selector: *ranking, classifier: {type: knn, params: {n_neighbors: 15}}}
  - {name: Elastic Net Regression, selector: *ranking, classifier: {type: elastic_net, params: {alpha: 0.03}}}
  - {name: Convolutional Networks, selector: *ranking, classifier: {type: cnn, params: {alpha: 0.1}}}
  - name: XGBoost
    selector: *ranking
    classifier:
      type: xgboost
      params: {n_estimators: 200, learning_rate: 0.05, max_depth: 3, colsample_bytree: 0.3, max_bin: 64}
  - name: Bayesian Networks
    selector: *ranking
    classifier: {type: bayes_net, params: {max_parents: 20, shrinkage: 0.3}}
  - {name: Recurrent Networks, selector: *ranking, classifier: {type: rnn, params: {alpha: 0.01}}}

tables:
  - name: table1
    title: Sensitive or resistant
    rows: [method]
    columns: [metric]
    metrics: &rates [accuracy, precision, recall, f1, auc, specificity, sensitivity]
    percent: *rates
    digits: 1
    published: published/drug-response-table1.csv
  - name: table2
    title: Predicting ln IC50; AUC, precision and F1 are Table 1's
    rows: [method]
    columns: [metric]
    metrics: [mse, mae, r2, rmse, auc, precision, f1]
    metric_from: {mae: ln IC50}
    percent: [auc, precision, f1]
    digits: 2
    published: published/drug-response-table2.csv
