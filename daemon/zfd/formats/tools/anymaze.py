"""ANY-maze's test data: the centre position in pixels, at uneven times."""

from zfd.formats.tables.sheets import Sheet
from zfd.formats.tools.plain import TIME, read_table
from zfd.formats.tools.samples import UNIT, Part, find_header

CENTRE = r"cent(?:re|er) pos(?:ition|n\.?) "


def read_sheet(sheet: Sheet, name: str) -> list[Part]:
    """Read the centre position. The head, the tail and ANY-maze's own zones are left out."""
    header = find_header(sheet, f"({TIME})({UNIT})?", f"{CENTRE}[xy]({UNIT})?")
    return read_table(header, name, "ANY-maze", f"{CENTRE}x", f"{CENTRE}y") if header else []
