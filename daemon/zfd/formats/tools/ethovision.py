"""EthoVision XT's raw data: a text file or a sheet for each subject in each arena."""

from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.tables.sheets import Sheet
from zfd.formats.tools.samples import (
    Part,
    animal_name,
    cm_per,
    count_frames,
    find_header,
    safe_name,
    seconds_per,
)


def read_sheet(sheet: Sheet, name: str) -> list[Part]:
    """Read the centre point, on the clock that starts when tracking does."""
    header = find_header(sheet, "(trial|recording) time", "[xy] cent(er|re)")
    if header is None:
        return []
    above = (list(filter(None, row)) for row in sheet.head[: header.row])
    facts = {row[0].lower(): row[1] for row in above if len(row) > 1}
    columns = [
        header.need("recording time", "trial time"),
        *(header.need(f"{axis} center", f"{axis} centre") for axis in "xy"),
    ]
    below = next((row for row in sheet.head[header.row + 1 :] if any(row)), [])
    time_unit, x_unit, y_unit = ("".join(below[at : at + 1]).strip("()") for at in columns)
    if not time_unit.isalpha():
        raise ZfdError("EthoVision's row of units (s, cm, cm) is missing below the column names")
    skip = sheet.head.index(below, header.row) - header.row
    times, x, y = header.numbers(columns, skip).T
    trial = (facts.get(key, "") for key in ("experiment", "trial name", "start time", "arena name"))
    trace = Trace(
        name=name,
        tool="EthoVision",
        frames=count_frames(times),
        times_s=times * seconds_per(time_unit),
        x=x[:, None] * cm_per(x_unit),
        y=y[:, None] * cm_per(y_unit),
        animals=(animal_name(facts.get("subject name", "")),),
        unit="cm",
        y_up=True,
        arena=safe_name(facts.get("arena name", "")),
        notes=("Positions are EthoVision's centre points.",),
    )
    return [Part(trace, tuple(trial), facts.get("subject name", ""))]
