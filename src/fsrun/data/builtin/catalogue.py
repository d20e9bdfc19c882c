"""The data sets that a config can name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

DownloadListener = Callable[[str, int, int | None], None]  # What is happening, the amount done and the total.
UCI = "UCI Machine Learning Repository"


@dataclass(frozen=True)
class BuiltIn:
    title: str  # As a paper prints it.
    description: str
    credit: str
    target: str
    positive: str | None = None
    sides: tuple[str, str] | None = None  # Classes below and above the cut of a numeric target.
    restricted: bool = False
    site: str | None = None  # A column that is there only if the config names it as `group`.
    references: dict[str, str] = field(default_factory=dict)  # Under the words in `credit` that cite them.


def _uci(creators: str, year: int, name: str, doi: str, request: str = "") -> dict[str, Any]:
    """The credit and reference of a table in the UCI repository. `request` is what its owners ask for."""
    surnames = [creator.split()[0] for creator in creators.split(", ")]
    citation = f"{' and '.join(surnames) if len(surnames) < 3 else surnames[0] + ' et al.'} {year}"
    return {
        "credit": f"{citation}, {UCI}, doi {doi}, CC BY 4.0{request and '. '}{request}",
        "references": {citation: f"{creators} ({year}). {name}. {UCI}. doi:{doi}."},
    }


BUILT_IN = {
    "wdbc": BuiltIn(
        "WDBC",
        "Wisconsin diagnostic breast cancer: 569 tumours, 30 features, malignant or benign",
        "Wolberg, Street and Mangasarian, UCI Machine Learning Repository, CC BY 4.0",
        target="diagnosis",
        positive="malignant",
    ),
    "thyroid": BuiltIn(
        "Thyroid",
        "Garavan thyroid disease: 7658 records, 21 features, normal, hyperthyroid or hypothyroid",
        "Garavan Institute and Ross Quinlan, UCI Machine Learning Repository, doi 10.24432/C5D010, CC BY 4.0",
        target="diagnosis",
        site="referral_source",
    ),
    "gdsc": BuiltIn(
        "GDSC",
        "GDSC2 drug response: up to 919 cell lines, 5778 genes, any of 286 drugs (a 77 MB download)",
        "Genomics of Drug Sensitivity in Cancer, Wellcome Sanger Institute (Yang et al. 2013; Iorio et al. "
        "2016). For internal research and teaching only; not to be redistributed",
        target="ln IC50",
        positive="sensitive",
        sides=("sensitive", "resistant"),
        restricted=True,
    ),
    "dermatology": BuiltIn(
        "Dermatology",
        "366 patients, 34 features, 6 skin diseases",
        target="diagnosis",
        **_uci("Ilter N, Guvenir H", 1998, "Dermatology", "10.24432/C5FK5P"),
    ),
    "german": BuiltIn(
        "German credit",
        "1000 loans, 20 features, good or bad",
        target="credit_risk",
        positive="bad",
        **_uci("Hofmann H", 1994, "Statlog (German Credit Data)", "10.24432/C5NC77"),
    ),
    "glass": BuiltIn(
        "Glass",
        "214 fragments, 9 features, 6 kinds of glass",
        target="type",
        **_uci("German B", 1987, "Glass Identification", "10.24432/C5WW2P"),
    ),
    "heart": BuiltIn(
        "Heart (Statlog)",
        "270 patients, 13 features, heart disease present or absent",
        f"Statlog project, from the records of R. Detrano at the Cleveland Clinic Foundation, {UCI}, "
        "doi 10.24432/C57303, CC BY 4.0",
        target="heart_disease",
        positive="present",
    ),
    "ionosphere": BuiltIn(
        "Ionosphere",
        "351 radar returns, 34 features, good or bad",
        target="radar_return",
        positive="bad",
        **_uci("Sigillito V, Wing S, Hutton L, Baker K", 1989, "Ionosphere", "10.24432/C5W01B"),
    ),
    "kr-vs-kp": BuiltIn(
        "Chess (kr-vs-kp)",
        "3196 chess positions, 36 features, whether White can win",
        target="outcome",
        positive="won",
        **_uci("Shapiro A", 1983, "Chess (King-Rook vs. King-Pawn)", "10.24432/C5DK5C"),
    ),
    "lymphography": BuiltIn(
        "Lymphography",
        "148 patients, 18 features, 4 diagnoses",
        target="diagnosis",
        **_uci(
            "Zwitter M, Soklic M",
            1988,
            "Lymphography",
            "10.24432/C54598",
            "This lymphography domain was obtained from the University Medical Centre, Institute of "
            "Oncology, Ljubljana, Yugoslavia. Thanks go to M. Zwitter and M. Soklic for providing the data",
        ),
    ),
    "sonar": BuiltIn(
        "Sonar",
        "208 sonar returns, 60 features, mine or rock",
        target="object",
        positive="mine",
        **_uci(
            "Sejnowski T, Gorman R", 1988, "Connectionist Bench (Sonar, Mines vs. Rocks)", "10.24432/C5T01Q"
        ),
    ),
    "spect": BuiltIn(
        "SPECT",
        "267 heart images, 22 features, normal or abnormal",
        target="diagnosis",
        positive="abnormal",
        **_uci("Cios K, Kurgan L, Goodenday L", 2001, "SPECT Heart", "10.24432/C5P304"),
    ),
    "tic-tac-toe": BuiltIn(
        "Tic-tac-toe",
        "958 final boards, 9 features, whether x has won",
        target="x_wins",
        positive="yes",
        **_uci("Aha D", 1991, "Tic-Tac-Toe Endgame", "10.24432/C5688J"),
    ),
    "vehicle": BuiltIn(
        "Vehicle",
        "846 silhouettes, 18 features, 4 vehicles",
        target="vehicle",
        **_uci(
            "Mowforth P, Shepherd B",
            1987,
            "Statlog (Vehicle Silhouettes)",
            "10.24432/C5HG6N",
            "The data come from the Turing Institute, Glasgow",
        ),
    ),
    "votes": BuiltIn(
        "Congressional votes",
        "435 members of Congress, 16 features, democrat or republican",
        target="party",
        positive="republican",
        **_uci("Schlimmer J", 1987, "Congressional Voting Records", "10.24432/C5C01P"),
    ),
    "waveform": BuiltIn(
        "Waveform",
        "5000 simulated waves, 40 features, 3 kinds",
        target="wave",
        **_uci("Breiman L, Stone CJ", 1984, "Waveform Database Generator (Version 2)", "10.24432/C56014"),
    ),
    "wine": BuiltIn(
        "Wine",
        "178 wines, 13 features, 3 cultivars",
        target="cultivar",
        **_uci("Aeberhard S, Forina M", 1992, "Wine", "10.24432/C5PC7J"),
    ),
    "wisconsin": BuiltIn(
        "Wisconsin (original)",
        "699 breast tumour samples, 9 features, malignant or benign",
        target="diagnosis",
        positive="malignant",
        **_uci(
            "Wolberg W",
            1990,
            "Breast Cancer Wisconsin (Original)",
            "10.24432/C5HP4Z",
            "The data were obtained from Dr. William H. Wolberg at the University of Wisconsin Hospitals, "
            "Madison",
        ),
    ),
    "zoo": BuiltIn(
        "Zoo",
        "101 animals, 16 features, 7 types",
        target="type",
        **_uci("Forsyth R", 1990, "Zoo", "10.24432/C5R59V"),
    ),
}
