"""A file's columns as read, and their meaning as numbers or labels."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.advice import added
from fsrun.data.limits import LARGEST_NUMBER
from fsrun.data.reading import values
from fsrun.data.reading.values import NO_LABEL, NO_NUMBER, name_key, number_reader, tidy
from fsrun.data.spec import FileSpec
from fsrun.errors import InputError, unknown
from fsrun.wording import quoted, quoted_list

Labels = tuple[Array, tuple[str, ...]]  # Each row's level number (-1 if missing), and the sorted levels.
_AMOUNT = re.compile(
    r"[<>≤≥~$€£¥(']{0,2} ?[+\N{MINUS SIGN}-]?[$€£¥]?[0-9.,][0-9.,' ]*([eE][+-]?[0-9]+)?[^0-9]{0,8}"
)


class OtherNotation(InputError):
    """A cell would be a number with another decimal or thousands mark."""


@dataclass(frozen=True, eq=False)
class RawTable:
    source: str  # The file's name, for messages.
    columns: dict[str, Array]  # Numbers with NaN, or objects with "" for an empty cell.
    places: Array  # Where each row is in the file.
    options: FileSpec
    unit: str = "row"  # What `places` counts.
    declared: frozenset[str] = frozenset()  # Columns that the file itself marks as categorical.
    row_names: str | None = None  # A column that the layout marks as naming the rows.
    width: int | None = None  # Set when there is no header, so that columns go by position.
    origins: dict[str, "RawTable"] = field(default_factory=dict)  # Of columns joined from another file.
    notes: list[str] = field(default_factory=list)
    _texts: dict[str, tuple[Array, list[str]]] = field(default_factory=dict, init=False)  # A cache.

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Array) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        origins = {name: table.take(rows) for name, table in self.origins.items()}
        return replace(self, columns=columns, places=self.places[rows], origins=origins)

    def with_empty_rows(self, places: Array) -> Self:
        """The table with a row of empty cells at each of `places`, in the file's order."""
        if not len(places):
            return self
        before = np.searchsorted(self.places, places)
        columns = {name: _with_blanks(cells, before) for name, cells in self.columns.items()}
        return replace(self, columns=columns, places=np.insert(self.places, before, places))

    def home(self, name: str) -> "RawTable":
        """The file that a column came from, whose settings and line numbers apply to it."""
        return self.origins.get(name, self)

    def at(self, row: int | np.integer, name: str) -> str:
        return f"{self.source}, {self.unit} {self.places[row]}, {quoted(name)}"

    def where(self, rows: Array) -> str:
        places = self.places[rows].tolist()
        return f"{self.unit}{'s' if len(places) > 1 else ''} {quoted_list(places)}"

    def lookup(self, name: str) -> str | None:
        """The column that `name` means, whatever its letter case and spacing. `2` is "column 2"."""
        if name in self.columns:
            return name
        key = name_key(name)
        found = self._names.get(key) or self._names.get(f"column {key}") or []
        if len(found) > 1:
            raise InputError(f"{self.source}: {name!r} may mean {quoted_list(found)}. Write it exactly.")
        return found[0] if found else None

    def find(self, name: str, role: str) -> str:
        if found := self.lookup(name):
            return found
        first = next(iter(self.columns))
        hint = ""
        if len(self.columns) == 1:
            hint = "\nOnly one column was found: state the `separator`."
        elif self.is_text(first) and name_key(name) in {name_key(str(cell)) for cell in self.columns[first]}:
            hint = "\nIt is in the first column. If samples are in columns, add `samples_in: columns`."
        elif self.width:
            hint = "\nWith no header, columns go by position, from 1. `header: LINE` says where one is."
        raise InputError(f"{self.source}: {unknown(f'{role} column', name, self.columns)}{hint}")

    def is_text(self, name: str) -> bool:
        return self.columns[name].dtype == object

    def texts(self, name: str) -> tuple[Array, list[str]]:
        """A column as its distinct texts, and each row's place among them."""
        if self.is_text(name):
            if name not in self._texts:
                codes, distinct = pd.factorize(self.columns[name])
                self._texts[name] = codes, [tidy(cell) for cell in distinct]
            return self._texts[name]
        codes, distinct = pd.factorize(self.columns[name], use_na_sentinel=False)
        return codes, ["" if cell != cell else str(cell).removesuffix(".0") for cell in distinct.tolist()]

    def labels(self, name: str) -> Labels:
        """Spellings that differ in case or spacing are one level, shown as the commonest."""
        codes, texts = self.texts(name)
        keys = [None if self.is_missing(text, NO_LABEL) else self.key(text) for text in texts]
        spellings: dict[str, Counter[str]] = {}
        for key, text, count in zip(keys, texts, np.bincount(codes).tolist(), strict=True):
            if key is not None:
                spellings.setdefault(key, Counter())[text] += count
        order = sorted(spellings)
        number = {key: place for place, key in enumerate(order)}
        levels = tuple(spellings[key].most_common(1)[0][0] for key in order)
        return np.array([-1 if key is None else number[key] for key in keys], dtype=np.intp)[codes], levels

    def labels_among(self, name: str, known: Sequence[str]) -> tuple[Array, Array, list[str]]:
        """Each row's place in `known` (or -1), which rows have another label, and those labels."""
        codes, levels = self.labels(name)
        numbers = {self.key(label): number for number, label in enumerate(known)}
        places = np.array([*(numbers.get(self.key(level), -1) for level in levels), -1])[codes]
        return places, (places < 0) & (codes >= 0), [x for x in levels if self.key(x) not in numbers]

    def key(self, label: str) -> str:
        return values.label_key(tidy(label), self.options.match_case)

    def is_missing(self, text: str, marks: frozenset[str]) -> bool:
        folded, options = text.casefold(), self.options
        is_usual_mark = folded in marks and folded not in values.folded(options.not_missing)
        return not text or is_usual_mark or folded in values.folded(options.missing_values)

    def share_of_numbers(self, name: str) -> float:
        """Among the first thousand cells that hold anything."""
        return self._share(name, self._is_number) if self.is_text(name) else 1.0

    def holds_amounts(self, name: str) -> bool:
        """Whether a text column is mostly numbers, perhaps with a unit or a sign such as % or <."""
        return self._share(name, _AMOUNT.fullmatch) > 0.5

    def _share(self, name: str, test: Callable[[str], object]) -> float:
        counts = Counter(islice(filter(None, self.columns[name]), 1000))
        held = {cell: n for cell, n in counts.items() if not self.is_missing(tidy(cell), NO_NUMBER)}
        return sum(n for cell, n in held.items() if test(tidy(cell))) / max(sum(held.values()), 1)

    def numbers(self, names: Sequence[str], otherwise: str = "", codes: Mapping[str, Array] = {}) -> Array:
        """Rows x `names`, as floats.

        `otherwise` is one more fix to offer, with {} for the column. `codes` stand in for some columns.
        """
        X = np.empty((len(self), len(names)))
        coded = {name: np.where(numbers < 0, np.nan, numbers) for name, numbers in codes.items()}
        columns = [coded[name] if name in coded else self._numbers(name, otherwise) for name in names]
        for start in range(0, len(self) if names else 0, 2048):  # Keeps the transposition in the cache.
            block = np.array([column[start : start + 2048] for column in columns], dtype=float)
            np.add(block.T, 0.0, out=X[start : start + 2048])  # No -0.0, so equal rows have equal bytes.
        if marks := self._missing_codes:
            X[np.isin(X, marks) & [name not in codes for name in names]] = np.nan
        if X.size and max(np.fmax.reduce(X, None), -np.fmin.reduce(X, None)) > LARGEST_NUMBER:
            row, column = np.argwhere(np.abs(X) > LARGEST_NUMBER)[0]
            value = str(X[row, column])
            raise InputError(
                f"{self.at(row, names[column])}: {value} is too large to compute with. Correct it, or add "
                f"{added(self.options, 'missing_values', value)}."
            )
        return X

    def _numbers(self, name: str, otherwise: str) -> Array:
        if not self.is_text(name):
            return self.columns[name]
        read = number_reader(self.options.decimal, self.options.thousands)
        codes, texts = self.texts(name)
        numbers = [np.nan if self.is_missing(text, NO_NUMBER) else read(text) for text in texts]
        if None not in numbers:
            return np.array(numbers, dtype=float)[codes]
        stray = numbers.index(None)
        row, text = np.argmax(codes == stray), texts[stray]
        fault = f"{self.at(row, name)}: {quoted(text)} is not a number"
        if ways := values.other_notation(text):
            raise OtherNotation(f"{fault} in the notation being read. Add {', or '.join(ways)}.")
        words = list(dict.fromkeys(text for text, value in zip(texts, numbers, strict=True) if value is None))
        fixes = ["Correct it" if len(words) == 1 else f"Correct it and the {len(words) - 1} others like it"]
        if len(words) <= 5:
            fixes.append(f"add {added(self.options, 'missing_values', *words)}")
        if self.unit == "line" and row in (0, len(self) - 1):
            skip = added(self.options, "skip_lines", int(self.places[row]))
            fixes.append(f"add {skip} if that line is not a sample")
        if otherwise:
            fixes.append(otherwise.format(quoted(name)))
        raise InputError(f"{fault}. {', or '.join(fixes)}.")

    def _is_number(self, text: str) -> bool:
        return number_reader(".", None)(text) is not None or bool(values.other_notation(text))

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(name_key(name), []).append(name)
        return names

    @cached_property
    def _missing_codes(self) -> list[float]:
        """The extra marks that are numbers: in the file's notation, or else with a decimal point."""
        own, plain = number_reader(self.options.decimal, self.options.thousands), number_reader(".", None)
        marks = values.folded(self.options.missing_values)
        codes = (plain(text) if own(text) is None else own(text) for text in marks)
        return [code for code in codes if code is not None]


