# Tables 3 and 4 and Figures 4 and 5 of Mahalakhsmi (2025), on GDSC2. See docs/papers.md.
# The data are downloaded on first use (77 MB) and may not be passed on.
title: Anti-cancer drug response, by forest ranking, SVM and ensemble

dataset: {name: gdsc, drug: Trametinib, cut: median}
splits: [80-20]
repeats: 5
seed: 42
search: {folds: 3, metric: auc}

methods:
  # The paper's comparators, on all genes.
  - {name: Logistic Regression, classifier: {type: lr, params: {max_iter: 1000}}}
  - {name: Decision Tree, classifier: dt}
  - {name: K-Nearest Neighbors, classifier: knn}
  - {name: Support Vector Machine, classifier: svm}
  - {name: Random Forest, classifier: rf}
  - {name: Naive Bayes, classifier: nb}
  - {name: Gradient Boosting, classifier: {type: gb, params: {max_features: sqrt}}}
  - {name: Neural Network, classifier: {type: mlp, params: {early_stopping: true}}}
  - name: Ensemble Learning
    classifier: &ensemble
      type: ensemble
      params: {members: [svm, rf, lr], combine: mean, lr.max_iter: 1000}

  # Algorithms 1 and 2, with the kernel chosen by inner cross-validation.
  - name: Ranking + SVM
    selector: &ranking {type: rf_importance, params: {k: 300, n_estimators: 500}}
    classifier: svm
    tune: {classifier.kernel: &kernels [rbf, linear, poly]}

  # Algorithms 1 to 3. The genes are ranked afresh in each tuning fold.
  - name: Proposed Methodology
    selector: *ranking
    classifier: *ensemble
    tune:
      selector.k: [100, 300, 1000, 3000, 5778]    # 5778 is every gene.
      classifier.svm.kernel: *kernels
      classifier.svm.C: [1, 4]
      classifier.lr.C: [0.001, 0.01]

tables:
  - name: table3
    title: Traditional methods
    rows: [method]
    columns: [metric]
    metrics: &metrics [accuracy, precision, recall, f1, auc, mae]
    where: &traditional
      method: [Logistic Regression, Decision Tree, K-Nearest Neighbors, Support Vector Machine, Random Forest, Naive Bayes]
    published: published/drug-response-table3.csv
  - name: table4
    title: The proposed methodology and its rivals
    rows: [method]
    columns: [metric]
    metrics: *metrics
    where: &rivals
      method:
        [Proposed Methodology, Ensemble Learning, Support Vector Machine, Random Forest, Gradient Boosting,
         Neural Network, Ranking + SVM]
    published: published/drug-response-table4.csv

figures:
  - name: figure4
    title: Traditional methods
    x: metric
    series: method
    metrics: *metrics
    where: *traditional
    published: published/drug-response-table3.csv
  - name: figure5
    title: The proposed methodology and its rivals
    x: metric
    series: method
    metrics: *metrics
    where: *rivals
    published: published/drug-response-table4.csv
  - {name: roc-table3, title: ROC curves of the traditional methods, kind: roc, where: *traditional}
  - {name: roc-table4, title: ROC curves of the proposed methodology and its rivals, kind: roc, where: *rivals}
