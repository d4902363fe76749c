"""Users' tables as people save them: text in any encoding and with any separator, or workbooks."""

import csv
import io
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.csv
import python_calamine

from zfd.core.errors import ZfdError
from zfd.core.text import text_of

MAX_BYTES = 1_000_000_000
"""For a file, and for what it unpacks to."""
MAX_CELLS = 30_000_000
MAX_LINE_CHARACTERS = 1_000_000
HEAD_ROWS = 300
"""A header lies within these; EthoVision's has about 40, and one more for each user's variable."""
SEPARATORS = "\t;|,"
"""In order of trust, as a comma may be a decimal mark."""
BLANK = f'{SEPARATORS} "'
ZIP_MAGIC, XLS_MAGIC = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError

Rows = list[list[str]]


class NoTable(ZfdError):
    """A file of another kind, as opposed to a damaged one. In a folder it is passed over."""


class Sheet(Protocol):
    """A table whose columns can be read without making an object of each cell."""

    @property
    def name(self) -> str:
        """Empty unless it is one of a workbook's."""

    @property
    def head(self) -> Rows:
        """The first HEAD_ROWS rows."""

    def columns(self, start: int, wanted: Sequence[int]) -> list[pa.Array]:
        """Return some columns as text, from row `start` on."""


class TextSheet:
    """Delimited text. Cells are trimmed, and empty rows are kept, so that row numbers hold."""

    name = ""

    def __init__(self, text: str) -> None:
        self._content = text.encode(errors="replace")
        self._separator = _separator(text[:MAX_LINE_CHARACTERS])

    @cached_property
    def head(self) -> Rows:
        """The first HEAD_ROWS rows."""
        return list(islice(self._parse(), HEAD_ROWS))

    def rows(self) -> Rows:
        """Return every row."""
        _check_cells(self._content.count(self._separator.encode()) + self._line_count())
        return list(self._parse())

    def columns(self, start: int, wanted: Sequence[int]) -> list[pa.Array]:
        """Return some columns as text, from row `start` on."""
        if columns := self.typed_columns(start, wanted, pa.string()):
            return [column.combine_chunks() for column in columns]
        rows = self.rows()  # they differ in length
        if self._content[-1] not in b"\r\n" and _cut_short(rows[start:]):
            raise ZfdError(f"it is cut off in the middle of row {len(rows)}")
        return _columns(rows, start, wanted)

    def typed_columns(
        self, start: int, wanted: Sequence[int], kind: pa.DataType
    ) -> list[pa.ChunkedArray]:
        """Parse some columns in one pass; return none unless every row and cell is regular."""
        if len(self._content) > MAX_CELLS:
            _check_cells(self._line_count())
        names, reader = [f"f{column}" for column in wanted], self._reader()
        list(islice(reader, start))
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(self._content),
                pyarrow.csv.ReadOptions(skip_rows=reader.line_num, autogenerate_column_names=True),
                pyarrow.csv.ParseOptions(
                    delimiter=self._separator,
                    ignore_empty_lines=False,
                    invalid_row_handler=lambda row: "error" if row.text.strip(BLANK) else "skip",
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, kind),
                    include_columns=names,
                    null_values=["", "-", "#N/A"],
                ),
            ).columns
        except (pa.ArrowInvalid, pa.ArrowKeyError):
            return []

    def _line_count(self) -> int:
        return max(map(self._content.count, b"\r\n"))

    def _lines(self) -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(self._content), "utf-8-sig", newline="")
        while line := text.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise NoTable(f"a table's line has fewer than {MAX_LINE_CHARACTERS:,} characters")
            yield line

    def _reader(self) -> Any:
        return csv.reader(self._lines(), delimiter=self._separator, skipinitialspace=True)

    def _parse(self) -> Iterator[list[str]]:
        try:
            for row in self._reader():
                whole = "".join(row)
                yield list(map(str.strip if whole.isascii() and "\0" not in whole else _text, row))
        except csv.Error as error:
            raise NoTable(f"not a table ({error}); is a quotation mark left open?") from None


class WorkbookSheet:
    """One sheet of a workbook."""

    def __init__(self, name: str, cells: list[list[Any]]) -> None:
        self.name, self._cells = name, cells
        self.head = [list(map(_text, row)) for row in cells[:HEAD_ROWS]]

    def rows(self) -> Rows:
        """Return every row."""
        return [list(map(_text, row)) for row in self._cells]

    def columns(self, start: int, wanted: Sequence[int]) -> list[pa.Array]:
        """Return some columns as text, from row `start` on."""
        return _columns(self._cells, start, wanted)


