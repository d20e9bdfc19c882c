"""Numbers and lists as they are written in sentences."""

import re
from collections.abc import Iterable

MOST_NAMED = 8
LONGEST_QUOTED = 60


def count(number: int, noun: str) -> str:
    """A number with its noun, as in "1 row" or "1,200 copies"."""
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(items: Iterable[str], most: int = 6, separator: str = ", ") -> str:
    """Distinct items, as in "a, b and c" or "a, b and 7 more"."""
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [separator.join(names[:-1]), *names[-1:]]))


def quoted(text: str) -> str:
    """A user's text in quotes, cut short if it is long, with control characters made visible."""
    return repr(text if len(text) <= LONGEST_QUOTED else text[:LONGEST_QUOTED] + "...")


def quoted_list(items: Iterable[str | int]) -> str:
    """A user's names or values, as in "'age', 'sex' and 3". Numbers get no quotes."""
    return listed((quoted(item) if isinstance(item, str) else str(item) for item in items), MOST_NAMED)
