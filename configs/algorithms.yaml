# Ten searches on fifteen standard tables, as a paper on a new search would compare them.
# To test a search of your own, add it to `selectors` and name it in `compare`.
title: Ten searches on fifteen UCI tables
dataset: [zoo, lymphography, wine, glass, sonar, spect, heart, ionosphere, dermatology, votes, wdbc, wisconsin,
          vehicle, tic-tac-toe, german]
selectors: [hpsogwo, deboa, pso, gwo, de, boa, ga, woa, hho, ssa, random, all]
compare: hpsogwo
classifiers: [knn]
splits: [80-20]
repeats: 30  # Each run has its own split, which all searches share.
search: {population: 10, iterations: 100, metric: accuracy}
