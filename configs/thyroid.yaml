# The tables and figures of "Butterfly Optimized Feature Selection with Fuzzy C-Means Classifier for
# Thyroid Prediction" (doi 10.32604/iasc.2023.030335), on UCI's thyroid0387. See docs/papers.md.
title: Thyroid disease, by DE, BOA and DE-BOA with fuzzy c-means

dataset: {name: thyroid, duplicates: keep}
preprocess: {missing: mean, scale: minmax}
splits: [80-20]
repeats: 5
seed: 42
# Macro F1, since answering "normal" for everyone is 88% accurate.
search: {evaluations: 1000, population: 10, folds: 3, metric: f1}

methods:
  - name: DE
    selector: de
    # A search scores subsets with 16 centres per class, so it serves every number of centres tuned.
    classifier: &fcm {type: fcm, search_params: {n_centres: 16, tol: 0.03}}
    tune: &tuning
      preprocess.scale: [minmax, symmetric, standard]
      classifier.n_centres: [8, 16, 32, 64, 128]
  - {name: BOA, selector: boa, classifier: *fcm, tune: *tuning}
  - {name: FCM, classifier: *fcm, tune: *tuning}
  - {name: DE-BOA+FCM, selector: deboa, classifier: *fcm, tune: *tuning}

  # The paper's discretising step. Each bin holds 5% of the rows, as the rare classes hold 3% and 9%.
  - name: DE-BOA+FCM, discretised
    selector: deboa
    classifier: *fcm
    preprocess: &binned {bins: 20}
    tune: &centres {classifier.n_centres: [8, 16, 32, 64, 128]}
  - {name: "FCM, discretised", classifier: *fcm, preprocess: *binned, tune: *centres}

  # Not in the paper: these show what the numbers above are worth.
  - {name: "FCM, literal reading", classifier: {type: fcm, name: fcm literal, params: {reading: literal}}}
  - {name: Majority class, classifier: majority}
  - {name: Random forest, classifier: rf}

tables:
  - {name: tables2-3, title: Attributes and their ranges, kind: data}
  - name: table4
    title: Selected features and the time to select them, tuning included
    kind: features
    metrics: [n_features, select_seconds]
    where: &searches {method: [DE, BOA, DE-BOA+FCM, "DE-BOA+FCM, discretised"]}
  - {name: features, title: Selected features, kind: features, where: *searches}
  - name: table5
    title: Precision, recall, F1 and kappa
    rows: [method]
    columns: [metric]
    metrics: [precision, recall, f1, kappa]
    percent: [precision, recall, f1]
    digits: 2
    published: published/thyroid-table5.csv
  - name: table6
    title: Negative predictive value and false negative rate
    rows: [method]
    columns: [metric]
    metrics: [npv, fnr, specificity]
    percent: [npv, fnr, specificity]
    digits: 2
    published: published/thyroid-table6.csv
  - name: accuracy
    title: Accuracy, with the numbers behind Figures 4, 5 and 7
    rows: [method]
    columns: [metric]
    metrics: [accuracy, balanced_accuracy, mae, seconds]
    published: published/thyroid-figure7.csv
  - name: per-class
    title: Each class against the rest
    rows: [method, class]
    columns: [metric]
    metrics: [precision, recall, f1, specificity]

figures:
  - {name: figure4, title: Mean absolute error, x: method, metrics: [mae]}
  - {name: figure5, title: "Computation time, tuning included", x: method, metrics: [seconds]}
  - {name: figure6, title: Confusion matrices, kind: confusion}
  - {name: figure7, title: Accuracy, x: method, metrics: [accuracy], published: published/thyroid-figure7.csv}