def column_names(source: str, header: Iterable[object]) -> list[str]:
    """Tidy names. A column with none is named by its position."""
    positions: dict[str, int] = {}
    for position, cell in enumerate(header, 1):
        name = tidy(cell) or f"column {position}"
        if name in positions:
            raise InputError(
                f"{source}: columns {positions[name]} and {position} are both named {quoted(name)}. Rename "
                "one, or add `header: false` if the file has no header."
            )
        positions[name] = position
    return list(positions)


def columns_of(frame: pd.DataFrame) -> list[Array]:
    """A data frame's columns as a RawTable holds them."""
    columns: dict[int, Array] = {}
    if frame.shape[1] > 1000:  # pandas is slow to hand out many columns one by one.
        floats = np.flatnonzero(frame.dtypes == np.float64)
        columns = dict(zip(floats.tolist(), frame.take(floats, axis=1).to_numpy().T, strict=True))
    return [columns[n] if n in columns else _cells(frame.iloc[:, n]) for n in range(frame.shape[1])]


def _cells(column: pd.Series) -> Array:
    dtype = column.dtype
    if dtype.kind in "fiu":
        return column.to_numpy() if isinstance(dtype, np.dtype) else column.to_numpy(float, na_value=np.nan)
    if dtype == np.object_ and pd.api.types.infer_dtype(column, skipna=False) == "string":
        return column.to_numpy()
    return column.astype("str").to_numpy(object, na_value="")


def _with_blanks(cells: Array, before: Array) -> Array:
    if cells.dtype.kind in "iu":  # As floats, long whole numbers would lose digits.
        cells = cells.astype(str).astype(object)
    return np.insert(cells, before, "" if cells.dtype == object else np.nan)


def is_blank(cells: Array) -> Array:
    return cells == "" if cells.dtype == object else np.isnan(cells)
