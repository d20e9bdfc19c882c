"""What the text of one cell means: a number, a missing value or a label."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

# Among labels only these mean "missing": None can be a grade, and "-" a test result.
NO_LABEL = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})
SPREADSHEET_ERRORS = frozenset({"#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"})
NO_NUMBER = NO_LABEL | SPREADSHEET_ERRORS | {"none", "n.a.", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}

_WHOLE = re.compile(r"([+-]?)0*([0-9]+)(?:[.,]0)?")
_INVISIBLE = re.compile("[\ufeff\u200b]")


def tidy(cell: object) -> str:
    """A cell's text without stray or invisible spaces."""
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


@cache
def folded(marks: tuple[str, ...]) -> set[str]:
    return {tidy(mark).casefold() for mark in marks}


def label_key(label: str, match_case: bool = False) -> str:
    """The same for all spellings of one tidy label: "Yes" and "yes.", or "01", "1" and "1.0"."""
    if whole := _WHOLE.fullmatch(label):
        return whole[1].lstrip("+") + whole[2]
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label)
    label = label.removesuffix(".") or label
    return label if match_case else label.casefold()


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
