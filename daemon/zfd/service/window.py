"""A look at a live recording's latest frame, for another process of the same user.

Whoever connects gets a line of JSON and the raw planes. The frame's own thread only keeps a
reference, so a tank that nobody looks at does no work, and a slow reader delays only other readers.
"""

import hashlib
import math
import os
import socket
import struct
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from zfd.bus.messages import Position
from zfd.core.arrays import Array, Grey
from zfd.service.frames import wire
from zfd.service.reporting import Progress

PATIENCE_S = 2.0


class Sight(msgspec.Struct, frozen=True):
    """A frame's fish. The picture lies `shift_px` from where they are measured."""

    head: wire.Frame
    progress: Progress
    positions: list[Position] = []
    shift_px: tuple[int, int] = (0, 0)


class Glance(NamedTuple):
    """A frame with its brightness and, if it has them, its planes U and V."""

    sight: Sight
    pixels: Grey
    chroma: Array | None


_Head = tuple[Sight, list[tuple[int, ...]]]


class Window:
    """Answers with whatever `look` returns, which is called from another thread."""

    def __init__(self, folder: Path) -> None:
        self.look: Callable[[], Glance | None] = lambda: None
        self._socket = socket.socket(socket.AF_UNIX)
        address = _address(folder)
        with suppress(OSError):  # a recording matters more than a look at it
            if sys.platform != "linux":
                Path(address).unlink(missing_ok=True)
            self._socket.bind(address)
            self._socket.listen()
            threading.Thread(target=self._answer, name="window", daemon=True).start()

    def close(self) -> None:
        """Stop answering."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _answer(self) -> None:
        with suppress(OSError):
            while True:
                with self._socket.accept()[0] as reader, suppress(OSError):
                    reader.settimeout(PATIENCE_S)
                    if _is_own(reader) and (seen := self.look()):
                        planes = [plane for plane in seen[1:] if plane is not None]
                        head = seen.sight, [plane.shape for plane in planes]
                        reader.sendall(msgspec.json.encode(head) + b"\n")
                        for plane in planes:
                            reader.sendall(plane.data)


def glance(folder: Path) -> Glance | None:
    """Return the latest frame of the process that is recording to a folder, if there is one."""
    with socket.socket(socket.AF_UNIX) as window, suppress(OSError, ValueError):
        window.settimeout(PATIENCE_S)
        window.connect(_address(folder))
        if _is_own(window):
            with window.makefile("rb") as answer:
                sight, shapes = msgspec.json.decode(answer.readline(), type=_Head)
                pixels, *chroma = (
                    np.frombuffer(answer.read(math.prod(shape)), np.uint8).reshape(shape)
                    for shape in shapes
                )
            return Glance(sight, pixels, chroma[0] if chroma else None)
    return None


def _address(folder: Path) -> str:
    """On Linux the name is no file, and so a killed process leaves nothing behind."""
    name = "zfd-" + hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:20]
    return f"\0{name}" if sys.platform == "linux" else f"{tempfile.gettempdir()}/{name}"


def _is_own(peer: socket.socket) -> bool:
    """Elsewhere than on Linux, the temporary folder is the user's own."""
    if sys.platform != "linux":
        return True
    _, user, _ = struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.getuid())
