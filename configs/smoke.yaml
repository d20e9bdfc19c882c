# A tiny grid that exercises the whole path in seconds. Its numbers mean little.
dataset: wdbc
selectors: [all, random, pso]
classifiers: [knn, lr]
splits: [80-20]
repeats: 2
search: {evaluations: 60}
