"""Open a user's file, whatever its format."""

import bz2
import gzip
import lzma
import warnings
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path, PurePath
from typing import Any

from fsrun.data.limits import MOST_BYTES, require_bytes
from fsrun.data.reading import formats
from fsrun.data.reading.delimited import read_lines
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.text_lines import Lines
from fsrun.data.reading.values import name_key
from fsrun.data.spec import FileSpec
from fsrun.errors import InputError, unknown
from fsrun.wording import quoted_list

DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
TYPED = (".parquet", ".pq", ".arff", ".mat")  # These state their own layout.
LAYOUT_KEYS = ("separator", "header", "skip_lines", "ragged", "samples_in")


class OtherEncoding(InputError):
    """The file is not text in the stated encoding."""


def read_table(
    options: FileSpec,
    folder: Path,
    wanted: Collection[str] = (),
    verbatim: Collection[str] = (),
    every_row: bool = False,
) -> RawTable:
    """`wanted` names help to find the header and the sheet. `verbatim` columns stay text, as 007 must.

    With `every_row`, a row of empty cells is a row too, and so is a blank line in a table of one column.
    """
    keys = {name_key(name) for name in wanted}
    path = Path(str(options.path))
    source = path.name if path.is_absolute() else str(options.path)  # Notes end up in shared reports.
    try:
        suffix, content = _content(source, folder / path.expanduser())
        _refuse_unused_keys(source, suffix, options)
        with warnings.catch_warnings(action="ignore"):  # Such as openpyxl's, about styles.
            if suffix in WORKBOOKS:
                return formats.read_workbook(source, content, suffix, options, keys, verbatim, every_row)
            if suffix == ".mat":
                return formats.read_matlab(source, content, options)
            if suffix in (".parquet", ".pq"):
                return formats.read_parquet(source, content, options)
            content = _utf8(source, content, options.encoding)
            if suffix == ".arff":
                return formats.read_arff(source, content.decode(), options)
            return read_lines(source, Lines(content), options, keys, verbatim, every_row)
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{source} does not fit in memory. Use a part of its rows or columns.") from None
    except Exception as error:  # Each format's library has its own errors for a damaged file.
        reason = getattr(error, "strerror", None) or str(error)[:200] or type(error).__name__
        raise InputError(f"{source} cannot be read: {reason}") from error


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
    advice = (
        "Save it as UTF-8, or state its encoding: `encoding: cp1252` for a CSV file from Excel on Windows, "
        "`encoding: utf-16` for its 'Unicode text'."
    )
    if content.startswith(b"PK\3\4"):
        raise InputError(f"{source} is a workbook or an archive, not text. End its name in .xlsx or .zip.")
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


def _refuse_unused_keys(source: str, suffix: str, options: FileSpec) -> None:
    unused = ["separator"] if suffix in WORKBOOKS else ["sheet"]
    for key in [*LAYOUT_KEYS, *unused] if suffix in TYPED else unused:
        if getattr(options, key) != FileSpec.model_fields[key].default:
            raise InputError(f"`{key}` does not apply to the format of {source}. Remove it.")
