"""Telling from its content which tool wrote a file."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from zfd.core.errors import ZfdError
from zfd.formats.tables.sheets import (
    XLS_MAGIC,
    ZIP_MAGIC,
    NoTable,
    Sheet,
    TextSheet,
    blaming,
    decode,
    open_sheets,
    open_zip,
)
from zfd.formats.tools import anymaze, deeplabcut, ethovision, farm, hdf5, idtrackerai, plain, trex
from zfd.formats.tools.samples import Part, check_size, checked

UNKNOWN = (
    "this is no file of FARM, EthoVision, ANY-maze, DeepLabCut, idtracker.ai or TRex, nor a table"
    " with the columns frame or time, x and y"
)
PICKLED = (
    "such a file is a pickle, which could run code when loaded. Give idtracker.ai's .h5 or CSV"
    " (idtrackerai_format SESSION --formats h5 makes one), or DeepLabCut's .h5 or CSV"
)
PICKLE_MAGIC = b"\x93NUMPY", *(bytes([0x80, protocol]) for protocol in range(2, 6))


def read_parts(content: bytes, name: str, beside: Callable[[str], bytes | None]) -> list[Part]:
    """Read one file; `beside` gives the content of another of its folder, if that exists."""
    if content.startswith(PICKLE_MAGIC):
        raise NoTable(PICKLED)
    if content.startswith(hdf5.MAGIC):
        with hdf5.open_hdf5(content) as file:
            parts = idtrackerai.read_hdf5(file, name) or deeplabcut.read_hdf5(file, name)
    elif content.startswith(b"PAR1"):
        parts = _read_parquet(content, name)
    elif zip_kind(content) == "arrays":
        with open_zip(content) as archive:
            parts = trex.read_npz(archive, name)
    elif content.startswith((ZIP_MAGIC, XLS_MAGIC)):
        parts = [part for sheet in open_sheets(content) for part in _read(sheet, name, beside)]
    else:
        text = decode(content)
        parts = farm.read_json(text, name) or _read(TextSheet(text), name, beside)
    if not parts:
        raise NoTable(UNKNOWN)
    return [part._replace(trace=checked(part.trace)) for part in parts]


def zip_kind(content: bytes) -> str | None:
    """Say whether a zip file is a workbook, arrays or files; None if it is no zip file."""
    if not content.startswith(ZIP_MAGIC):
        return None
    with open_zip(content) as archive:
        members = archive.namelist()
    if {"[Content_Types].xml", "mimetype"} & set(members):
        return "workbook"
    return "arrays" if all(member.endswith(".npy") for member in members) else "files"


def _read(sheet: Sheet, name: str, beside: Callable[[str], bytes | None]) -> list[Part]:
    with blaming(sheet.name):
        parts = (
            ethovision.read_sheet(sheet, name)
            or deeplabcut.read_sheet(sheet, name)
            or anymaze.read_sheet(sheet, name)
            or farm.read_sheet(sheet, name)
            or trex.read_sheet(sheet, name)
            or idtrackerai.read_sheet(sheet, name, beside)
            or plain.read_sheet(sheet, name)
        )
    return [part._replace(sheet=sheet.name) for part in parts]


class _ParquetSheet:
    name = ""

    def __init__(self, content: bytes) -> None:
        import pyarrow.parquet

        self._file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        self.head = [self._file.schema_arrow.names]
        check_size(self._file.metadata.num_rows, 1)

    def columns(self, start: int, wanted: Sequence[int]) -> list[pa.Array]:
        table = self._file.read([self.head[0][at] for at in wanted])
        return [c.cast(pa.string()).fill_null("").combine_chunks() for c in table.columns]


def _read_parquet(content: bytes, name: str) -> list[Part]:
    try:
        return _read(_ParquetSheet(content), name, lambda _: None)
    except (pa.ArrowException, OSError) as error:
        raise ZfdError(f"the Parquet file is damaged: {' '.join(str(error).split())}") from None
