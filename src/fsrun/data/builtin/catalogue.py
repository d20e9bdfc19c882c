"""The data sets that a config can name."""

from collections.abc import Callable
from dataclasses import dataclass

DownloadListener = Callable[[str, int, int | None], None]  # What is happening, the amount done and the total.


@dataclass(frozen=True)
class BuiltIn:
    description: str
    credit: str
    target: str
    positive: str | None = None
    sides: tuple[str, str] | None = None  # Classes below and above the cut of a numeric target.
    restricted: bool = False
    site: str | None = None  # A column that is there only if the config names it as `group`.


BUILT_IN = {
    "wdbc": BuiltIn(
        "Wisconsin diagnostic breast cancer: 569 tumours, 30 features, malignant or benign",
        "Wolberg, Street and Mangasarian, UCI Machine Learning Repository, CC BY 4.0",
        target="diagnosis",
        positive="malignant",
    ),
    "thyroid": BuiltIn(
        "Garavan thyroid disease: 7658 records, 21 features, normal, hyperthyroid or hypothyroid",
        "Garavan Institute and Ross Quinlan, UCI Machine Learning Repository, doi 10.24432/C5D010, CC BY 4.0",
        target="diagnosis",
        site="referral_source",
    ),
    "gdsc": BuiltIn(
        "GDSC2 drug response: up to 919 cell lines, 5778 genes, any of 286 drugs (a 77 MB download)",
        "Genomics of Drug Sensitivity in Cancer, Wellcome Sanger Institute (Yang et al. 2013; Iorio et al. "
        "2016). For internal research and teaching only; not to be redistributed",
        target="ln IC50",
        positive="sensitive",
        sides=("sensitive", "resistant"),
        restricted=True,
    ),
}
