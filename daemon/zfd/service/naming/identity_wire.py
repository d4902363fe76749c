"""What trackers and the identifier say to each other, in MessagePack.

    tracker → identifier   Seen, then the crops' pixels
    identifier → tracker   Answer

Each Seen carries its tank's job, so either side can be restarted alone.
"""

import msgspec

from zfd.core.events import EventKind


class IdentityJob(msgspec.Struct, frozen=True):
    """How one tank's fish are named. With `training`, the arguments of zfd that retrain, it
    learns."""

    model: str
    tracks: int = 0
    live: bool = True
    training: tuple[str, ...] = ()
    retrain_s: float = 86_400.0
    run: str = ""


class Seen(msgspec.Struct, frozen=True):
    """The arrays of Glimpses. `last` asks for all that is still owed."""

    job: IdentityJob
    tracklets: bytes
    owners: bytes
    crop_shape: tuple[int, ...]
    monotonic_s: float
    last: bool


class Name(msgspec.Struct, frozen=True, array_like=True):
    """A tracklet's name, and the one that it `corrects`. `track` is an index."""

    tracklet: int
    track: int
    first_frame: int
    fish: str | None
    confidence: float
    corrects: str | None


class Notice(msgspec.Struct, frozen=True):
    """An event of the identifier's, which the tracker dates."""

    kind: EventKind
    cause: str | None = None
    fish: str | None = None
    was: str | None = None


class Answer(msgspec.Struct):
    """`eager` asks for many crops. `failure` says why there is no model; `done` answers `last`."""

    names: list[Name] = []
    notices: list[Notice] = []
    eager: bool = False
    trouble: str | None = None
    failure: str | None = None
    done: bool = False
