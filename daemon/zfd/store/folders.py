"""Keeping a folder for one process, and the room that it has."""

import fcntl
import os
import shutil
from pathlib import Path

from zfd.core.errors import ZfdError


def claim_folder(folder: Path, taken: str) -> int:
    """Make a folder, and lock it while the returned descriptor is open; or refuse as `taken`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise ZfdError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise ZfdError(f"{folder}: {taken}") from None
    return lock


def free_bytes(folder: str) -> int:
    """Return the room in a folder, which is none if it is gone."""
    try:
        return shutil.disk_usage(folder).free
    except OSError:
        return 0
