"""Layouts as TOML files."""

from pathlib import Path

import msgspec
import tomli_w

from zfd.core.errors import ZfdError
from zfd.core.toml import parse_table, read_text, typed
from zfd.layouts.checks import check_shapes
from zfd.layouts.model import FORMAT_VERSION, Layout


def read_layout(path: Path) -> Layout:
    """Read a layout, or refuse it with the file, the key and the reason."""
    try:
        return parse_layout(read_text(path))
    except ZfdError as error:
        raise ZfdError(f"{path}: {error}") from None


def parse_layout(text: str) -> Layout:
    """Turn TOML text into a checked layout."""
    table = parse_table(text)
    if not table:
        raise ZfdError("the layout is empty; it needs an [[arena]] table")
    version = table.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise ZfdError(f"format_version: this zfd reads {FORMAT_VERSION}, not {version!r}")
    layout = typed(table, Layout)
    check_shapes(layout)
    return layout


def layout_text(layout: Layout) -> str:
    """Return the TOML that `parse_layout` reads back as the same layout."""
    return tomli_w.dumps({"format_version": FORMAT_VERSION} | msgspec.to_builtins(layout))
