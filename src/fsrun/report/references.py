"""The works that a report can cite, under the words that cite them."""

import re
from collections.abc import Iterable

from fsrun.data.builtin.catalogue import BUILT_IN

REFERENCES = {
    "Arora and Singh 2019": "Arora S, Singh S (2019). Butterfly optimization algorithm: a novel approach for "
    "global optimization. Soft Computing 23:715-734.",
    "Benavoli et al. 2016": "Benavoli A, Corani G, Mangili F (2016). Should we really use post-hoc tests "
    "based on mean-ranks? Journal of Machine Learning Research 17(5):1-10.",
    "Breiman 2001": "Breiman L (2001). Random forests. Machine Learning 45:5-32.",
    "Chawla et al. 2002": "Chawla NV, Bowyer KW, Hall LO, Kegelmeyer WP (2002). SMOTE: synthetic minority "
    "over-sampling technique. Journal of Artificial Intelligence Research 16:321-357.",
    "Chen and Guestrin 2016": "Chen T, Guestrin C (2016). XGBoost: a scalable tree boosting system. "
    "Proceedings of the 22nd ACM SIGKDD International Conference on Knowledge Discovery and Data Mining, "
    "785-794.",
    "Demšar 2006": "Demšar J (2006). Statistical comparisons of classifiers over multiple data sets. "
    "Journal of Machine Learning Research 7:1-30.",
    "Ding and Peng 2005": "Ding C, Peng H (2005). Minimum redundancy feature selection from microarray gene "
    "expression data. Journal of Bioinformatics and Computational Biology 3:185-205.",
    "Emary et al. 2016": "Emary E, Zawbaa HM, Hassanien AE (2016). Binary grey wolf optimization approaches "
    "for feature selection. Neurocomputing 172:371-381.",
    "Friedman 2001": "Friedman JH (2001). Greedy function approximation: a gradient boosting machine. "
    "Annals of Statistics 29:1189-1232.",
    "Geurts et al. 2006": "Geurts P, Ernst D, Wehenkel L (2006). Extremely randomized trees. Machine "
    "Learning 63:3-42.",
    "Guyon et al. 2002": "Guyon I, Weston J, Barnhill S, Vapnik V (2002). Gene selection for cancer "
    "classification using support vector machines. Machine Learning 46:389-422.",
    "Hédou et al. 2024": "Hédou J, Marić I, Bellan G, et al. (2024). Discovery of sparse, reliable omic "
    "biomarkers with Stabl. Nature Biotechnology 42:1581-1593.",
    "Heidari et al. 2019": "Heidari AA, Mirjalili S, Faris H, Aljarah I, Mafarja M, Chen H (2019). Harris "
    "hawks optimization: algorithm and applications. Future Generation Computer Systems 97:849-872.",
    "Hesterberg 2015": "Hesterberg TC (2015). What teachers should know about the bootstrap: resampling in "
    "the undergraduate statistics curriculum. The American Statistician 69:371-386.",
    "Holland 1975": "Holland JH (1975). Adaptation in Natural and Artificial Systems. University of Michigan "
    "Press.",
    "Holm 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics 6:65-70.",
    "Iorio et al. 2016": "Iorio F, Knijnenburg TA, Vis DJ, et al. (2016). A landscape of pharmacogenomic "
    "interactions in cancer. Cell 166:740-754.",
    "Kennedy and Eberhart 1997": "Kennedy J, Eberhart RC (1997). A discrete binary version of the particle "
    "swarm algorithm. IEEE International Conference on Systems, Man, and Cybernetics 5:4104-4108.",
    "Kononenko 1994": "Kononenko I (1994). Estimating attributes: analysis and extensions of RELIEF. "
    "Machine Learning: ECML-94, 171-182.",
    "Kraskov et al. 2004": "Kraskov A, Stögbauer H, Grassberger P (2004). Estimating mutual information. "
    "Physical Review E 69:066138.",
    "Kumar et al. 2023": "Kumar SJKJ, Parthasarathi P, Masud M, Al-Amri JF, Abouhawwash M (2023). Butterfly "
    "optimized feature selection with fuzzy c-means classifier for thyroid prediction. Intelligent "
    "Automation & Soft Computing 35:2909-2924.",
    "McNemar 1947": "McNemar Q (1947). Note on the sampling error of the difference between correlated "
    "proportions or percentages. Psychometrika 12:153-157.",
    "Meinshausen and Bühlmann 2010": "Meinshausen N, Bühlmann P (2010). Stability selection. Journal of the "
    "Royal Statistical Society, Series B 72:417-473.",
    "Mirjalili and Lewis 2013": "Mirjalili S, Lewis A (2013). S-shaped versus V-shaped transfer functions "
    "for binary particle swarm optimization. Swarm and Evolutionary Computation 9:1-14.",
    "Mirjalili and Lewis 2016": "Mirjalili S, Lewis A (2016). The whale optimization algorithm. Advances in "
    "Engineering Software 95:51-67.",
    "Mirjalili et al. 2014": "Mirjalili S, Mirjalili SM, Lewis A (2014). Grey wolf optimizer. Advances in "
    "Engineering Software 69:46-61.",
    "Mirjalili et al. 2017": "Mirjalili S, Gandomi AH, Mirjalili SZ, Saremi S, Faris H, Mirjalili SM (2017). "
    "Salp swarm algorithm: a bio-inspired optimizer for engineering design problems. Advances in Engineering "
    "Software 114:163-191.",
    "Nadeau and Bengio 2003": "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine "
    "Learning 52:239-281.",
    "Newcombe 1998": "Newcombe RG (1998). Improved confidence intervals for the difference between binomial "
    "proportions based on paired data. Statistics in Medicine 17:2635-2650.",
    "Nogueira et al. 2018": "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection "
    "algorithms. Journal of Machine Learning Research 18(174):1-54.",
    "Pedregosa et al. 2011": "Pedregosa F, Varoquaux G, Gramfort A, et al. (2011). Scikit-learn: machine "
    "learning in Python. Journal of Machine Learning Research 12:2825-2830.",
    "Platt 1999": "Platt JC (1999). Probabilistic outputs for support vector machines and comparisons to "
    "regularized likelihood methods. Advances in Large Margin Classifiers, 61-74. MIT Press.",
    "Ross 2014": "Ross BC (2014). Mutual information between discrete and continuous data sets. PLoS ONE "
    "9:e87357.",
    "Siedlecki and Sklansky 1989": "Siedlecki W, Sklansky J (1989). A note on genetic algorithms for "
    "large-scale feature selection. Pattern Recognition Letters 10:335-347.",
    "Singh and Singh 2017": "Singh N, Singh SB (2017). Hybrid algorithm of particle swarm optimization and "
    "grey wolf optimizer for improving convergence performance. Journal of Applied Mathematics 2017:1-15.",
    "Storn and Price 1997": "Storn R, Price K (1997). Differential evolution: a simple and efficient "
    "heuristic for global optimization over continuous spaces. Journal of Global Optimization 11:341-359.",
    "Tibshirani 1996": "Tibshirani R (1996). Regression shrinkage and selection via the lasso. Journal of "
    "the Royal Statistical Society, Series B 58:267-288.",
    "Tsamardinos et al. 2018": "Tsamardinos I, Greasidou E, Borboudakis G (2018). Bootstrapping the "
    "out-of-sample predictions for efficient and accurate cross-validation. Machine Learning 107:1895-1922.",
    "Van Calster et al. 2019": "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW (2019). "
    "Calibration: the Achilles heel of predictive analytics. BMC Medicine 17:230.",
    "Van Thieu and Mirjalili 2023": "Van Thieu N, Mirjalili S (2023). MEALPY: an open-source library for "
    "latest meta-heuristic algorithms in Python. Journal of Systems Architecture 139:102871.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for "
    "evaluating prediction models. Medical Decision Making 26:565-574.",
    "Vrbančič et al. 2018": "Vrbančič G, Brezočnik L, Mlakar U, Fister D, Fister I Jr (2018). NiaPy: Python "
    "microframework for building nature-inspired algorithms. Journal of Open Source Software 3(23):613.",
    "Whitney 1971": "Whitney AW (1971). A direct method of nonparametric measurement selection. IEEE "
    "Transactions on Computers C-20:1100-1103.",
    "Wilson 1927": "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22:209-212.",
    "Yang et al. 2013": "Yang W, Soares J, Greninger P, et al. (2013). Genomics of Drug Sensitivity in "
    "Cancer (GDSC): a resource for therapeutic biomarker discovery in cancer cells. Nucleic Acids Research "
    "41:D955-D961.",
    "Youden 1950": "Youden WJ (1950). Index for rating diagnostic tests. Cancer 3:32-35.",
    "Zou and Hastie 2005": "Zou H, Hastie T (2005). Regularization and variable selection via the elastic "
    "net. Journal of the Royal Statistical Society, Series B 67:301-320.",
    **{citation: work for data in BUILT_IN.values() for citation, work in data.references.items()},
}


def cited_in(texts: Iterable[str]) -> list[str]:
    """The works that these texts cite, as in "(Holm 1979)" or "Holm (1979)", in alphabetical order."""
    text = re.sub(r" \((?=\d{4})", " ", "\n".join(texts))
    return sorted(reference for citation, reference in REFERENCES.items() if citation in text)
