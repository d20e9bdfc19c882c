# The WDBC paper's stages of discretisation and imbalance management, and its comparison of preprocessed
# with unprocessed data. The paper gives no settings or numbers for these. See docs/papers.md.
# Every step is fitted on training rows only, and malignant is the positive class.
title: "Breast cancer (WDBC): does preprocessing help?"
dataset: wdbc
positive: malignant
splits: [80-20]
repeats: 5
seed: 42
search: {evaluations: 300, population: 10, folds: 3, metric: accuracy}

methods:
  # The steps are added one at a time. Then each search runs on unprocessed and on preprocessed data.
  - name: SVM Unprocessed
    classifier: &svm {type: svm, name: SVM}
    selector: &all-raw {type: all, name: Unprocessed}
    preprocess: &raw {scale: none}
  - name: SVM Scaled
    classifier: *svm
    selector: &all-scaled {type: all, name: Scaled}
    preprocess: &scaled {scale: minmax}
  - name: SVM Discretised
    classifier: *svm
    selector: &all-binned {type: all, name: Discretised}
    preprocess: &binned {scale: minmax, bins: 10}
  - name: SVM Preprocessed
    classifier: *svm
    selector: &all-ready {type: all, name: Preprocessed}
    preprocess: &ready {scale: minmax, bins: 10, balance: oversample}
  - name: SVM PSO unprocessed
    classifier: *svm
    selector: &pso-raw {type: pso, name: PSO unprocessed}
    preprocess: *raw
  - name: SVM PSO preprocessed
    classifier: *svm
    selector: &pso-ready {type: pso, name: PSO preprocessed}
    preprocess: *ready
  - name: SVM GWO unprocessed
    classifier: *svm
    selector: &gwo-raw {type: gwo, name: GWO unprocessed}
    preprocess: *raw
  - name: SVM GWO preprocessed
    classifier: *svm
    selector: &gwo-ready {type: gwo, name: GWO preprocessed}
    preprocess: *ready
  - name: SVM HPSOGWO unprocessed
    classifier: *svm
    selector: &hpsogwo-raw {type: hpsogwo, name: HPSOGWO unprocessed}
    preprocess: *raw
  - name: SVM HPSOGWO preprocessed
    classifier: *svm
    selector: &hpsogwo-ready {type: hpsogwo, name: HPSOGWO preprocessed}
    preprocess: *ready

  - name: KNN Unprocessed
    classifier: &knn {type: knn, name: KNN}
    selector: *all-raw
    preprocess: *raw
  - {name: KNN Scaled, classifier: *knn, selector: *all-scaled, preprocess: *scaled}
  - {name: KNN Discretised, classifier: *knn, selector: *all-binned, preprocess: *binned}
  - {name: KNN Preprocessed, classifier: *knn, selector: *all-ready, preprocess: *ready}
  - {name: KNN PSO unprocessed, classifier: *knn, selector: *pso-raw, preprocess: *raw}
  - {name: KNN PSO preprocessed, classifier: *knn, selector: *pso-ready, preprocess: *ready}
  - {name: KNN GWO unprocessed, classifier: *knn, selector: *gwo-raw, preprocess: *raw}
  - {name: KNN GWO preprocessed, classifier: *knn, selector: *gwo-ready, preprocess: *ready}
  - {name: KNN HPSOGWO unprocessed, classifier: *knn, selector: *hpsogwo-raw, preprocess: *raw}
  - {name: KNN HPSOGWO preprocessed, classifier: *knn, selector: *hpsogwo-ready, preprocess: *ready}

  - name: LR Unprocessed
    classifier: &lr {type: lr, name: LR, params: {max_iter: 1000}}
    selector: *all-raw
    preprocess: *raw
  - {name: LR Scaled, classifier: *lr, selector: *all-scaled, preprocess: *scaled}
  - {name: LR Discretised, classifier: *lr, selector: *all-binned, preprocess: *binned}
  - {name: LR Preprocessed, classifier: *lr, selector: *all-ready, preprocess: *ready}
  - {name: LR PSO unprocessed, classifier: *lr, selector: *pso-raw, preprocess: *raw}
  - {name: LR PSO preprocessed, classifier: *lr, selector: *pso-ready, preprocess: *ready}
  - {name: LR GWO unprocessed, classifier: *lr, selector: *gwo-raw, preprocess: *raw}
  - {name: LR GWO preprocessed, classifier: *lr, selector: *gwo-ready, preprocess: *ready}
  - {name: LR HPSOGWO unprocessed, classifier: *lr, selector: *hpsogwo-raw, preprocess: *raw}
  - {name: LR HPSOGWO preprocessed, classifier: *lr, selector: *hpsogwo-ready, preprocess: *ready}

  - name: RF Unprocessed
    classifier: &rf {type: rf, name: RF}
    selector: *all-raw
    preprocess: *raw
  - {name: RF Scaled, classifier: *rf, selector: *all-scaled, preprocess: *scaled}
  - {name: RF Discretised, classifier: *rf, selector: *all-binned, preprocess: *binned}
  - {name: RF Preprocessed, classifier: *rf, selector: *all-ready, preprocess: *ready}
  - {name: RF PSO unprocessed, classifier: *rf, selector: *pso-raw, preprocess: *raw}
  - {name: RF PSO preprocessed, classifier: *rf, selector: *pso-ready, preprocess: *ready}
  - {name: RF GWO unprocessed, classifier: *rf, selector: *gwo-raw, preprocess: *raw}
  - {name: RF GWO preprocessed, classifier: *rf, selector: *gwo-ready, preprocess: *ready}
  - {name: RF HPSOGWO unprocessed, classifier: *rf, selector: *hpsogwo-raw, preprocess: *raw}
  - {name: RF HPSOGWO preprocessed, classifier: *rf, selector: *hpsogwo-ready, preprocess: *ready}

  - name: ANN Unprocessed
    classifier: &ann
      type: mlp
      name: ANN
      params: {max_iter: 1000}
      search_params: {hidden_layer_sizes: [16], learning_rate_init: 0.01, max_iter: 100}
    selector: *all-raw
    preprocess: *raw
  - {name: ANN Scaled, classifier: *ann, selector: *all-scaled, preprocess: *scaled}
  - {name: ANN Discretised, classifier: *ann, selector: *all-binned, preprocess: *binned}
  - {name: ANN Preprocessed, classifier: *ann, selector: *all-ready, preprocess: *ready}
  - {name: ANN PSO unprocessed, classifier: *ann, selector: *pso-raw, preprocess: *raw}
  - {name: ANN PSO preprocessed, classifier: *ann, selector: *pso-ready, preprocess: *ready}
  - {name: ANN GWO unprocessed, classifier: *ann, selector: *gwo-raw, preprocess: *raw}
  - {name: ANN GWO preprocessed, classifier: *ann, selector: *gwo-ready, preprocess: *ready}
  - {name: ANN HPSOGWO unprocessed, classifier: *ann, selector: *hpsogwo-raw, preprocess: *raw}
  - {name: ANN HPSOGWO preprocessed, classifier: *ann, selector: *hpsogwo-ready, preprocess: *ready}

tables:
  - name: steps
    title: All features, with scaling, then discretisation, then balancing
    rows: [classifier, selector]
    columns: [metric]
    metrics: &scores [accuracy, sensitivity, specificity, auc]
    percent: *scores
    digits: 1
    where: {selector: [Unprocessed, Scaled, Discretised, Preprocessed]}
  - name: accuracy
    title: Accuracy of each search on unprocessed and on preprocessed data
    rows: [selector]
    columns: [classifier]
    metrics: [accuracy]
    percent: [accuracy]
    digits: 1
