"""A few pictures of each fish from each day, kept after the model's window has rolled past them."""

from pathlib import Path

import numpy as np

from zfd.core.files import read_arrays, write_arrays
from zfd.identity.gallery import Gallery, read_gallery

ALBUM_FOLDER = "album"
DAILY_PICTURES = 4
SHOWN_DAYS = 60


def keep_album(model: Path, version: int) -> None:
    """Keep some of what a version was trained on."""
    (model / ALBUM_FOLDER).mkdir(exist_ok=True)
    for day, pictures in _by_day(read_gallery(model, version)).items():
        write_arrays(model / ALBUM_FOLDER / f"{day}.npz", pictures._asdict())


def read_album(model: Path, version: int) -> dict[str, Gallery]:
    """Return the pictures of up to SHOWN_DAYS days, from the first to the last, by their date."""
    own = _by_day(read_gallery(model, version))
    kept = {path.stem: path for path in (model / ALBUM_FOLDER).glob("[0-9]*.npz")}
    days = sorted(own.keys() | kept.keys())
    shown = np.unique(np.linspace(0, len(days) - 1, min(len(days), SHOWN_DAYS)).round())
    return {
        day: own[day] if day in own else Gallery(*read_arrays(kept[day], Gallery._fields))
        for day in (days[int(index)] for index in shown)
    }


def _by_day(gallery: Gallery) -> dict[str, Gallery]:
    days = gallery.days.astype(str)
    return {str(day): gallery.take(days == day).thinned(DAILY_PICTURES) for day in np.unique(days)}
