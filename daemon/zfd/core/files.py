"""Files that are whole or absent, and JSON files that carry a format version."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import msgspec
import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError

MAX_JSON_BYTES = 50_000_000

Content = TypeVar("Content")


class _Versioned(msgspec.Struct):
    format_version: int


def read_versioned(path: Path, what: str, version: int, kind: type[Content]) -> Content:
    """Read the file that describes its folder, a zfd `what`, or say why it cannot be read."""
    folder = path.parent
    if not path.is_file():
        reason = f"it has no {path.name}" if folder.exists() else "no such folder"
        raise ZfdError(f"{folder}: not a zfd {what} ({reason})")
    with path.open("rb") as file:
        content = file.read(MAX_JSON_BYTES)
    try:
        found = msgspec.json.decode(content, type=_Versioned).format_version
        if found != version:
            raise ZfdError(f"{folder}: it has format {found}; upgrade zfd to read it")
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ZfdError(f"{path} is damaged: {error}") from None


def write_json(path: Path, value: object) -> None:
    """Replace a file with indented JSON."""
    with whole_file(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    """Replace a file with named arrays."""
    with whole_file(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path, names: tuple[str, ...]) -> list[Array]:
    """Read what `write_arrays` wrote."""
    try:
        with np.load(path, allow_pickle=False) as file:
            if sum(entry.file_size for entry in file.zip.infolist()) > path.stat().st_size:
                raise ValueError("it unpacks to more than its size")
            return [file[name] for name in names]
    except (BadZipFile, EOFError, KeyError, MemoryError, TypeError, ValueError) as error:
        raise ZfdError(f"{path} is damaged: {error}") from None


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a name to write to, which becomes `path` only once it is complete and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
