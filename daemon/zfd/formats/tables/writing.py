"""Tables as CSV or Parquet, written piece by piece."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet


def write_csv(pieces: Iterator[pa.Table], path: Path) -> None:
    """Write UTF-8 with an empty cell for an unknown value. The first piece gives the columns."""
    with path.open("wb") as file:
        file.write(",".join(next(pieces).column_names).encode() + b"\n")
        file.writelines(map(csv_rows, pieces))


def csv_rows(table: pa.Table) -> pa.Buffer:
    """Return a table's rows, with text in quotes only if some of it holds a comma or the like."""
    try:
        return _rows(table, "none")
    except pa.ArrowInvalid:
        return _rows(table, "needed")  # Arrow takes this to mean all text


def write_parquet(pieces: Iterator[pa.Table], path: Path) -> None:
    """Write Parquet with nulls for unknown values. The first piece gives the columns."""
    with pyarrow.parquet.ParquetWriter(
        str(path), next(pieces).schema, compression="zstd"
    ) as writer:
        for piece in pieces:
            writer.write_table(piece)


def _rows(table: pa.Table, quoting: str) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    pyarrow.csv.write_csv(table, sink, options)
    return sink.getvalue()
