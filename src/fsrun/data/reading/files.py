"""Open a user's file, whatever its format."""

import bz2
import gzip
import lzma
import warnings
import zipfile
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from fsrun.data.limits import MOST_BYTES, require_bytes
from fsrun.data.reading import mining, omics, statistical, workbooks
from fsrun.data.reading.delimited import read_delimited
from fsrun.data.reading.frames import read_parquet
from fsrun.data.reading.matlab import read_matlab
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import name_key
from fsrun.data.spec import FileSpec
from fsrun.errors import InputError, unknown
from fsrun.wording import listed, quoted_list

Reader = Callable[[Request, bytes], RawTable]
DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
BINARY: dict[str, Reader] = {
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".mat": read_matlab,
    **dict.fromkeys(workbooks.SUFFIXES, workbooks.read_workbook),
    **dict.fromkeys(statistical.READERS, statistical.read_statistical),
}
TEXT: dict[str, Reader] = {
    ".arff": mining.read_arff,
    ".cls": omics.read_cls,
    **dict.fromkeys((".libsvm", ".svm", ".svmlight"), mining.read_libsvm),
}
TYPED = (BINARY.keys() | TEXT.keys()) - set(workbooks.SUFFIXES)  # These state their own layout.
LAYOUT_KEYS = ("separator", "header", "skip_lines", "ragged", "samples_in", "sheet")
USED_KEYS: dict[Reader, Collection[str]] = {
    read_delimited: set(LAYOUT_KEYS) - {"sheet"},
    workbooks.read_workbook: set(LAYOUT_KEYS) - {"separator"},
    read_matlab: ("samples_in", "sheet"),
    **dict.fromkeys((omics.read_gct, omics.read_geo, omics.read_genes), ("samples_in",)),
}
# How other files begin, and what to do with them.
SIGNATURES = {
    (b"PK\3\4",): "a workbook or an archive. End its name in .xlsx or .zip",
    (b"\xd0\xcf\x11\xe0",): "an old Excel workbook. End its name in .xls",
    (b"\x1f\x8b",): "compressed. End its name in .gz, unless it is R data: save that with write.csv",
    (b"$FL2", b"$FL3"): "an SPSS file. End its name in .sav",
    (b"<stata_dta>",): "a Stata file. End its name in .dta",
    (b"MATLAB 5", b"MATLAB 7"): "a MATLAB file. End its name in .mat",
    (b"PAR1\x15",): "a Parquet file. End its name in .parquet",
    (b"\x89HDF",): "an HDF5 file. Save its table as CSV or Parquet",
}


class OtherEncoding(InputError):
    """The file is not text in the stated encoding."""


def read_table(
    options: FileSpec,
    folder: Path,
    wanted: Collection[str] = (),
    verbatim: Collection[str] = (),
    every_row: bool = False,
) -> RawTable:
    """`wanted` and `verbatim` are column names. `Request` describes them, and `every_row`."""
    path = Path(str(options.path))
    source = path.name if path.is_absolute() else str(options.path)  # Notes end up in shared reports.
    path = folder / path.expanduser()
    keys = frozenset(map(name_key, wanted))
    as_text = frozenset(key for name in verbatim for key in (name_key(name), f"column {name}"))
    try:
        suffix, content = _content(source, path)
        request = Request(source, path, suffix, options, keys, as_text, every_row)
        if suffix not in BINARY:
            content = _utf8(source, content, options.encoding)
        reader = BINARY.get(suffix) or TEXT.get(suffix) or _reader_by_content(request, content)
        _refuse_unused_keys(request, reader)
        if reader is read_delimited and omics.HTSEQ_END.search(content[-100_000:]):
            request = replace(request, options=options.model_copy(update={"samples_in": "columns"}))
        with warnings.catch_warnings(action="ignore"):  # The libraries' remarks are not for users.
            return omics.without_counters(reader(request, content))
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        raise InputError(f"{source} does not fit in memory. Use a part of its rows or columns.") from None
    except BaseException as error:  # Each library has its own errors. One in Rust is not even an Exception.
        reason = getattr(error, "strerror", None) or str(error)[:200] or type(error).__name__
        raise InputError(f"{source} cannot be read: {reason}") from error


def _reader_by_content(request: Request, content: bytes) -> Reader:
    """A config that describes the layout has the last word."""
    options = request.options
    if options.separator or options.skip_lines or options.header not in (None, True):
        return read_delimited
    if mining.ARFF_START.match(content):
        return mining.read_arff
    if mining.LIBSVM_START.match(content):
        return mining.read_libsvm
    return omics.reader_of(request, content) or read_delimited


def _content(source: str, path: Path) -> tuple[str, bytes]:
    """The suffix that gives the format, and the bytes after decompression."""
    if not path.exists():
        neighbours = [file.name for file in path.parent.glob("*") if file.is_file()]
        hint = unknown("file", path.name, neighbours)
        raise InputError(f"{source} is not in {path.parent.absolute()}: {hint}")
    if not path.is_file():
        raise InputError(f"{source} is not a file.")
    require_bytes(source, path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in DECOMPRESSORS:
        with DECOMPRESSORS[suffix](path) as stream:
            require_bytes(source, stream.seek(MOST_BYTES + 1))  # Measures without holding anything.
            stream.seek(0)
            return PurePath(path.stem).suffix.lower(), stream.read()
    if suffix != ".zip":
        return suffix, path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"{source} holds {len(names)} files, not one: {quoted_list(names)}. Unpack it.")
        size = archive.getinfo(names[0]).file_size
        require_bytes(source, size)
        with archive.open(names[0]) as member:
            return PurePath(names[0]).suffix.lower(), member.read(size)


def _utf8(source: str, content: bytes, encoding: str) -> bytes:
    """The text as UTF-8, with plain line ends."""
    for starts, advice in SIGNATURES.items():
        if content.startswith(starts):
            raise InputError(f"{source} is not text: it is {advice}.")
    advice = (
        "Save it as UTF-8, or state its encoding: `encoding: cp1252` for a CSV file from Excel on Windows, "
        "`encoding: utf-16` for its 'Unicode text'."
    )
    if b"\0\0\0\0" in content[:10_000]:  # No usual encoding of a table has these.
        advice = f"Save it as CSV, or end its name in its format's suffix: {', '.join(BINARY)}."
    try:
        if encoding != "utf-8" or not content.isascii():
            content = content.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise OtherEncoding(f"{source}, line {line}: this is not {encoding} text. {advice}") from None
    if b"\0" in content:
        raise OtherEncoding(f"{source} is not {encoding} text. {advice}")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.removesuffix(b"\x1a")


def _refuse_unused_keys(request: Request, reader: Reader) -> None:
    stated = request.options.model_dump(include=set(LAYOUT_KEYS), exclude_defaults=True)
    if stated.get("header") is True:  # That is so wherever a format names its columns.
        del stated["header"]
    if unused := [f"`{key}`" for key in stated if key not in USED_KEYS.get(reader, ())]:
        raise InputError(f"{listed(unused)} does not apply to the format of {request.source}. Remove it.")
