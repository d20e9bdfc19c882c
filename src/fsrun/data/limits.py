"""The largest data that fsrun will read."""

from fsrun.errors import InputError

MOST_BYTES = 2_000_000_000  # After decompression.
MOST_CELLS = 250_000_000
MOST_COLUMNS = 1_000_000
LARGEST_NUMBER = 1e30  # Trees and compiled kernels work in float32, which ends at 3e38.


def require_bytes(source: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{source} holds more than the limit of {MOST_BYTES / 1e9:g} GB, uncompressed. "
            "Use a part of its rows or columns."
        )


def require_shape(source: str, rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS or columns > MOST_COLUMNS:
        raise InputError(
            f"{source} reaches {rows:,} rows by {columns:,} columns, past the limit of {MOST_CELLS:,} cells "
            f"or {MOST_COLUMNS:,} columns. Use a part of its rows or columns."
        )
