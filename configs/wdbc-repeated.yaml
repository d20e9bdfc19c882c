# The WDBC paper's question, asked so that it can be answered: malignant is the positive class, nothing is
# fitted on test rows, there are 20 splits instead of one, and random search stands beside the swarms.
title: "Breast cancer (WDBC): does selection help?"
dataset: wdbc
positive: malignant
preprocess: {scale: minmax}
selectors:
  - {type: all, name: All Features}
  - {type: random, name: Random}
  - {type: pso, name: PSO}
  - {type: gwo, name: GWO}
  - {type: hpsogwo, name: HPSOGWO}
classifiers:
  - {type: svm, name: SVM}
  - {type: knn, name: KNN}
  - {type: lr, name: LR}
  - {type: rf, name: RF}
  - type: mlp
    name: ANN
    params: {max_iter: 1000}
    search_params: {hidden_layer_sizes: [16], learning_rate_init: 0.01, max_iter: 100}
splits: [80-20]
repeats: 20
seed: 42
search: {evaluations: 1000, population: 10, folds: 5, metric: accuracy}

tables:
  - name: scores
    title: Test scores over 20 splits
    rows: [classifier, selector]
    columns: [metric]
    metrics: [accuracy, sensitivity, specificity, auc, n_features]
    percent: [accuracy, sensitivity, specificity, auc]
    digits: 1
