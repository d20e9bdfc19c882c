"""A file of published numbers: a column for each dimension and for each metric."""

import csv
import io
import math
from contextlib import suppress
from pathlib import Path

from fsrun.errors import InputError, unknown
from fsrun.splits import parse_split

Row = dict[str, str]  # Numbers stay text, since their digits say how they were rounded.
MOST_CHARACTERS = 10_000_000


def read_rows(path: Path) -> dict[int, Row]:
    """The rows of a small CSV file with a header, by line number."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = file.read(MOST_CHARACTERS + 1)
        reader = csv.reader(io.StringIO(text, newline=""))
        lines = [(reader.line_num, [field.strip() for field in fields]) for fields in reader]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"cannot read {path}: {error}. Save it as CSV in UTF-8") from error
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{path} is over {MOST_CHARACTERS // 10**6} MB, too large for a published table")
    filled = [(number, fields) for number, fields in lines if any(fields)]
    if len(filled) < 2:
        raise InputError(f"{path} needs a header and at least one row")
    header = filled[0][1]
    if len(set(header)) < len(header):
        raise InputError(f"{path} has two columns named {max(header, key=header.count)!r}; rename one")
    for number, fields in filled:
        if len(fields) != len(header):
            raise InputError(
                f"{path}, line {number}: {len(fields)} fields under a header of {len(header)}. "
                "Separate fields with commas, and write decimals with a point"
            )
    return {number: dict(zip(header, fields, strict=True)) for number, fields in filled[1:]}


def number_in(text: str, place: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise InputError(f"{place}: {text!r} is not a number. Leave the field empty if none was printed")


def read_published(
    path: Path, cells: list[Row], shown: list[str], metrics: list[str], known: list[str], fractions: list[str]
) -> list[Row]:
    """The file's dimensions and shown metrics, once every row is known to match one place among `cells`."""
    rows = read_rows(path)
    header = list(next(iter(rows.values())))
    for column in header:
        if column not in cells[0] and column not in known:
            raise InputError(f"{path}: {unknown('column', column, [*cells[0], *known])}")
    keys = [column for column in header if column in cells[0]]
    numbers = [column for column in header if column in metrics]
    if not numbers:
        raise InputError(f"{path} has a column for none of {', '.join(metrics)}")
    for dimension in keys:
        _require_shown(path, dimension, shown, cells)
    places = _places(cells, keys, shown)
    seen: dict[tuple[str, ...], int] = {}
    for line, row in rows.items():
        if "split" in row:
            with suppress(InputError):
                row["split"] = parse_split(row["split"]).name
        key = tuple(row[dimension] for dimension in keys)
        if key not in places:
            raise InputError(f"{path}, line {line} matches no cell: {_mismatch(row, keys, cells)}")
        if len(places[key]) > 1:
            columns = zip(shown, *places[key], strict=True)
            absent = " and ".join(dimension for dimension, *values in columns if len(set(values)) > 1)
            raise InputError(f"{path}, line {line} matches several places; add a column for {absent}")
        if seen.setdefault(key, line) != line:
            raise InputError(f"{path}, line {line} repeats line {seen[key]}; keep one")
    for metric in numbers:
        values = [number_in(row[metric], f"{path}, line {line}") for line, row in rows.items() if row[metric]]
        if metric in fractions and values and min(values) > 1:
            raise InputError(f"{path} gives {metric} in percent; add it to `percent`")
    return [{column: row[column] for column in (*keys, *numbers)} for row in rows.values()]


def _places(
    cells: list[Row], keys: list[str], shown: list[str]
) -> dict[tuple[str, ...], set[tuple[str, ...]]]:
    """For each combination of `keys`, the combinations of `shown` that go with it."""
    places: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for cell in cells:
        places.setdefault(tuple(cell[key] for key in keys), set()).add(tuple(cell[key] for key in shown))
    return places


def _require_shown(path: Path, dimension: str, shown: list[str], cells: list[Row]) -> None:
    if any(len(values) > 1 for values in _places(cells, shown, [dimension]).values()):
        raise InputError(
            f"{path} has a row for each {dimension}, but here they are averaged. "
            f"Show `{dimension}`, or pick one with `where`"
        )


def _mismatch(row: Row, keys: list[str], cells: list[Row]) -> str:
    for dimension in keys:
        values = list(dict.fromkeys(cell[dimension] for cell in cells))
        if row[dimension] not in values:
            return unknown(dimension, row[dimension], values)
    return "nothing shown has " + " with ".join(f"{dimension} {row[dimension]!r}" for dimension in keys)
