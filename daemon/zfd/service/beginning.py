"""Getting a recording ready for a source's rows, for `zfd record` and a served tank alike."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from zfd.capture.source import SourceInfo
from zfd.core.arrays import Grey
from zfd.service.preparing import Prepared
from zfd.store.header import Header, Setup
from zfd.store.writer import RecordingWriter
from zfd.tracking.background import to_grey


def begin_recording(
    store: RecordingWriter,
    info: SourceInfo,
    settings: dict[str, Any],
    prepared: Prepared,
    picture: Grey,
    origin: str = "",
) -> Setup:
    """Store the header, the layout and the scene, for which `picture` stands in if need be."""
    header = Header(
        zfd_version=version("zfd"), name=info.name, source=info.addresses, live=info.live,
        timed=info.timed, started_utc=datetime.now(UTC), settings=settings,
    )  # fmt: skip
    scene = to_grey(prepared.calibration.ground) if prepared.calibration else picture
    return store.begin(header, prepared.layout, scene, prepared.estimated, origin)
