"""What the text of one cell means: a number, a missing value or a label."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import cache

# Among labels only these mean "missing": None can be a grade, and "-" a test result.
_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"}
_TCGA_MARKS = {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]"}
NO_LABEL = frozenset({"", "?", "na", "n/a", "<na>", "nan", "null"} | _SPREADSHEET_ERRORS | _TCGA_MARKS)
NO_NUMBER = NO_LABEL | {"none", "n.a.", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
TRUTH = dict.fromkeys(("yes", "y", "true", "t", "1"), "yes") | dict.fromkeys(
    ("no", "n", "false", "f", "0"), "no"
)
LIMIT = re.compile(r"(?:[<>]=?|[≤≥]) ?(.+)")  # As in <0.5, for a value below the limit of detection.

_WHOLE = re.compile(r"([+-]?[0-9]+)(?:[.,]0)?")
_PADDED = re.compile(r"(-?)0*([0-9]+)(?:(?:\.|,(?![0-9]{3}$))([0-9]*?)0*)?")
_INVISIBLE = re.compile("[\ufeff\u200b]")


def tidy(cell: object) -> str:
    """A cell's text without stray or invisible spaces, or single quotes around it."""
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = " ".join(text.split())
    return text[1:-1].strip() if text[:1] == "'" == text[-1] and text.count("'") == 2 else text


def tidy_all(cells: Sequence[str]) -> list[str]:
    """Ids seldom need tidying, and one look at all of them together is much quicker."""
    text = "".join(cells)
    is_tidy = text.isascii() and text.isprintable() and " " not in text and "'" not in text
    return list(cells) if is_tidy else [tidy(cell) for cell in cells]


@cache
def folded(marks: tuple[str, ...]) -> set[str]:
    return {tidy(mark).casefold() for mark in marks}


def label_key(label: str, match_case: bool = False) -> str:
    """The same for all spellings of one tidy label: "Yes" and "yes.", or "1" and "1.0"."""
    if whole := _WHOLE.fullmatch(label):
        return whole[1].lstrip("+")
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label)
    label = label.removesuffix(".") or label
    return label if match_case else label.casefold()


def unpadded(key: str) -> str:
    """A label's key without the zeros that a spreadsheet drops: 038 becomes 38, and 2.50 becomes 2.5."""
    number = _PADDED.fullmatch(key)
    return f"{number[1]}{number[2]}.{number[3] or ''}".removesuffix(".") if number else key


def yes_no_aliases(keys: Collection[str]) -> dict[str, str]:
    """Which keys of one column are short for yes or no. T, N and F alone may mean anything."""
    if not {"yes", "no", "true", "false"}.isdisjoint(keys) and all(key in TRUTH for key in keys):
        return TRUTH
    return {"y": "yes", "n": "no"} if "yes" in keys and "no" in keys else {}


def name_key(name: str) -> str:
    """The same for all spellings of one column's name."""
    return tidy(name.replace("_", " ")).casefold()


@cache
def number_reader(decimal: str | None, thousands: str | None) -> Callable[[str], float | None]:
    """A function from tidy text to its number, or None if it is not one."""
    decimal = decimal or ("," if thousands == "." else ".")
    point = re.escape(decimal)
    whole = rf"[1-9][0-9]{{0,2}}(?:{re.escape(thousands)}[0-9]{{3}})+|[0-9]+" if thousands else "[0-9]+"
    pattern = re.compile(
        rf"[+-]?(?:(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)",
        re.IGNORECASE | re.ASCII,
    )

    def read(text: str) -> float | None:
        text = text.replace("\N{MINUS SIGN}", "-")
        if not pattern.fullmatch(text):
            return None
        return float((text.replace(thousands, "") if thousands else text).replace(decimal, "."))

    return read


def other_notation(text: str) -> list[str]:
    """The settings under which `text` would be a number."""
    notations = [(",", None), (".", None), (".", ","), (",", "."), (".", " "), (",", " "), (".", "'")]
    fits = [pair for pair in notations if number_reader(*pair)(text) is not None]
    ways: dict[float | None, str] = {}
    for decimal, thousands in fits:
        setting = f'`decimal: "{decimal}"`' + (f' and `thousands: "{thousands}"`' if thousands else "")
        ways.setdefault(number_reader(decimal, thousands)(text), setting)
    return [f"{setting} if it means {number:.12g}" for number, setting in ways.items()]
