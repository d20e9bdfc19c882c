# Silaich and Yadav (2024), Communications on Applied Nonlinear Analysis 31(2): Tables 1-2 and Figures 2-16.
# The paper omits its protocol. This is the one that gives its "All Features" numbers, leak included;
# wdbc-repeated.yaml asks the same question without the leak and with repeats.
title: "Breast cancer (WDBC): the published protocol"
dataset: wdbc
positive: benign                                  # So recall is not sensitivity to cancer.
preprocess: {scale: minmax, fit_on: all_rows}     # The paper scales before it splits.
selectors:
  - {type: all, name: All Features}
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
splits: [90-10, 80-20, 70-30, 60-40]
seed: 42
search: {evaluations: 1000, population: 10, folds: 5, metric: accuracy}

tables:
  - name: table1
    title: Performance of each selector and classifier at four train-test ratios (the paper's Table 1)
    rows: [classifier, split]
    columns: [selector, metric]
    metrics: &scores [accuracy, precision, recall]
    percent: *scores
    digits: 2
    published: published/wdbc-table1.csv
  - name: table2                                  # The paper does not say which split it counts.
    title: Number of features selected at the 80-20 split (the paper's Table 2)
    rows: [classifier]
    columns: [selector]
    metrics: [n_features]
    where: {split: 80-20, selector: [PSO, GWO, HPSOGWO]}
    published: published/wdbc-table2.csv
  - {name: features, kind: features, title: Features selected at the 80-20 split, where: {split: 80-20}}

figures:
  - name: bars                                    # Figures 2-16: one for each classifier and metric.
    title: Scores at each train-test ratio
    each: [classifier, metric]
    x: selector
    series: split
    metrics: *scores
    percent: *scores
    published: published/wdbc-table1.csv
