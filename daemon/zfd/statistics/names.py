"""Finding inputs, wells and fish by their names as people type them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence


def plain(name: str) -> str:
    """Return a name without its letter case and extra spaces."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


class Index:
    """The rows of a column, by name. The closest spelling that finds any row is the one used."""

    def __init__(self, names: Sequence[str]) -> None:
        self._whole: dict[tuple[int, str], set[int]] = defaultdict(set)
        self._endings: dict[tuple[int, str], set[int]] = defaultdict(set)
        for row, name in enumerate(names):
            for looseness, spelling in enumerate(_spellings(name)):
                self._whole[looseness, spelling].add(row)
                for ending in _without_folders(spelling):
                    self._endings[looseness, ending].add(row)

    def find(self, name: str) -> set[int]:
        """Return the rows of this name, with or without folders or a file ending."""
        for looseness, spelling in enumerate(_spellings(name) if name else ()):
            for ending in (spelling, *_without_folders(spelling)):
                # Traces of one name are told apart as "folder name".
                for whole in (ending, ending.replace("/", " ")):
                    if rows := self._whole.get((looseness, whole)):
                        return rows
            if rows := self._endings.get((looseness, spelling)):
                return rows
        return set()


def _spellings(name: str) -> tuple[str, ...]:
    typed = unicodedata.normalize("NFC", name).replace("\\", "/").rstrip("/")
    stem = re.sub(r"(?<=.)(_trace)?\.[a-z][a-z0-9]{1,6}$|(?<=.)_trace$", "", plain(typed))
    unspaced = re.sub(r"(?<![0-9])[ _-]+|[ _-]+(?![0-9])", "", stem)
    return typed, plain(typed), stem, re.sub(r"(?<![0-9.,])0+(?=[0-9])|\.0$", "", unspaced)


def _without_folders(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(1, len(parts))]
