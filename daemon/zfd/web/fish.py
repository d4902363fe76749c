"""Routes for the individuals and their model."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body
from msgspec import structs
from natsort import natsorted

from zfd.core.errors import ZfdError
from zfd.identity.model import (
    CARD_FILE,
    MODEL_FOLDER,
    Card,
    changing,
    read_card,
    roll_back,
    write_card,
)
from zfd.service.naming import renaming
from zfd.service.naming.album import read_album
from zfd.store.recording import Recording
from zfd.web.previews import png_url
from zfd.web.spans import LAST_S
from zfd.web.tanks import NamedTank

router = APIRouter(prefix="/tanks/{tank}", tags=["fish"])

RECENT_NAMES = 20_000
MOST_PHOTOS = 2000
CONFLICT = re.compile(r"conflict: version (\d+) says that version (\d+)'s (.*)\. Look")

Text = Annotated[str, Body(embed=True, max_length=200)]


@dataclass
class Individual:
    """`confidence` is the mean with which recent tracklets got this name.

    `photos` has PNGs as data: URLs, by their day.
    """

    name: str
    confidence: float | None
    retired: bool = False
    photos: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Training:
    """One version of the model. `accuracy` is per picture, on later pictures held back."""

    number: int
    trained_utc: datetime
    pictures: int
    accuracy: float | None


@dataclass
class Conflict:
    """Version `earlier` says that the one in use has fish swapped, in the way of `claim`."""

    earlier: int
    current: int
    claim: str


@dataclass
class Shoal:
    """The fish, and the model's kept versions, of which the last is in use."""

    fish: list[Individual]
    versions: list[Training]
    last_training: str | None
    conflict: Conflict | None


@router.get("/fish")
def fish(tank: NamedTank) -> Shoal:
    """Each individual's photos and confidence, and the model's history."""
    recording = tank.recording()
    with recording.snapshot() as connection:
        confidences = dict(
            connection.execute(
                "SELECT fish, round(avg(confidence), 3) FROM all_names WHERE fish NOT NULL AND id >"
                " (SELECT seq FROM main.sqlite_sequence WHERE name = 'names') - ? GROUP BY fish",
                (RECENT_NAMES,),
            )
        )
    model, said = recording.folder / MODEL_FOLDER, _last_training(recording)
    if not (model / CARD_FILE).exists():
        return Shoal(
            [Individual(n, confidences[n]) for n in natsorted(confidences)], [], said, None
        )
    card = read_card(model)
    album = read_album(model, card.version.number)
    daily = max(MOST_PHOTOS // (len(card.fish) * max(len(album), 1)), 1)
    individuals = [
        Individual(
            each.name, confidences.get(each.name), each.retired,
            {
                day: [png_url(picture) for picture in own[:daily]]
                for day, kept in album.items()
                if len(own := kept.pictures[kept.fish == each.number])
            },
        )
        for each in card.fish
    ]  # fmt: skip
    versions = [Training(v.number, v.trained_utc, v.pictures, v.accuracy) for v in card.versions]
    return Shoal(individuals, versions, said, _conflict(card, said))


@router.post("/fish/rename", status_code=204)
def rename(tank: NamedTank, name: Text, new_name: Text) -> None:
    """Rename a fish in the model, and in all that is stored."""
    renaming.rename(tank.recording().folder, name, new_name.strip())


@router.post("/model/rollback", status_code=204)
def rollback(tank: NamedTank, version: Annotated[int, Body(embed=True)]) -> None:
    """Drop `version`, which must be the one in use, for the one before it."""
    model = _model(tank.recording())
    if (in_use := read_card(model).version.number) != version:
        raise ZfdError(f"version {in_use} is in use by now, and not version {version}")
    roll_back(model)


@router.post("/model/settle", status_code=204)
def settle(
    tank: NamedTank, right: Annotated[Literal["earlier", "current"], Body(embed=True)]
) -> None:
    """Settle a conflict: go back to the earlier version, or stop consulting earlier ones."""
    recording = tank.recording()
    model = _model(recording)
    with changing(model):
        card = read_card(model)
        if _conflict(card, _last_training(recording)) is None:
            raise ZfdError("there is no conflict to settle")
        kept = card.versions[:-1] if right == "earlier" else card.versions[-1:]
        write_card(model, structs.replace(card, versions=kept))


def _model(recording: Recording) -> Path:
    if not (recording.folder / MODEL_FOLDER / CARD_FILE).exists():
        raise ZfdError("this recording has no model of its own")
    return recording.folder / MODEL_FOLDER


def _last_training(recording: Recording) -> str | None:
    events = recording.latest_events(0, LAST_S, 1, kinds=("training",))
    return events[0].cause if events else None


def _conflict(card: Card, said: str | None) -> Conflict | None:
    """A conflict is open for as long as its two versions are the latest."""
    match = CONFLICT.search(said or "")
    if match and [v.number for v in card.versions[-2:]] == [int(match[1]), int(match[2])]:
        return Conflict(int(match[1]), int(match[2]), match[3])
    return None
