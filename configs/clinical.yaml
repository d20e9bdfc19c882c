# A clinical prediction model, with what a paper needs: see docs/clinical.md.
# Among people referred for thyroid tests, who is hypothyroid? It uses only what is known before the tests.
title: Predicting hypothyroidism before the blood tests
dataset:
  name: thyroid
  drop_classes: [hyperthyroid]
  # The blood tests would give the diagnosis away. Nobody here is hypopituitary.
  drop: [TSH, T3, TT4, T4U, FTI, hypopituitary]
  positive: hypothyroid
  always: [age, sex]
  subgroups: [sex, age]
selectors:
  - {type: fixed, name: Age and sex, params: {features: [age, sex]}}
  - {type: all, name: All features}
  - {type: auto, name: Selected}
classifiers: [{type: lr, name: Logistic regression}]
splits: [10-fold]
threshold: 0.07  # One case found is worth about 14 tests.
tables:
  - {name: scores, rows: [selector], metrics: [auc, average_precision, brier, n_features]}
  - name: performance
    kind: intervals
    title: Discrimination, and performance at a threshold of 7%
    metrics: [auc, sensitivity, specificity, ppv, npv]
