"""Opens a table in whichever format its file has."""

import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import Place, SescError
from sesc.tables.delimited import read_delimited
from sesc.tables.table import JOINT, Column, Table

MOST_BYTES = 1 << 30
MOST_COLUMNS = 1 << 20


def read_table(path: Path, expected: Sequence[str] = ()) -> Table:
    """Read a file. In text, the header is the row that holds most of the `expected` names."""
    file, data = str(path), read_bytes(path)
    if data.startswith(b"\x93NUMPY"):
        return _read_npy(file, data)
    if data.startswith(b"PAR1") and JOINT.encode() in data:
        return _read_parquet(file, data)
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise SescError(
            "this is a workbook or an archive, not a table",
            Place(file),
            "save the table as CSV, .npy or Parquet",
        )
    return read_delimited(file, data, expected)


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzip."""
    with path.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        content = io.BytesIO()
        try:
            while content.tell() <= MOST_BYTES and content.write(stream.read(1 << 20)):
                pass
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise SescError(f"this gzip file is damaged: {error}", Place(str(path))) from None
    if content.tell() > MOST_BYTES:
        raise SescError(f"this file holds more than {MOST_BYTES >> 30} GiB", Place(str(path)))
    return content.getvalue()


def positional_names(count: int) -> tuple[str, ...]:
    """What columns and features are called when nobody has named them."""
    if count > MOST_COLUMNS:
        raise SescError(f"{count:,} features are too many: the limit is {MOST_COLUMNS:,}")
    return tuple(f"x{number}" for number in range(count))


def _read_npy(file: str, data: bytes) -> Table:
    try:
        values = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # NumPy passes on whatever its header parser raises.
        raise SescError(f"this array cannot be read: {error}", Place(file)) from None
    fields = values.dtype.names
    if fields and values.ndim == 1 and all(values[field].ndim == 1 for field in fields):
        names, columns = fields, [values[field] for field in fields]
    elif not fields and values.ndim == 2 and max(values.shape) <= len(data) + (1 << 16):
        names, columns = positional_names(values.shape[1]), list(values.T)
    else:
        raise SescError(
            f"an array of shape {values.shape} is not a table",
            Place(file),
            "give it a row for each sample and a column for each feature",
        )
    lines = range(1, len(values) + 1)
    return Table(file, names, tuple(map(_column, columns)), lines, named=bool(fields))


def _read_parquet(file: str, data: bytes) -> Table:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise SescError(
            "reading Parquet needs pyarrow", Place(file), "pip install 'sesc[parquet]'"
        ) from None
    try:
        reader = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        if reader.metadata.num_rows * reader.metadata.num_columns > MOST_BYTES // 2:
            raise ValueError(f"it has more than {MOST_BYTES // 2:,} cells")
        table = reader.read(use_threads=False)
        # pandas keeps a frame's row numbers under such names.
        kept = [
            (name.strip(), column.cast(getattr(column.type, "value_type", column.type)))
            if pyarrow.types.is_dictionary(column.type)
            else (name.strip(), column)
            for name, column in zip(table.column_names, table.columns, strict=True)
            if not name.startswith("__index_level_")
        ]
        columns = tuple(_column(column.to_numpy()) for _, column in kept)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise SescError(f"this Parquet file cannot be read: {error}", Place(file)) from None
    return Table(file, tuple(name for name, _ in kept), columns, range(1, table.num_rows + 1))


def _column(values: npt.NDArray[Any]) -> Column:
    if values.dtype.kind in "biuf":
        return values
    cells = values.astype(str) if values.dtype.kind in "mM" else values
    return JOINT.join(_text(cell).replace(JOINT, "\ufffd") for cell in cells.tolist())


def _text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell)
