"""Omics formats that state their layout: GCT, CLS, GEO series matrix, cBioPortal and featureCounts."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.limits import require_shape
from fsrun.data.reading.columns import column_names
from fsrun.data.reading.layout import ANNOTATION
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.text_lines import Lines
from fsrun.data.reading.values import name_key
from fsrun.errors import InputError
from fsrun.wording import count, quoted_list

_GENE_HEADER = re.compile(
    rb"(#.*\n)*+((Geneid\tChr\tStart\tEnd\tStrand\tLength|Hugo_Symbol|Entrez_Gene_Id|Composite.Element.REF)\t.*)"
)
_CLINICAL_HEADER = re.compile(rb"(#.*\n)++(.*\t)?(PATIENT|SAMPLE)_ID\b")
# Rows in which HTSeq and STAR count the reads that belong to no gene.
_COUNTER = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
HTSEQ_END = re.compile(rb'\n"?__(no_feature|alignment_not_unique)\b')
_GEO_FIELDS = re.compile(r"!Sample_(title|source_name|description|platform_id)(_ch1)?")


def reader_of(request: Request, content: bytes) -> Callable[[Request, bytes], RawTable] | None:
    """The reader for a text that names its own format in its first lines."""
    if re.match(rb"#1\.[23]\s*\n\d+\s+\d+", content):
        return read_gct
    if content.startswith(b"!Series_"):
        return read_geo
    if _CLINICAL_HEADER.match(content):
        return read_clinical
    header = _GENE_HEADER.match(content)
    # With the target in the header, the genes themselves are the samples.
    if header and request.wanted.isdisjoint(map(name_key, header[2].decode().split("\t")[1:])):
        return read_genes
    return None


def read_gct(request: Request, content: bytes) -> RawTable:
    """Version 1.3 may describe the samples in rows below the header."""
    lines = Lines(content)
    n_genes, n_samples, n_annotations, n_fields = [*map(int, lines[2].split()), 1, 0][:4]
    fields = [_cells(lines[line]) for line in range(4, 4 + n_fields)]
    table = _matrix(request, lines, 3, lines.filled("\t")[3 + n_fields :], 1 + n_annotations)
    if (len(table.columns) - 1, len(table)) != (n_genes, n_samples):
        raise InputError(
            f"{request.source}, line 2: it states {n_genes} genes and {n_samples} samples, but the file has "
            f"{len(table.columns) - 1} and {len(table)}. Correct the line, or get the whole file."
        )
    return table.annotated({row[0]: _texts(row[1 + n_annotations :], len(table)) for row in fields})


def read_geo(request: Request, content: bytes) -> RawTable:
    """Each "name: value" among the samples' characteristics becomes a column."""
    begin, end = (content.find(b"\n!series_matrix_table_" + word) for word in (b"begin", b"end"))
    if not 0 < begin < end:
        raise InputError(f"{request.source} has no line !series_matrix_table_end. Get the whole file.")
    lines = Lines(content)
    header, last = content.count(b"\n", 0, begin) + 3, content.count(b"\n", 0, end) + 1
    table = _matrix(request, lines, header, np.arange(header + 1, last + 1), 1)
    fields: dict[str, Array] = {}
    for line in (n for n in range(1, header) if lines[n].startswith("!Sample_")):
        key, *cells = _cells(lines[line])
        if plain := _GEO_FIELDS.fullmatch(key):
            fields.setdefault(plain[1], _texts(cells, len(table)))
        elif key.startswith("!Sample_characteristics"):
            # One line may hold different characteristics, because a sample that lacks one leaves no gap.
            for sample, cell in enumerate(cells[: len(table)]):
                name, colon, value = cell.partition(":")
                name = (name.strip() if colon else f"line {line}") + " ch2" * key.endswith("ch2")
                name = next((known for known in fields if name_key(known) == name_key(name)), name)
                if cell:
                    fields.setdefault(name, _texts([], len(table)))[sample] = value.strip() if colon else cell
    if len(table.columns) == 1:
        table.notes.append(
            f"{request.source} describes samples but has no measurements: use it as `response`."
        )
    return table.annotated(fields)


def read_genes(request: Request, content: bytes) -> RawTable:
    """A cBioPortal data file, or the output of featureCounts."""
    lines = Lines(content)
    filled = lines.filled("\t")
    header = next(int(line) for line in filled if not lines[line].startswith("#"))
    titles = _cells(lines[header])
    n_leading = next(
        (n for n, title in enumerate(titles) if n and not ANNOTATION.fullmatch(title)), len(titles)
    )
    return _matrix(request, lines, header, filled[filled > header], n_leading)


def read_clinical(request: Request, content: bytes) -> RawTable:
    """cBioPortal's patient and sample files. The lines that start with # describe the columns."""
    lines = Lines(content)
    header, *places = (int(line) for line in lines.filled("\t") if not lines[line].startswith("#"))
    notes: list[str] = []
    names = column_names(request.source, _cells(lines[header].rstrip("\t")), notes)
    if not places:
        raise InputError(f"{request.source} has a header but no rows.")
    require_shape(request.source, len(places), len(names))
    cells = np.array([_texts(lines[line].split("\t"), len(names)) for line in places])
    columns = dict(zip(names, cells.T, strict=True))
    return RawTable(
        request.source, columns, np.array(places), request.options, "line", fixed_layout=True, notes=notes
    )


