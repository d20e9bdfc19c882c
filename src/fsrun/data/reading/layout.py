"""Where the table is in a text file or a sheet, and how it is written: worked out from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import zip_longest
from statistics import median_high

from fsrun.data.reading.table import OtherNotation
from fsrun.data.reading.values import NO_NUMBER, name_key, number_reader
from fsrun.wording import quoted

SEPARATORS = "\t;|,"  # In order of preference: a comma may also be a decimal mark.
_NUMERAL = re.compile(r"[+-]?[.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?")
# Titles of the columns that describe a gene, in a table with samples in columns.
ANNOTATION = re.compile(
    r"chr(om(osome)?)?|start|end|strand|(gene.?)?length|description|cytoband|locus.?id|taxonomy|symbol"
    r"|(hugo|hgnc|gene).?(symbol|name|id|(bio)?type)s?|(entrez|ensembl).?(gene)?.?(id)?",
    re.IGNORECASE,
)
Row = tuple[int, list[str]]  # The line that it starts on, and its cells.


def rows_of(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    for cells in reader:
        yield start, cells
        start = reader.line_num + 1


def first_lines(lines: Iterable[str]) -> list[str]:
    """Enough lines to judge by: 200 that hold anything, or 15 very long ones."""
    count = size = 0
    first = []
    for line in lines:
        count += bool(line.strip(SEPARATORS + ' "'))
        size += len(line)
        if count > 200 or (count > 15 and size > 300_000):
            break
        first.append(line)
    return first


def find_separator(lines: list[str]) -> str:
    """The one that splits the most lines into equally many cells."""
    lines = [line for line in lines if line.strip()]

    def regularity(separator: str) -> float:
        try:
            widths = Counter(len(cells) for _, cells in rows_of(lines, separator))
        except csv.Error:
            return 0
        if not widths or widths[1] > (widths.total() - 1) / 2:
            return 0
        return max(count for width, count in widths.items() if width != 1) / widths.total()

    scores = {mark: regularity(mark) for mark in SEPARATORS if any(mark in line for line in lines)}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else " " if regularity(" ") else "\t"


def count_titles(rows: list[Row], wanted: Collection[str]) -> int:
    """How many rows stand above the table: comments, and texts that fill at most half its width."""
    filled = [[cell for cell in cells if cell] for _, cells in rows]
    usual = median_high(map(len, filled))
    for number, cells in enumerate(filled):
        names_wanted = len(cells) > 2 and any(name_key(cell) in wanted for cell in cells)
        is_comment = cells[0].startswith("#") and len(rows[number][1]) != len(rows[-1][1])
        if names_wanted or not (is_comment or (2 * len(cells) <= usual and not is_numeral(cells[0]))):
            return number
    return 0


def naming_row(rows: list[Row], wanted: Collection[str]) -> int | None:
    """The fullest of the first rows that names a wanted column, as a header does and a sample does not."""
    names = {key for key in wanted if not key.isdigit() and key not in ("first", "last")}
    usual = median_high(sum(map(bool, cells)) for _, cells in rows)
    sizes = {}
    for number, (_, cells) in enumerate(rows[: min(30, len(rows) - 1)] if names else ()):
        filled = [cell for cell in cells if cell]
        has_blank_corner = not cells[0] and len(filled) == usual - 1  # As pandas and R write row names.
        is_short = len(filled) <= max(usual / 2, 1) and not has_blank_corner
        if is_short or (number and sum(map(is_numeral, filled)) > len(filled) / 2):
            continue
        for column in (n for n, cell in enumerate(cells) if not is_numeral(cell) and name_key(cell) in names):
            repeats = any(below[column : column + 1] == [cells[column]] for _, below in rows[number + 1 :])
            if not repeats and (not number or len(set(filled)) > 0.9 * len(filled)):
                sizes[number] = len(filled)
        if number in sizes and len(filled) >= usual:
            break
    return max(sizes, key=sizes.__getitem__, default=None)


def count_titles_before_samples(rows: list[Row], wanted: Collection[str]) -> int:
    """As `count_titles`, where a row that is nearly empty may be a sample and must not be lost."""
    names_found = [sum(name_key(cell) in wanted for cell in cells) for _, cells in rows]
    if any(names_found):
        return names_found.index(max(names_found))
    titles = count_titles(rows, wanted)
    return next((n for n in range(titles) if could_start_row(rows[n][1][0], rows[titles + 1 :])), titles)


def could_start_row(cell: str, rows: list[Row]) -> bool:
    """Whether a text is like the first cells of `rows`, as an id is and a title or a remark is not."""
    if cell.casefold() in NO_NUMBER:
        return True
    texts = [cells[0] for _, cells in rows if cells[0].casefold() not in NO_NUMBER]
    if not texts or (len(texts) > 1 and all(map(is_numeral, texts)) and not re.search("[0-9]", cell)):
        return not texts and len(cell.split()) == 1
    return len(cell.split()) <= max(len(text.split()) for text in texts) + (not re.search("[:#]", cell))


def has_header(rows: list[Row], wanted: Collection[str]) -> bool:
    """Whether the first row holds names: a column that was asked for, or cells unlike those below."""
    first, body = rows[0][1], [cells for _, cells in rows[1:]]
    named = [cell for cell in first if cell]
    if len(named) > 2 and named[:50] in ([str(n) for n in range(k, k + len(named))][:50] for k in (0, 1)):
        return True  # Columns numbered by pandas or by hand.
    votes = 0
    for column, cell in enumerate(first):
        if column > 200 and name_key(cell) not in wanted:
            continue
        below = {cells[column] for cells in body if column < len(cells)}
        if cell.casefold() in NO_NUMBER:
            continue
        if is_numeral(cell) or cell in below:
            votes -= 1
        elif name_key(cell) in wanted:
            return True
        elif len(below) <= len(body) / 2 or any(map(is_numeral, below)):
            votes += 1
    return votes >= 0


def lacks_corner(rows: list[Row]) -> bool:
    """Whether the header leaves out a first column of row names, as R's does."""
    body = [cells for _, cells in rows[1:]]
    return (
        len(rows[0][1]) > 1
        and all(len(cells) == len(rows[0][1]) + 1 for cells in body)
        and any(cells[-1] for cells in body)
        and len({cells[0] for cells in body}) == len(body)
        and all(cells[0].isdigit() or not is_numeral(cells[0]) for cells in body)
    )