def read_sheets(path: Path) -> dict[str, Rows]:
    """Return each sheet's rows of trimmed text, all of one length; a text file is one sheet, ""."""
    with blaming(path):
        return {sheet.name: _even(sheet.rows()) for sheet in open_sheets(read_content(path))}


def open_sheets(content: bytes) -> Iterator[TextSheet | WorkbookSheet]:
    """Yield the sheets of a workbook, or the one of a text."""
    if content.startswith((ZIP_MAGIC, XLS_MAGIC)):
        yield from _workbook_sheets(content)
    else:
        yield TextSheet(decode(content))


def read_content(path: Path) -> bytes:
    """Return a file's bytes, if it is neither empty nor too large."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ZfdError(f"such a file holds at most {MAX_BYTES // 10**6:,} MB")
        if not path.is_file():
            raise ZfdError("this is not a file")
        content = path.read_bytes()
    except OSError as error:
        raise ZfdError(str(error.strerror)) from None
    if not content:
        raise ZfdError("the file is empty")
    return content


def decode(content: bytes) -> str:
    """Return bytes as text."""
    text = text_of(content)
    if text is None:
        raise NoTable("this is not text; save a table as .xlsx or as CSV in UTF-8")
    return text


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the file or sheet, if it has a name, before the message of an error."""
    try:
        yield
    except ZfdError as error:
        raise type(error)(f"{place}: {error}" if place else error) from None


@contextmanager
def open_zip(content: bytes, name: object = "it") -> Iterator[zipfile.ZipFile]:
    """Open an archive that unpacks to no more than MAX_BYTES."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ZfdError(f"{name} unpacks to more than {MAX_BYTES // 10**6:,} MB")
            yield archive
    except ZIP_ERRORS as error:
        raise ZfdError(f"{name} is damaged or locked ({error})") from None


def _workbook_sheets(content: bytes) -> Iterator[WorkbookSheet]:
    if content.startswith(ZIP_MAGIC):
        with open_zip(content) as archive:
            parts = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
            if not parts:
                raise NoTable("this is not an .xlsx workbook; save it as .xlsx or .csv")
            for part in parts:
                _check_cells(_extent(archive.read(part)))
    try:
        book = python_calamine.load_workbook(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            yield WorkbookSheet(name, sheet.to_python(skip_empty_area=False))
    except python_calamine.CalamineError as error:
        raise ZfdError(f"the workbook is damaged or locked ({error})") from None


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise ZfdError(f"a sheet spans at most {MAX_CELLS:,} cells")


def _extent(xml: bytes) -> int:
    """Count the cells up to the furthest one: calamine takes memory for each, filled or not."""
    columns = set(re.findall(rb' r="([A-Z]{1,3})[^>]*+(?<!/)>', xml))
    rows = re.findall(rb'row r="(\d{1,9})"[^>]*+(?<!/)>', xml)
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(last[::-1]))
    return width * max(map(int, rows), default=0)


def _separator(text: str) -> str:
    """Choose the mark that the most lines hold equally often."""
    if told := re.match(r'\ufeff?"?sep=(.)', text):
        return told[1] if told[1] in SEPARATORS else ","
    lines = [re.sub(r'"[^"]*"', "", line) for line in text.splitlines()[:HEAD_ROWS]]
    agreeing = {
        mark: max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)
        for mark in SEPARATORS
    }
    return next(mark for mark in SEPARATORS if agreeing[mark] >= 0.9 * max(agreeing.values()))


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\u200b\ufeff")
    return text.strip("\0").strip()


def _columns(rows: list[list[Any]], start: int, wanted: Sequence[int]) -> list[pa.Array]:
    return [
        pa.array([_text(row[at]) if at < len(row) else "" for row in rows[start:]], pa.string())
        for at in wanted
    ]


def _cut_short(rows: Rows) -> bool:
    return len(rows) > 1 and any(rows[-1]) and len(rows[-1]) < min(map(len, rows[-9:-1]))


def _even(rows: Rows) -> Rows:
    if rows and "".join(rows[0]).startswith("sep="):
        rows[0] = []
    width = max(map(len, rows), default=0)
    _check_cells(width * len(rows))
    return [row + [""] * (width - len(row)) for row in rows]
