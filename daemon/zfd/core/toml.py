"""TOML files that people write, read into typed tables or refused with the key and the reason."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from zfd.core.errors import ZfdError
from zfd.core.text import text_of
from zfd.core.words import NAME_RULE

MAX_BYTES = 4_000_000
DEEP_KEY = r"""(?:\.[\w"' \t-]++){64}"""
"""tomllib takes time by the square of a key's parts."""

Kind = TypeVar("Kind")


def read_text(path: Path) -> str:
    """Return a file's text, in whatever encoding it was saved."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ZfdError(str(error.strerror)) from None
    if len(content) > MAX_BYTES:
        raise ZfdError(f"such a file holds at most {MAX_BYTES // 10**6} MB")
    text = text_of(content)
    if text is None:
        raise ZfdError("this is not a text file")
    return text


def parse_table(text: str) -> dict[str, Any]:
    """Return TOML's content, with its keys in lower case."""
    if re.search(DEEP_KEY, text):
        raise ZfdError("a dotted key is nested too deeply")
    try:
        return _tidy(tomllib.loads(text))
    except RecursionError:
        raise ZfdError("lists or tables are nested too deeply") from None
    except ValueError as error:
        raise ZfdError(f"not valid TOML: {error}") from None


def typed(table: dict[str, Any], kind: type[Kind]) -> Kind:
    """Check a table against its type. A field whose class has `read` is read by that."""
    try:
        return msgspec.convert(table, kind, dec_hook=lambda field, value: field.read(value))
    except msgspec.ValidationError as error:
        raise ZfdError(_explain(error)) from None


def _tidy(value: Any, key: str = "") -> Any:
    if isinstance(value, list):
        return [_tidy(item, key) for item in value]
    if isinstance(value, str) and key in ("name", "between", "zone"):
        return unicodedata.normalize("NFC", value)
    if not isinstance(value, dict):
        return value
    lowered = {name.lower(): _tidy(item, name.lower()) for name, item in value.items()}
    if len(lowered) < len(value):
        raise ZfdError(f"{', '.join(value)}: one key is given twice, in different letter case")
    return lowered


def _explain(error: msgspec.ValidationError) -> str:
    reason, _, key = str(error).partition(" - at `$.")
    if "matching regex" in reason:
        reason = NAME_RULE
    reason = re.sub(r"^Object (contains )?", "", reason).replace(" field ", " key ")
    reason = reason[0].lower() + reason[1:].replace(" | null", "")
    return f"{key.rstrip('`')}: {reason}" if key else reason
