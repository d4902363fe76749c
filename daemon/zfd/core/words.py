"""Tables, names and lengths of time, as users write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Self

from msgspec import Meta, Struct

from zfd.core.errors import ZfdError

# A name starts with a letter or digit, so that no spreadsheet takes it for a formula.
NAME_PATTERN = r"^[^\W_](?:[\w .()+-]|[^\x00-\xa0\s]){0,63}\Z"
NAME_RULE = (
    "a name starts with a letter or digit and has up to 64 letters, digits, spaces and _.()+-"
)
Name = Annotated[str, Meta(pattern=NAME_PATTERN)]

SHOWN_NAMES = 8
UNITS_S = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A TOML table in which a mistyped key is an error."""


def checked_name(name: str) -> str:
    """Return a name in its usual Unicode form, or refuse it."""
    name = unicodedata.normalize("NFC", name)
    if not re.match(NAME_PATTERN, name):
        raise ZfdError(f"{name!r} cannot be used: {NAME_RULE}")
    return name


def check_unique(key: str, names: Iterable[str]) -> None:
    """Refuse a name that is given twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise ZfdError(f"{key}: the name {name} is used {count} times")


def some(names: Iterable[str]) -> str:
    """List the first few of many names."""
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - SHOWN_NAMES} more" if len(unique) > SHOWN_NAMES else ""
    return ", ".join(unique[:SHOWN_NAMES]) + more


def read_seconds(text: str) -> float:
    """Read a time such as 90, 90s, 1.5m, 1h30m or 1:30:00, or raise ValueError."""
    compact = text.lower().replace(" ", "")
    number = r"([0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
    if re.fullmatch(rf"([0-9]+:){{0,2}}{number}", compact):
        return sum(float(part) * 60**place for place, part in enumerate(compact.split(":")[::-1]))
    term = rf"{number}({'|'.join(sorted(UNITS_S, key=len, reverse=True))})"
    if re.fullmatch(f"({term})+", compact):
        return sum(float(value) * UNITS_S[unit] for value, unit in re.findall(term, compact))
    raise ValueError(f"{text!r} is no time; write it as 90s, 5m, 1h30m or 1:30:00")


def time_unit(seconds: float) -> tuple[str, float]:
    """Return the unit in which such a time is best said, and its length in seconds."""
    return (
        ("h", 3600)
        if seconds >= 7200
        else ("min", 60)
        if seconds >= 120 or seconds == 60
        else ("s", 1)
    )


def spoken_seconds(seconds: float) -> str:
    """Return a time as 90 s, 5 min or 2.5 h."""
    unit, length_s = time_unit(seconds)
    return f"{round(seconds / length_s, 2):g} {unit}"


class Seconds(float):
    """A length of time in a config file. It needs its unit: a bare 30 could be days or seconds."""

    @classmethod
    def read(cls, value: object) -> Self:
        """Read text such as "10m"."""
        if not isinstance(value, str) or not value.strip()[-1:].isalpha():
            raise ValueError('write a time with its unit, in quotes: "90s", "10m", "2h" or "30d"')
        return cls(read_seconds(value))
