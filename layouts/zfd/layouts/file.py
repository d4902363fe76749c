"""Layouts as TOML files."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

import charset_normalizer
import msgspec
import tomli_w

from zfd.core.errors import ZfdError
from zfd.layouts.checks import check_shapes
from zfd.layouts.model import FORMAT_VERSION, NAME_RULE, Layout

MAX_BYTES = 4_000_000


def read_layout(path: Path) -> Layout:
    """Read a layout, or refuse it with the file, the key and the reason."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise ZfdError(f"a layout file holds at most {MAX_BYTES // 10**6} MB")
        text = charset_normalizer.from_bytes(content).best()
        if text is None:
            raise ZfdError("this is not a text file")
        return parse_layout(str(text))
    except ZfdError as error:
        raise ZfdError(f"{path}: {error}") from None


def parse_layout(text: str) -> Layout:
    """Turn TOML text into a checked layout."""
    try:
        table = _lower_keys(tomllib.loads(unicodedata.normalize("NFC", text)))
        if not table:
            raise ZfdError("the layout is empty; it needs an [[arena]] table")
        version = table.get("format_version", FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise ZfdError(f"format_version: this zfd reads {FORMAT_VERSION}, not {version!r}")
        layout = msgspec.convert(table, Layout)
    except RecursionError:
        raise ZfdError("lists or tables are nested too deeply") from None
    except msgspec.ValidationError as error:
        raise ZfdError(_explain(error)) from None
    except ValueError as error:
        raise ZfdError(f"not valid TOML: {error}") from None
    check_shapes(layout)
    return layout


def layout_text(layout: Layout) -> str:
    """Return the TOML that `parse_layout` reads back as the same layout."""
    return tomli_w.dumps({"format_version": FORMAT_VERSION} | msgspec.to_builtins(layout))


def _lower_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = {key.lower(): _lower_keys(item) for key, item in value.items()}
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
