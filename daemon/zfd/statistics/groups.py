"""Which group each fish belongs to, by a user's groups file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from zfd.core.errors import ZfdError
from zfd.core.words import some
from zfd.formats.tables.sheets import read_sheets
from zfd.statistics.group_sheets import Entry, Listing, read_bare, read_listings
from zfd.statistics.names import Index, plain

KEYS = ("input", "arena", "fish")
NO_FISH = {"", "empty", "no fish", "dead", "exclude", "excluded", "n/a", "#n/a", "-", "–"}


class Placing(NamedTuple):
    """Each row's group and home tank, where the file gives them, and what the user should know."""

    groups: list[str | None]
    tanks: list[str | None]
    warnings: list[str]


@dataclass(frozen=True)
class Groups:
    """A groups file. `spellings` maps each group as typed to its name, or to None for no fish."""

    path: Path
    listings: list[Listing]
    spellings: dict[str, str | None]

    @property
    def names(self) -> list[str]:
        """The groups, in the file's order."""
        return list(dict.fromkeys(filter(None, self.spellings.values())))

    def assign(self, rows: pd.DataFrame) -> tuple[list[str | None], list[str]]:
        """Return each row's group, by its input, arena and fish, and warnings."""
        placing = self.place(rows)
        return placing.groups, placing.warnings

    def place(self, rows: pd.DataFrame) -> Placing:
        """Match the file against rows. A row that it puts in two groups is refused."""
        indexes = {key: Index(key_column(rows, key)) for key in KEYS}
        labels = row_labels(rows)
        groups: dict[int, str | None] = {}
        tanks: dict[int, str] = {}
        unmatched: list[str] = []
        for listing, scope in self._scopes(indexes["input"], unmatched):
            for entry, found, tank in _matches(listing, indexes):
                group = self.spellings[entry.group]
                found = found if scope is None else found & scope
                if group and not found:
                    unmatched.append(f"{listing.titles[0]} {entry}" if scope else str(entry))
                for row in found:
                    if (earlier := groups.setdefault(row, group)) != group:
                        raise ZfdError(
                            f"{self.path} gives {labels[row]} two groups, "
                            f"{earlier or 'empty'} and {group or 'empty'}; keep one"
                        )
                    if tank:
                        tanks[row] = plain(tank)
        if not any(groups.values()):
            raise ZfdError(
                f"{self.path} matches no fish: it names {some(unmatched)}, "
                f"and the fish are {some(labels)}"
            )
        warnings = [
            f'"{typed}" in {self.path.name} is taken as the group "{name}".'
            for typed, name in self.spellings.items()
            if name and typed != name
        ]
        if unmatched:
            warnings.append(f"These names in {self.path.name} match nothing: {some(unmatched)}.")
        every = range(len(rows))
        if unlisted := [labels[row] for row in every if row not in groups]:
            warnings.append(f"{self.path.name} gives no group to {some(unlisted)}.")
        return Placing([groups.get(r) for r in every], [tanks.get(r) for r in every], warnings)

    def _scopes(
        self, inputs: Index, unmatched: list[str]
    ) -> Iterator[tuple[Listing, set[int] | None]]:
        """Yield each listing with the rows of the input that its title names, or None for all."""
        scopes = [
            None
            if any("input" in entry.keys for entry in listing.entries)
            else next(filter(None, map(inputs.find, listing.titles)), None)
            for listing in self.listings
        ]
        maps = [listing for listing in self.listings if listing.is_map]
        if len(maps) > 1 and not any(scopes):
            raise ZfdError(
                f"{self.path} has {len(maps)} plate maps, and none is named after an input; "
                "put the input's name above each map, or on its sheet"
            )
        for listing, scope in zip(self.listings, scopes, strict=True):
            if scope is None and listing.is_map and len(maps) > 1:
                unmatched.append(f"the plate map {listing.titles[0]}")
            else:
                yield listing, scope


def read_groups(path: Path) -> Groups:
    """Read lists or plate maps from a CSV file or a workbook."""
    sheets = read_sheets(path).items()
    for read in (read_listings, read_bare):
        try:
            listings = [listing for sheet in sheets for listing in read(*sheet)]
        except ZfdError as error:
            raise ZfdError(f"{path}: {error}") from None
        if listings:
            break
    spellings = _spellings([entry.group for listing in listings for entry in listing.entries])
    if not any(spellings.values()):
        raise ZfdError(
            f"{path} gives no groups. A list needs a column headed group and one headed input, "
            "fish or well; a plate map needs its columns numbered and its rows lettered"
        )
    return Groups(path, listings, spellings)


def key_column(rows: pd.DataFrame, key: str) -> list[str]:
    """Return a column of names as text, empty where the table has none."""
    if key not in rows:
        return [""] * len(rows)
    return ["" if pd.isna(name) else str(name) for name in rows[key]]


def row_labels(rows: pd.DataFrame) -> list[str]:
    """Name each row by its input, and by its arena and fish where the input has several."""
    keys = pd.DataFrame({key: key_column(rows, key) for key in KEYS})
    arenas = keys.groupby("input")["arena"].transform("nunique") > 1
    fish = keys.groupby(["input", "arena"])["fish"].transform("nunique") > 1
    parts = zip(
        keys["input"], keys["arena"].where(arenas, ""), keys["fish"].where(fish, ""), strict=True
    )
    return ["/".join(filter(None, part)) for part in parts]


def _spellings(typed: list[str]) -> dict[str, str | None]:
    no_fish = NO_FISH - {"-", "–"} if "+" in typed else NO_FISH
    first: dict[str, str] = {}
    spellings: dict[str, str | None] = {}
    for name in dict.fromkeys(typed):
        # AA, Aa and aa are three genotypes.
        key = name if re.fullmatch(r"(\w+)/?\1", plain(name)) else plain(name)
        spellings[name] = None if key in no_fish else first.setdefault(key, name)
    return spellings


def _matches(listing: Listing, indexes: dict[str, Index]) -> Iterator[tuple[Entry, set[int], str]]:
    """Yield each entry with its rows and its home tank."""

    def hits(kind: str, key: str) -> float:
        names = {entry.keys[kind] for entry in listing.entries if kind in entry.keys}
        return sum(bool(indexes[key].find(name)) for name in names) / max(len(names), 1)

    meaning = {key: key for key in KEYS} | {"any": max(KEYS, key=lambda key: hits("any", key))}
    if not hits("fish", "fish") and not any("input" in entry.keys for entry in listing.entries):
        meaning["fish"] = "input"  # one fish a video, and the video is named after it
    # A column of tanks names inputs or arenas, or else says where the fish lived.
    filmed = max(("input", "arena"), key=lambda key: hits("tank", key))
    if hits("tank", filmed) > 0.5 or all(
        entry.keys.keys() == {"tank"} for entry in listing.entries
    ):
        meaning["tank"] = filmed
    for entry in listing.entries:
        found = [indexes[meaning[k]].find(name) for k, name in entry.keys.items() if k in meaning]
        rows = set.intersection(*found) if found else set()
        yield entry, rows, "" if "tank" in meaning else entry.keys.get("tank", "")
