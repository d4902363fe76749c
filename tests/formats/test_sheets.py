import csv
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zfd.core.errors import ZfdError
from zfd.formats.tables import sheets
from zfd.formats.tables.numbers import read_numbers
from zfd.formats.tables.sheets import read_sheets

ROWS = [["fish", "group", "dose"], ["Zoë", "Témoin; wild", "0,5"], ["ada", "10 µM", "1,25"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r")])
def test_text_reads_alike_however_it_was_saved(encoding, separator, end, tmp_path):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows([["Title"], [], *ROWS])
    (tmp_path / "a").write_bytes(text.getvalue().encode(encoding))
    assert read_sheets(tmp_path / "a") == {"": [["Title", "", ""], ["", "", ""], *ROWS]}


def test_workbook_keeps_its_sheets_and_the_places_of_its_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active["B2"], book.active["C2"] = 7, 0.25
    book.create_sheet("more")["A1"] = " text "
    book.save(tmp_path / "a.xlsx")
    expected = {"Sheet": [["", "", ""], ["", "7", "0.25"]], "more": [["text"]]}
    assert read_sheets(tmp_path / "a.xlsx") == expected


def test_what_would_fill_the_memory_is_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(3_000_000))
    (tmp_path / "wide.csv").write_text("," * 1_500_000)
    monkeypatch.setattr(sheets, "MAX_BYTES", 2_000_000)
    for name, cause in {"far.xlsx": "cells", "bomb.xlsx": "unpacks", "wide.csv": "line"}.items():
        with pytest.raises(ZfdError, match=f"{name}: .*{cause}"):
            read_sheets(tmp_path / name)


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5), st.booleans(), st.booleans())
def test_numbers_read_alike_with_either_mark(hundredths, comma, grouped):
    values = [each / 100 for each in hundredths]
    cells = [f"{value:{',' * grouped}.2f}" for value in values]
    cells = [cell.translate(str.maketrans(".,", ",.")) if comma else cell for cell in cells]
    np.testing.assert_equal(read_numbers([*cells, "", "#N/A"], "a"), [*values, np.nan, np.nan])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,234", "7"], "decimals or thousands"),
        (["919.600", "0,036"], "919.600 could stand"),
        (["1.5", "2,5"], "use one"),
        (["1", "about 3"], "row 2, dose: 'about 3'"),
    ],
)
def test_doubtful_numbers_are_refused(cells, cause):
    with pytest.raises(ZfdError, match=cause):
        read_numbers(cells, "dose")
