"""Text cells as numbers, with a decimal point or a decimal comma."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError

Cells: TypeAlias = Sequence[str] | pa.Array
NO_VALUE = ("", "-", "–", "nan", "-nan", "na", "n/a", "#n/a", "null", "none")
OTHER_MARK = {".": ",", ",": "."}


def decimal_mark(cells: Cells) -> str:
    """Return "." or ",", judging by every number among the cells; words are passed over.

    Give it the whole table: 1,234 is refused unless a cell, such as 0,5 or 1,234.5, settles it.
    """
    text = pa.array(cells, pa.string())
    if not _first(text, ","):
        return "."
    text = _plain(text)
    sure = {}
    for mark in OTHER_MARK:
        fractions = text.filter(pc.match_substring_regex(text, _pattern(mark)))
        sure[mark] = _first(fractions, _pattern(OTHER_MARK[mark]), matching=False)
    if all(sure.values()):
        raise ZfdError(f"{sure['.']} has a decimal point and {sure[',']} a decimal comma; use one")
    mark = "," if sure[","] else "."
    other = OTHER_MARK[mark]
    doubtful = _first(text, rf"^[+-]?\d+[{other}]\d+$")
    if doubtful and not _first(text, rf"^[+-]?\d+[{other}]\d{{3}}[.,]\d+$"):
        raise ZfdError(
            f"the mark in {doubtful} could stand for decimals or thousands; save the numbers with"
            " a decimal point and no thousands mark"
        )
    return mark


def read_numbers(cells: Cells, column: str, mark: str | None = None, first_row: int = 1) -> Array:
    """Return floats, with NaN for an empty cell, -, n/a and the like; refuse any other text.

    `mark` comes from `decimal_mark`, by default of these cells. `column` and `first_row` (the
    number of the first cell's row) are for the error.
    """
    text = pa.array(cells, pa.string())
    mark = mark or decimal_mark(text)
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return _floats(text)
    text = _plain(text)
    fine = pc.or_(
        pc.match_substring_regex(text, rf"{_pattern(mark)}|^[+-]?inf(inity)?$"),
        pc.is_in(text, pa.array(NO_VALUE)),
    )
    if (bad := pc.index(fine, False).as_py()) >= 0:
        raise ZfdError(f"row {first_row + bad}, {column}: {str(cells[bad])[:40]!r} is not a number")
    text = pc.replace_substring_regex(text, f"[{OTHER_MARK[mark]} ']", "")
    return _floats(pc.replace_substring(text, mark, "."))


def split_clock(cells: pa.Array) -> tuple[Array, pa.Array]:
    """Split times such as 1:02:03.5 into the seconds of their hours and minutes, and the rest."""
    if not _first(cells, ":"):
        return np.zeros(len(cells)), cells
    clock = r"^(?:(?:(?P<h>\d{1,6}):)?(?P<m>\d{1,6}):)?(?P<s>(?s:.*))$"
    hours, minutes, rest = pc.extract_regex(_plain(cells), clock).flatten()
    return 3600 * np.nan_to_num(_floats(hours)) + 60 * np.nan_to_num(_floats(minutes)), rest


def _pattern(mark: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{OTHER_MARK[mark]} ']\d{{3}})+"
    return rf"^[+-]?(({whole})([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?$"


def _plain(text: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    return pc.ascii_lower(pc.ascii_trim(text, ' \t"'))


def _first(text: pa.Array, pattern: str, matching: bool = True) -> str | None:
    at = pc.index(pc.match_substring_regex(text, pattern), matching).as_py()
    return text[at].as_py() if at >= 0 else None


def _floats(text: pa.Array) -> Array:
    known = pc.if_else(pc.is_in(text, pa.array(NO_VALUE)), None, text)
    return np.array(known.cast(pa.float64()).to_numpy(zero_copy_only=False))
