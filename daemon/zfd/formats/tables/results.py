"""Tables of results, a row a fish: written for spreadsheets, and read back after a visit to one."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from zfd.core.errors import ZfdError
from zfd.formats.tables.numbers import NO_VALUE, decimal_mark, read_numbers
from zfd.formats.tables.sheets import Sheet, blaming, open_sheets, read_content
from zfd.formats.tables.writing import csv_rows

MAX_COLUMNS = 2000
WRITTEN_ROWS = 50_000
FORMULA = r"\s*[=+@-]"
NUMBER = r"^[+−-]?[0-9.,' ]*[0-9]([eE][+-]?[0-9]+)?$"


def write_results(table: pd.DataFrame, path: Path) -> None:
    """Write CSV. Text that a spreadsheet would run, such as -/-, gets an apostrophe before it."""
    names = [""] * table.shape[1]
    header = pa.table([[_inert(name)] for name in table.columns], names=names)
    rows = pa.table([_cells(column) for _, column in table.items()], names=names)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(map(csv_rows, [header, *rows.to_batches(WRITTEN_ROWS)]))


def read_results(path: Path, labels: Collection[str]) -> pd.DataFrame:
    """Read the table whose header holds one of `labels`, the columns that are always text.

    A column of mostly numbers must hold nothing else. Unnamed columns and empty rows are dropped.
    """
    with blaming(path):
        for sheet in open_sheets(read_content(path)):
            for top, header in enumerate(sheet.head):
                if sum(map(bool, header)) > 1 and any(c.casefold() in labels for c in header):
                    return _read_below(sheet, top, labels)
        raise ZfdError(f"no column is headed {' or '.join(labels)}")


def _read_below(sheet: Sheet, top: int, labels: Collection[str]) -> pd.DataFrame:
    names = {
        at: cell.casefold() if cell.casefold() in labels else cell
        for at, cell in enumerate(sheet.head[top])
        if cell and not cell.startswith("Unnamed: ")
    }
    if len(names) > MAX_COLUMNS:
        raise ZfdError(f"a table of results has at most {MAX_COLUMNS:,} columns")
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise ZfdError(f"two columns are headed {twice[0]}")
    columns = map(pc.utf8_trim_whitespace, sheet.columns(top + 1, list(names)))
    cells = dict(zip(names.values(), columns, strict=True))
    filled = np.any([np.array(pc.not_equal(column, "")) for column in cells.values()], axis=0)
    if not filled.any():
        raise ZfdError("there are no rows under the header")
    numeric = [name for name in cells if name not in labels and _mostly_numbers(cells[name])]
    mark = decimal_mark(pa.chunked_array([cells[n] for n in numeric], pa.string()).combine_chunks())
    table = {
        name: read_numbers(column, name, mark, top + 2)
        if name in numeric
        else pc.replace_substring_regex(column, f"^'({FORMULA})", r"\1").to_pandas()
        for name, column in cells.items()
    }
    return pd.DataFrame(table)[filled].reset_index(drop=True)


def _mostly_numbers(cells: pa.Array) -> bool:
    head = cells[:10_000]
    given = head.filter(pc.invert(pc.is_in(pc.ascii_lower(head), pa.array(NO_VALUE))))
    return 2 * pc.match_substring_regex(given, NUMBER).true_count >= len(given)


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        return pa.array(column, from_pandas=True)
    codes, values = pd.factorize(column)
    return pa.array(map(_inert, values), pa.string()).take(pa.array(codes, mask=codes < 0))


def _inert(cell: object) -> str:
    text = str(cell).encode(errors="replace").decode()
    return f"'{text}" if isinstance(cell, str) and re.match(FORMULA, text) else text
