"""What capture and the tracker say to each other: a MessagePack head, then any pixels.

    capture → tracker   Waiting…, Opened, Sample…, Surveyed, [waits for Go], Frame…, Ended
    tracker → capture   Go

Ended may come at any point. The job itself goes over standard input, since an address may hold a
password, and the end of standard input tells capture to stop.
"""

import msgspec

from zfd.capture.source import SourceInfo

QUEUED_FRAMES = 12
"""On each side of the socket."""
SOCKET_BYTES = 4 << 20
STALE_S = 0.25
"""A live frame that has waited this long is dropped, so that the tracker catches up."""
COUNTING_S = 5.0
"""How long a camera is watched when its fish must be counted."""
WATCH_S = 0.7
"""Long enough for a swimming fish to leave its place."""


class CaptureJob(msgspec.Struct, frozen=True):
    """What to read. A live source is surveyed by watching it for `watch_s`.

    When `persistent`, opening is tried until it works, and a file is repeated.
    """

    addresses: list[str]
    fps: float | None = None
    duration_s: float | None = None
    realtime: bool = False
    watch_s: float = WATCH_S
    persistent: bool = False


class Waiting(msgspec.Struct, frozen=True, tag=True):
    """The source could not be opened, and will be tried again."""

    error: str


class Opened(msgspec.Struct, frozen=True, tag=True):
    """The source is open. A paced file counts as live."""

    info: SourceInfo
    paced: bool


class Sample(msgspec.Struct, frozen=True, tag=True):
    """A picture to calibrate from."""

    height: int


class Surveyed(msgspec.Struct, frozen=True, tag=True):
    """All samples are sent. `interval_s` is the time between the frames seen so far."""

    interval_s: float


class Frame(msgspec.Struct, frozen=True, tag=True):
    """A picture to track. `captured_ns` is Unix time; `monotonic_s` tells its age.

    With a `chroma_height`, the planes U and V follow its brightness.
    """

    height: int
    frame: int
    time_s: float | None
    captured_ns: int
    monotonic_s: float
    chroma_height: int = 0


class Ended(msgspec.Struct, frozen=True, tag=True):
    """Capture has finished, having numbered `frames` frames, or has failed with `error`."""

    frames: int
    notes: list[str]
    error: str | None = None


class Go(msgspec.Struct, frozen=True):
    """The tracker is ready. Capture keeps the footage if it is given a file."""

    video_file: str | None
    colour: bool = False


Head = Waiting | Opened | Sample | Surveyed | Frame | Ended
