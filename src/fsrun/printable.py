"""Make users' text safe to show in the terminal and in every file format."""

import re

# Control codes except the line break, marks that reorder text, and characters that XML cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with a space in place of each control code. Line breaks stay."""
    return _UNPRINTABLE.sub(" ", text)


def one_line(text: str) -> str:
    """The same without line breaks, for a label or a field of a table."""
    return printable(text).replace("\n", " ")