def read_cls(request: Request, content: bytes) -> RawTable:
    """A class or a number for each sample of a GCT file, in that file's order."""
    first, second, *rest = [line.split() for line in content.decode().splitlines() if line.strip()] + [[], []]
    labels = [label for line in rest for label in line]
    if first == ["#numeric"]:
        lines = [second, *rest]
        columns = {
            " ".join(name).lstrip("# "): row for name, row in zip(lines[::2], lines[1::2], strict=False)
        }
        columns = {name: row for name, row in columns.items() if row}
    else:
        names = " ".join(second).lstrip("#").split()
        order = list(dict.fromkeys(labels))
        if first[:2] != [str(len(labels)), str(len(names))] or len(order) > len(names):
            raise InputError(
                f"{request.source}: line 1 must give the numbers of samples and of classes. The file has "
                f"{count(len(labels), 'label')} of {count(len(order), 'kind')}, and {len(names)} names."
            )
        # Labels are the names, or count them from 0, or else stand for them in order of first appearance.
        for codes in (names, [str(number) for number in range(len(names))], order):
            if set(order) <= set(codes):
                columns = {"class": [names[codes.index(label)] for label in labels]}
                break
    if len(sizes := {len(row) for row in columns.values()}) != 1:
        raise InputError(f"{request.source} must hold one value for each sample under each name.")
    cells = {name: np.array(row, dtype=object) for name, row in columns.items()}
    declared = frozenset(cells if first != ["#numeric"] else ())
    places = np.arange(1, sizes.pop() + 1)
    return RawTable(request.source, cells, places, request.options, "sample", declared, by_position=True)


def without_counters(table: RawTable) -> RawTable:
    counters = [name for name in table.columns if name.startswith(("__", "N_")) and _COUNTER.fullmatch(name)]
    if not counters:
        return table
    table.notes.append(f"Left out the counts of reads that belong to no gene: {quoted_list(counters)}.")
    return replace(
        table, columns={name: cells for name, cells in table.columns.items() if name not in counters}
    )


def _matrix(request: Request, lines: Lines, header: int, body: Array, n_leading: int) -> RawTable:
    """Genes in rows and samples in columns, after `n_leading` columns that describe each gene."""
    titles = _cells(lines[header].rstrip("\t"))
    samples = titles[n_leading:]
    require_shape(request.source, len(samples), len(body))
    if not samples:
        raise InputError(f"{request.source}, line {header}: the header names no sample.")
    for line, n_tabs in zip(body, lines.counts(body, "\t"), strict=True):
        if n_tabs + 1 != len(titles) and (
            n_tabs + 1 < len(titles) or any(_cells(lines[line])[len(titles) :])
        ):
            raise InputError(
                f"{request.source}, line {line}: {n_tabs + 1} cells where the header has {len(titles)}."
            )
    genes, rows = _gene_rows(lines.stream(body), n_leading, len(titles)) if len(body) else ([], [])
    notes: list[str] = []
    names = column_names(request.source, ["sample", *genes], notes, are_genes=True)
    columns = dict(zip(names, [np.array(samples, dtype=object), *rows], strict=True))
    places = np.arange(len(samples)) + n_leading + 1
    options = request.options.model_copy(update={"samples_in": "columns"})
    return RawTable(request.source, columns, places, options, "column", row_names="sample", notes=notes)


def _gene_rows(stream: io.BytesIO, n_leading: int, width: int) -> tuple[list[str], list[Array]]:
    marks = dict.fromkeys(range(n_leading, width), ("", "NA", "NaN", "null", "NULL"))
    frame = pd.read_csv(
        stream,
        sep="\t",
        header=None,
        usecols=range(width),
        dtype=dict.fromkeys(range(n_leading), object),
        keep_default_na=False,
        na_values=marks,
    )
    # cBioPortal leaves the symbol out where a gene has only a number.
    genes = frame[0].mask(frame[0].isin(["", "NA"]), frame[min(n_leading - 1, 1)]).tolist()
    values = frame.iloc[:, n_leading:]
    if all(dtype.kind in "fiu" for dtype in values.dtypes):
        return genes, list(np.ascontiguousarray(values.to_numpy(float)))
    numbers = values.apply(pd.to_numeric, errors="coerce")
    rows = list(numbers.to_numpy(float))
    for row in np.flatnonzero((numbers.isna() & values.notna()).any(axis=1)):
        rows[row] = values.iloc[row].astype("string").to_numpy(object, na_value="")
    return genes, rows


def _cells(line: str) -> list[str]:
    return next(csv.reader([line], delimiter="\t"))


def _texts(cells: Sequence[str], size: int) -> Array:
    """Exactly `size` cells. In these formats NA always means a missing value."""
    return np.array([*("" if cell == "NA" else cell for cell in cells), *[""] * size][:size], dtype=object)