def text_columns(body: list[Row]) -> set[int]:
    """The columns that hold text and no number. In these NA and None may be labels."""
    columns = zip_longest(*(cells for _, cells in body), fillvalue="")
    return {n for n, cells in enumerate(columns) if any(cells) and not any(map(is_numeral, cells))}


def find_decimal(source: str, body: list[Row], separator: str) -> str:
    """A comma only where some number can be read in no other way. A doubtful 1,234 is refused later."""
    cells = {cell for _, cells in body for cell in cells[:2000]}
    if separator != ";" and "," not in "".join(cells):
        return "."
    commas = {cell for cell in cells if "," in cell and number_reader(",", None)(cell) is not None}
    points = {cell for cell in cells if "." in cell and number_reader(".", None)(cell) is not None}
    sure_commas, sure_points = (
        sum(not re.fullmatch(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}", cell) for cell in found)
        for found in (commas, points)
    )
    if separator == ";" and points and not sure_points and not sure_commas:
        raise OtherNotation(
            f"{source}: the point in {quoted(min(points))} may mark decimals or thousands. "
            'Add `decimal: "."` or `thousands: "."`.'
        )
    return "," if sure_commas > sure_points else "."


def sample_rows(lines: Iterable[str], separator: str) -> list[Row]:
    """The first rows that hold anything."""
    rows = ((line, list(map(str.strip, cells))) for line, cells in rows_of(first_lines(lines), separator))
    return [row for row in rows if any(row[1])]


def is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None
