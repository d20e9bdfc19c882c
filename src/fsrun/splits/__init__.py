"""Every fold in the program is drawn here."""

from fsrun.splits.designs import (
    DESIGNS,
    ByDate,
    ByGroup,
    ExternalTest,
    HoldOut,
    KFold,
    SplitDesign,
    design_of_all_rows,
    parse_split,
)
from fsrun.splits.folds import Cohort, Rows, dated_folds, k_folds

__all__ = [
    "DESIGNS",
    "ByDate",
    "ByGroup",
    "Cohort",
    "ExternalTest",
    "HoldOut",
    "KFold",
    "Rows",
    "SplitDesign",
    "dated_folds",
    "design_of_all_rows",
    "k_folds",
    "parse_split",
]
