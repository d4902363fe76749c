"""Tables as CSV or Parquet, written piece by piece."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet


def write_csv(pieces: Iterator[pa.Table], path: Path) -> None:
    """Write UTF-8 with an empty cell for an unknown value. The first piece gives the columns."""
    schema = next(pieces).schema
    # Names hold no commas, quotes or line ends, so only a table with sentences needs quoting.
    quoting = "needed" if "cause" in schema.names else "none"
    options = pyarrow.csv.WriteOptions(quoting_style=quoting, quoting_header="none")
    with pyarrow.csv.CSVWriter(str(path), schema, write_options=options) as writer:
        for piece in pieces:
            writer.write_table(piece)


def write_parquet(pieces: Iterator[pa.Table], path: Path) -> None:
    """Write Parquet with nulls for unknown values. The first piece gives the columns."""
    with pyarrow.parquet.ParquetWriter(
        str(path), next(pieces).schema, compression="zstd"
    ) as writer:
        for piece in pieces:
            writer.write_table(piece)
