# The pipeline of Mahalakhsmi (2025) against its best plain rival, on 20 drugs. See docs/papers.md.
# The data are downloaded on first use (77 MB) and may not be passed on.
title: The proposed pipeline against logistic regression on 20 drugs

# The 20 drugs that were tested on the most cell lines, with ties in the order of their names' characters.
# Five drugs are left out, since their scores had been seen: Trametinib, Oxaliplatin, Nutlin-3a (-),
# Venetoclax and Irinotecan.
dataset:
  - {name: gdsc, drug: MG-132, cut: median, label: MG-132}
  - {name: gdsc, drug: 5-Fluorouracil, cut: median, label: 5-Fluorouracil}
  - {name: gdsc, drug: Camptothecin, cut: median, label: Camptothecin}
  - {name: gdsc, drug: Docetaxel, cut: median, label: Docetaxel}
  - {name: gdsc, drug: MK-2206, cut: median, label: MK-2206}
  - {name: gdsc, drug: PD0325901, cut: median, label: PD0325901}
  - {name: gdsc, drug: Palbociclib, cut: median, label: Palbociclib}
  - {name: gdsc, drug: Staurosporine, cut: median, label: Staurosporine}
  - {name: gdsc, drug: Linsitinib, cut: median, label: Linsitinib}
  - {name: gdsc, drug: MK-1775, cut: median, label: MK-1775}
  - {name: gdsc, drug: Navitoclax, cut: median, label: Navitoclax}
  - {name: gdsc, drug: Olaparib, cut: median, label: Olaparib}
  - {name: gdsc, drug: PD173074, cut: median, label: PD173074}
  - {name: gdsc, drug: Pictilisib, cut: median, label: Pictilisib}
  - {name: gdsc, drug: Selumetinib, cut: median, label: Selumetinib}
  - {name: gdsc, drug: Uprosertib, cut: median, label: Uprosertib}
  - {name: gdsc, drug: AZD3759, cut: median, label: AZD3759}
  - {name: gdsc, drug: Afatinib, cut: median, label: Afatinib}
  - {name: gdsc, drug: Crizotinib, cut: median, label: Crizotinib}
  - {name: gdsc, drug: Lapatinib, cut: median, label: Lapatinib}
splits: [80-20]
seed: 42
search: {folds: 2, metric: auc}

methods:
  # As in drug-response.yaml, with fewer trees, folds and candidates to save time.
  - name: Proposed Methodology
    selector: {type: rf_importance, params: {n_estimators: 100}}
    classifier: {type: ensemble, params: {members: [svm, rf, lr], combine: mean, lr.max_iter: 1000}}
    tune:
      selector.k: [300, 1000, 3000]
      classifier.svm.kernel: [rbf, linear, poly]
      classifier.lr.C: [0.001, 0.01]

  # The plain method with the best AUC for Trametinib.
  - {name: Logistic Regression, classifier: &lr {type: lr, params: {max_iter: 1000}}}
  # This shows how much of any lead comes from tuning alone.
  - {name: "Logistic Regression, tuned", classifier: *lr, tune: {classifier.C: [0.001, 0.01, 1]}}

tables:
  - {name: auc, title: Test AUC for each drug, rows: [dataset], columns: [method], metrics: [auc]}
