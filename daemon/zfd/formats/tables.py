"""Tables as CSV or Parquet, written piece by piece."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet


def write_csv(pieces: Iterator[pa.Table], path: Path) -> None:
    """Write UTF-8 with an empty cell for an unknown value. The first piece gives the columns."""
    # Names hold no commas, quotes or line ends, so nothing needs quoting.
    options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    with pyarrow.csv.CSVWriter(str(path), next(pieces).schema, write_options=options) as writer:
        for piece in pieces:
            writer.write_table(piece)


def write_parquet(pieces: Iterator[pa.Table], path: Path) -> None:
    """Write Parquet with nulls for unknown values. The first piece gives the columns."""
    with pyarrow.parquet.ParquetWriter(
        str(path), next(pieces).schema, compression="zstd"
    ) as writer:
        for piece in pieces:
            writer.write_table(piece)
