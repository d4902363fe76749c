"""The two forms of a groups file: a list, and a plate map."""

import re
from collections.abc import Iterator
from string import ascii_uppercase
from typing import NamedTuple

from zfd.core.errors import ZfdError
from zfd.statistics.names import plain

Rows = list[list[str]]

HEADINGS = {
    "input": "input file filename video videofile movie recording trial path plate",
    "arena": "arena well",
    "row": "row",
    "column": "column col",
    "fish": "fish track",
    "any": "name id sample subject animal larva",
    "tank": "tank hometank housing housingtank",
    "group": "group",
    "factor": "genotype treatment condition strain line drug compound dose concentration",
}
KINDS = {word: kind for kind, words in HEADINGS.items() for word in words.split()}
PLATE_SHAPES = {(2, 3), (3, 4), (4, 4), (4, 6), (6, 8), (8, 12), (16, 24)}


class Entry(NamedTuple):
    """`keys` maps input, arena, fish, tank or any to a name. No group marks an empty well."""

    keys: dict[str, str]
    group: str

    def __str__(self) -> str:
        return " ".join(self.keys.values())


class Listing(NamedTuple):
    """A list or a plate map, with the texts around it that may name its input, nearest first."""

    entries: list[Entry]
    titles: list[str]
    is_map: bool


def read_listings(sheet: str, rows: Rows) -> list[Listing]:
    """Return what a sheet holds under headings, which may be nothing."""
    width = max(map(len, rows), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    rows = [row for row in rows if any(row)]
    return list(_plate_maps(sheet, rows)) or _headed_list(sheet, rows)


def read_bare(sheet: str, rows: Rows) -> list[Listing]:
    """Read a sheet with no headings: names beside their groups, or exactly a plate's cells."""
    cells = {
        (top, left): cell.strip()
        for top, row in enumerate(rows)
        for left, cell in enumerate(row)
        if cell.strip()
    }
    tops, lefts = sorted({top for top, _ in cells}), sorted({left for _, left in cells})
    if len(lefts) == 2:
        pairs = [[cells.get((top, left), "") for left in lefts] for top in tops]
        return [Listing([Entry({"any": name}, group) for name, group in pairs], [sheet], False)]
    shape = (tops[-1] - tops[0] + 1, lefts[-1] - lefts[0] + 1) if cells else None
    # A list under unknown headings may have a plate's shape too, but its first row never repeats.
    first = {cell for (top, _), cell in cells.items() if top == tops[0]}
    if shape not in PLATE_SHAPES or first.isdisjoint(c for p, c in cells.items() if p[0] > tops[0]):
        return []
    entries = [
        Entry({"arena": f"{letter}{left + 1}"}, cells.get((tops[0] + top, lefts[0] + left), ""))
        for top, letter in enumerate(ascii_uppercase[: shape[0]])
        for left in range(shape[1])
    ]
    return [Listing(entries, [sheet], True)]


def _headed_list(sheet: str, rows: Rows) -> list[Listing]:
    for top, header in enumerate(rows):
        kinds = [_kind(cell) for cell in header]
        wanted = "group" if "group" in kinds else "factor"
        keys = {kind: kinds.index(kind) for kind in HEADINGS if kind in kinds}
        keys = {kind: at for kind, at in keys.items() if kind not in ("group", "factor")}
        if wanted not in kinds or not keys:
            continue
        if keys.keys() - {"any", "tank"}:
            keys.pop("any", None)
        entries = []
        for row in rows[top + 1 :]:
            names = {kind: row[at] for kind, at in keys.items() if row[at]}
            if well := names.pop("row", "") + names.pop("column", ""):
                names.setdefault("arena", well)
            levels = [cell for cell, kind in zip(row, kinds, strict=True) if kind == wanted]
            group = " ".join(filter(None, levels))
            if names and group and row != header:
                entries.append(Entry(names, group))
        return [Listing(entries, [*_titles(rows[:top]), sheet], False)]
    return []


def _kind(heading: str) -> str | None:
    word = re.sub(r"\(.*\)|[\W_]", "", plain(heading))
    return KINDS.get(word) or KINDS.get(re.sub(r"(id|name|number|no|label|s)$", "", word))


def _plate_maps(sheet: str, rows: Rows) -> Iterator[Listing]:
    top = free = 0
    while top < len(rows) - 1:
        end = top + 1
        for left, numbers in _column_numbers(rows[top]):
            entries, bottom = [], top + 1
            while bottom < len(rows) and re.fullmatch("[A-Za-z]", rows[bottom][left]):
                letter, *cells = rows[bottom][left : left + len(numbers) + 1]
                entries += [
                    Entry({"arena": f"{letter.upper()}{number}"}, cell)
                    for number, cell in zip(numbers, cells, strict=True)
                ]
                bottom += 1
            if entries:
                above = [row[left : left + len(numbers) + 1] for row in rows[free:top]]
                yield Listing(entries, [*_titles([*above, [rows[top][left]]]), sheet], True)
                end = max(end, bottom)
            elif (
                numbers[0] == 1 and len(numbers) > 5 and not re.fullmatch("[A-Z]", rows[top][left])
            ):
                raise ZfdError("a plate map needs each row's letter just left of its first column")
        free = end if end > top + 1 else free
        top = end


def _column_numbers(row: list[str]) -> Iterator[tuple[int, list[int]]]:
    """Yield each run such as 1, 2, 3, with the place of the cell before it."""
    numbers: list[int] = []
    for at, cell in enumerate([*row[1:], ""], start=1):
        found = re.fullmatch(r"([0-9]{1,3})([.,]0+)?", cell)
        if found and (not numbers or int(found[1]) == numbers[-1] + 1):
            numbers.append(int(found[1]))
            continue
        if len(numbers) > 1:
            yield at - len(numbers) - 1, numbers
        numbers = [int(found[1])] if found else []


def _titles(rows: Rows) -> list[str]:
    cells = [cell for row in reversed(rows) for cell in row if cell]
    return [title.strip() for cell in cells for title in (cell, cell.partition(":")[2]) if title]
