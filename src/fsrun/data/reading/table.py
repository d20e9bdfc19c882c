"""A file's columns as read, and their meaning as numbers or labels."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, islice
from typing import Self

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.advice import Problems, added, setting
from fsrun.data.limits import LARGEST_NUMBER
from fsrun.data.reading import values
from fsrun.data.reading.columns import with_blanks
from fsrun.data.reading.values import LIMIT, NO_LABEL, NO_NUMBER, TRUTH, name_key, number_reader, tidy
from fsrun.data.spec import FileSpec
from fsrun.errors import InputError, unknown
from fsrun.wording import quoted, quoted_list

Labels = tuple[Array, tuple[str, ...]]  # Each row's level number (-1 if missing), and the sorted levels.
_AMOUNT = re.compile(
    r"[<>≤≥~$€£¥(']{0,2} ?[+\N{MINUS SIGN}-]?[$€£¥]?[0-9.,][0-9.,' ]*([eE][+-]?[0-9]+)?[^0-9]{0,8}"
)
_UNDETECTED = re.compile(
    r"[<>≤≥].*|n\.?d\.?|b[dq]l|blq|[lu]?lo[dq]|(un|not )detect\w+|undetermined", re.IGNORECASE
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
    fixed_layout: bool = False  # Its format leaves no place for keys such as `header` or `skip_lines`.
    by_position: bool = False  # It has no ids, and its rows follow those of another file.
    # Of columns that describe the samples and are not features, such as those joined from another file.
    origins: Mapping[str, "RawTable"] = field(default_factory=dict)
    label_numbers: dict[str, dict[str, float]] = field(default_factory=dict)  # The codes behind value labels.
    notes: list[str] = field(default_factory=list)
    _texts: dict[str, tuple[Array, list[str]]] = field(default_factory=dict, init=False)  # Caches.
    _spellings: dict[str, dict[str, Counter[str]]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Array) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        taken = {table: table.take(rows) for table in set(self.origins.values())}
        origins = {name: taken[table] for name, table in self.origins.items()}
        return replace(self, columns=columns, places=self.places[rows], origins=origins)

    def annotated(self, columns: dict[str, Array]) -> Self:
        """With further columns that may be the target or the group, but are not features."""
        columns = {name: cells for name, cells in columns.items() if name not in self.columns}
        origins = dict.fromkeys(columns, replace(self, columns=columns))
        return replace(self, columns=self.columns | columns, origins=origins)

    def with_empty_rows(self, places: Array) -> Self:
        """The table with a row of empty cells at each of `places`, in the file's order."""
        if not len(places):
            return self
        before = np.searchsorted(self.places, places)
        columns = {name: with_blanks(cells, before) for name, cells in self.columns.items()}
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

    def find(self, name: str, role: str, hint: str = "") -> str:
        """As `lookup`, but the column must exist. `hint` is shown unless the layout explains its absence."""
        if found := self.lookup(name):
            return found
        first = next(iter(self.columns))
        if self.unit == "line" and not self.fixed_layout:
            if len(self.columns) == 1 and self.options.separator:
                hint = "Only one column was found: state the `separator`."
            elif self.is_text(first) and name_key(name) in {name_key(cell) for cell in self.columns[first]}:
                hint = "It is in the first column. If samples are in columns, add `samples_in: columns`."
            elif self.width:
                hint = (
                    "With no header, write a position, from 1, or `first` or `last`. "
                    "`header: LINE` says where a header is."
                )
        raise InputError(f"{self.source}: {unknown(f'{role} column', name, self.columns)}\n{hint}".strip())

    def is_text(self, name: str) -> bool:
        return self.columns[name].dtype == object

    def texts(self, name: str) -> tuple[Array, list[str]]:
        """A column as its distinct texts, and each row's place among them."""
        if self.is_text(name):
            if name not in self._texts:
                codes, distinct = pd.factorize(self.columns[name])
                self._texts[name] = codes, values.tidy_all(distinct.tolist())
            return self._texts[name]
        codes, distinct = pd.factorize(self.columns[name], use_na_sentinel=False)
        return codes, ["" if cell != cell else str(cell).removesuffix(".0") for cell in distinct.tolist()]

    def spellings(self, name: str) -> dict[str, Counter[str]]:
        """For each of a column's labels, in sorted order: its spellings, and the rows that have each.

        Case, a final full stop and Y for Yes make no other label, unless the file declares its labels.
        """
        if name in self._spellings:
            return self._spellings[name]
        codes, texts = self.texts(name)
        among_numbers = not (NO_NUMBER - NO_LABEL).isdisjoint(texts) and self.share_of_numbers(name) > 0.5
        marks = NO_NUMBER if among_numbers and name not in self.declared else NO_LABEL
        counts = zip(texts, np.bincount(codes).tolist(), strict=True)
        held = [(text, n_rows) for text, n_rows in counts if not self.is_missing(text, marks)]
        keys = [values.label_key(text, bool(self.options.match_case)) for text, _ in held]
        aliases = {} if name in self.declared else values.yes_no_aliases(set(keys))
        found: dict[str, Counter[str]] = {}
        for key, (text, n_rows) in zip(keys, held, strict=True):
            found.setdefault(text if name in self.declared else aliases.get(key, key), Counter())[text] += (
                n_rows
            )
        order = sorted(found, key=lambda key: (self.key(next(iter(found[key]))), key))
        self._spellings[name] = {key: found[key] for key in order}
        return self._spellings[name]

    def labels(self, name: str) -> Labels:
        """Each level is shown in its commonest spelling."""
        codes, texts = self.texts(name)
        spellings = self.spellings(name).values()
        numbers = {text: number for number, level in enumerate(spellings) for text in level}
        levels = tuple(max(level, key=level.__getitem__) for level in spellings)
        return np.array([numbers.get(text, -1) for text in texts], dtype=np.intp)[codes], levels

    def match(self, labels: Sequence[str], known: Sequence[str]) -> Array:
        """Each label's place in `known`, or -1. The exact spelling counts first, then one that is alike."""
        exact = {label: number for number, label in enumerate(known)}
        if all(label in exact for label in labels):
            return np.array([exact[label] for label in labels], dtype=np.intp)
        alike: dict[str, int] = {}
        for number, key in enumerate(map(self.key, known)):
            alike[key] = -1 if key in alike else number  # 38 cannot choose between 038 and 0038.
        answers = {TRUTH.get(key): number for key, number in alike.items()}
        if len(known) == 2 and answers.keys() == {"yes", "no"} and alike.keys() != {"t", "n"}:
            # Yes, Y, true and 1 are one answer. T and F are left out: they may be a tumour or a sex.
            alike |= {key: answers[answer] for key, answer in TRUTH.items() if key not in ("t", "f")}
        return np.array([exact.get(label, alike.get(self.key(label), -1)) for label in labels], dtype=np.intp)

    def labels_among(self, name: str, known: Sequence[str]) -> tuple[Array, Array, list[str]]:
        """Each row's place in `known` (or -1), which rows have another label, and those labels."""
        codes, levels = self.labels(name)
        found = self.match(levels, known)
        places = np.append(found, -1)[codes]
        return places, (places < 0) & (codes >= 0), list(compress(levels, found < 0))

    def key(self, label: str) -> str:
        """The same for the spellings that one label may have in different files."""
        return values.unpadded(values.label_key(tidy(label), bool(self.options.match_case)))

    def is_missing(self, text: str, marks: frozenset[str]) -> bool:
        folded, options = text.casefold(), self.options
        is_usual_mark = folded in marks and folded not in values.folded(options.not_missing)
        own_marks = values.folded(options.missing_values)
        return not text or is_usual_mark or folded in own_marks or folded.removesuffix(".0") in own_marks

    def share_of_numbers(self, name: str) -> float:
        """Among the first cells that hold anything. Limits count beside numbers, but not as bands of age."""
        if not self.is_text(name):
            return 1.0
        share = self.share(name, self._is_number)
        if 0 < share < 1 and sum(map(self._is_number, self.texts(name)[1][:1000])) >= 3:
            share += self.share(
                name, lambda text: (limit := LIMIT.fullmatch(text)) and self._is_number(limit[1])
            )
        return round(share, 9)

    def holds_amounts(self, name: str) -> bool:
        """Whether a text column is mostly numbers, perhaps with a unit or a sign such as % or <."""
        return self.share(name, _AMOUNT.fullmatch) > 0.5

    def share(self, name: str, test: Callable[[str], object], n_cells: int = 1000) -> float:
        """The share of a text column's first values that pass `test`."""
        counts = Counter(islice(filter(None, self.columns[name]), n_cells))
        held = {cell: n for cell, n in counts.items() if not self.is_missing(tidy(cell), NO_NUMBER)}
        return sum(n for cell, n in held.items() if test(tidy(cell))) / max(sum(held.values()), 1)

    def numbers(self, names: Sequence[str], otherwise: str = "", codes: Mapping[str, Array] = {}) -> Array:
        """Rows x `names`, as floats.

        `otherwise` is one more fix to offer, with {} for the column. `codes` stand in for some columns.
        """
        X = np.empty((len(self), len(names)))
        coded = {name: np.where(numbers < 0, np.nan, numbers) for name, numbers in codes.items()}
        columns, problems = [], Problems()
        for name in names:
            if name in coded or not self.is_text(name):
                columns.append(coded.get(name, self.columns[name]))
                continue
            with problems:
                columns.append(self._numbers(name, otherwise))
        problems.stop()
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
        read = number_reader(self.options.decimal, self.options.thousands)
        codes, texts = self.texts(name)
        bare = [limit[1] if (limit := LIMIT.fullmatch(text)) else text for text in texts]
        labelled = self.label_numbers.get(name, {})
        numbers = [
            np.nan if self.is_missing(text, NO_NUMBER) else labelled.get(text, read(number))
            for text, number in zip(texts, bare, strict=True)
        ]
        if None not in numbers:
            return np.array(numbers, dtype=float)[codes]
        stray = numbers.index(None)
        row, text = np.argmax(codes == stray), texts[stray]
        fault = f"{self.at(row, name)}: {quoted(text)} is not a number"
        if ways := values.other_notation(bare[stray]):
            raise OtherNotation(f"{fault} in the notation being read. Add {', or '.join(ways)}.")
        words = list(dict.fromkeys(text for text, value in zip(texts, numbers, strict=True) if value is None))
        fixes = ["Correct it" if len(words) == 1 else f"Correct it and the {len(words) - 1} others like it"]
        if any(map(_UNDETECTED.fullmatch, words)):  # As missing values, these would hide the lowest ones.
            change = self.options.recode | {name: dict.fromkeys(words[:5], "NUMBER")}
            fixes.append(f"add {setting('recode', change)}, where NUMBER is the detection limit")
        elif len(words) <= 5:
            fixes.append(f"add {added(self.options, 'missing_values', *words)}")
        if (
            self.unit == "line"
            and not self.fixed_layout
            and row in (0, len(self) - 1)
            and (codes == stray).sum() == 1
        ):
            skip = added(self.options, "skip_lines", int(self.places[row]))
            fixes.append(f"add {skip} if that line is not a sample")
        if otherwise:
            fixes.append(otherwise.format(quoted(name)))
        raise InputError(f"{fault}. {', or '.join(fixes)}.")

    def note_limits(self, names: Iterable[str], notes: list[str]) -> None:
        """Say which of these numeric columns hold a limit, such as <0.5, in place of a value."""
        texts = {name: self.texts(name)[1] for name in names if self.is_text(name)}
        limits = {
            name: text
            for name in texts
            for text in texts[name]
            if LIMIT.fullmatch(text) and not self.is_missing(text, NO_NUMBER)
        }
        if limits:
            notes.append(
                f"Took a limit such as {quoted(next(iter(limits.values())))} as the value itself, in "
                f"{quoted_list(limits)} of {self.source}."
            )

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
