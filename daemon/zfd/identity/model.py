"""A model's folder. model.json names the version in use; each version has its network and data."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from zfd.core.errors import ZfdError
from zfd.core.extras import install_command
from zfd.core.files import read_versioned, write_json
from zfd.core.words import Name, checked_name
from zfd.layouts.model import MAX_FISH

FORMAT_VERSION = 1
CARD_FILE = "model.json"
MODEL_FOLDER = "model"
KEPT_VERSIONS = 4
"""The one in use and three to go back to."""
TRAINING_PACKAGES = "tensorflow", "keras", "tf2onnx", "onnx", "huggingface_hub", "safetensors"

Backbone = Literal["cnn", "resnet18", "inception-v3", "vit-b32"]
Side = Annotated[int, Meta(ge=16, le=1024)]


class Preparation(Struct, frozen=True):
    """How a picture becomes the network's input: as a tracked fish's `crop`, or as a `photo`."""

    kind: Literal["crop", "photo"]
    size_px: tuple[Side, Side]


class Fish(Struct, frozen=True):
    """An individual. Its number never changes, and its name can."""

    number: Annotated[int, Meta(ge=0, le=10**6)]
    name: Name
    retired: bool = False


class Version(Struct, frozen=True, kw_only=True):
    """One training. `outputs` has the number of the fish that each of the network's scores is for.

    `accuracy` is per picture, on `held_back` pictures from later than those it was measured with.
    """

    number: Annotated[int, Meta(ge=1, le=10**6)]
    trained_utc: datetime
    outputs: tuple[int, ...]
    pictures: int
    days: tuple[str, ...]
    accuracy: float | None
    held_back: int


class Card(Struct, frozen=True, kw_only=True):
    """The content of model.json. The last version is the one in use."""

    format_version: int = FORMAT_VERSION
    backbone: Backbone
    fine_tuned: bool
    preparation: Preparation
    augmentation: Literal["light", "paper", "none", "crop"]
    fish: Annotated[tuple[Fish, ...], Meta(max_length=10 * MAX_FISH)]
    versions: tuple[Version, ...] = ()
    last_number: int = 0

    @property
    def version(self) -> Version:
        """The version in use."""
        return self.versions[-1]

    def names(self) -> dict[int, str]:
        """Return the name of each fish that is not retired, by its number."""
        return {fish.number: fish.name for fish in self.fish if not fish.retired}

    def with_new_fish(self, name: str) -> "Card":
        """Return the card with one more fish, which no version knows yet."""
        name = checked_name(name)
        if any(fish.name == name for fish in self.fish):
            raise ZfdError(f"the model already has a fish named {name}")
        number = max(fish.number for fish in self.fish) + 1
        return structs.replace(self, fish=(*self.fish, Fish(number, name)))

    def require_photos(self, folder: Path) -> None:
        """Refuse a model of video crops, which would name photos confidently and wrongly."""
        if self.preparation.kind != "photo":
            raise ZfdError(
                f"{folder} was learnt from footage and cannot read photos; see `zfd train`"
            )


def require_training() -> None:
    """Refuse at once, and not after long work, if the packages that train are missing."""
    for package in TRAINING_PACKAGES:
        if find_spec(package) is None:
            raise ZfdError(f"training needs {package}; run: {install_command('train')}")


def model_folder(folder: Path) -> Path:
    """Return the model of a recording that has one, or else the folder itself."""
    return folder / MODEL_FOLDER if (folder / MODEL_FOLDER).is_dir() else folder


def crop_kind(folder: Path) -> str:
    """Say how fish are cut out for the model in a folder, or for one that has yet to be learnt."""
    try:
        return read_card(folder).preparation.kind
    except ZfdError:
        return "crop"


def copy_model(source: Path, out: Path) -> None:
    """Copy the versions that a model's card names."""
    with changing(source):
        card = read_card(source)
        out.mkdir()
        for version in card.versions:
            for file in (network_file, data_file):
                shutil.copyfile(file(source, version.number), file(out, version.number))
        write_card(out, card)


def network_file(folder: Path, version: int) -> Path:
    """Return a version's ONNX file."""
    return folder / f"model-{version}.onnx"


def data_file(folder: Path, version: int) -> Path:
    """Return the file of the pictures that a version was trained on."""
    return folder / f"data-{version}.npz"


def read_card(folder: Path) -> Card:
    """Read a model's description, or say why this is no model that can be used."""
    card = read_versioned(folder / CARD_FILE, "model", FORMAT_VERSION, Card)
    if not card.versions:
        raise ZfdError(f"{folder / CARD_FILE} is damaged: it names no version")
    return card


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Keep others from changing the card between a read and a write of it."""
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def write_card(folder: Path, card: Card) -> None:
    """Switch to a card in one step, and then remove the versions that it has outgrown."""
    kept = card.versions[-KEPT_VERSIONS:]
    write_json(folder / CARD_FILE, structs.replace(card, versions=kept))
    for version in card.versions[:-KEPT_VERSIONS]:
        network_file(folder, version.number).unlink(missing_ok=True)
        data_file(folder, version.number).unlink(missing_ok=True)


def roll_back(folder: Path) -> Card:
    """Go back to the version before the one in use, whose files stay in the folder."""
    with changing(folder):
        card = read_card(folder)
        if len(card.versions) < 2:
            raise ZfdError(f"{folder} has no earlier version to go back to")
        card = structs.replace(card, versions=card.versions[:-1])
        write_card(folder, card)
    return card


def rename_fish(folder: Path, name: str, new_name: str) -> None:
    """Give a fish another name, in every version."""
    with changing(folder):
        card, new_name = read_card(folder), checked_name(new_name)
        if any(fish.name == new_name for fish in card.fish):
            raise ZfdError(f"{folder} already has a fish named {new_name}")
        write_card(folder, _with_fish(folder, card, name, name=new_name))


def retire_fish(folder: Path, name: str, retired: bool = True) -> None:
    """Stop giving a name, or start again."""
    with changing(folder):
        write_card(folder, _with_fish(folder, read_card(folder), name, retired=retired))


def expect_fish(folder: Path, name: str) -> None:
    """Name the stranger that the next training on footage will find."""
    with changing(folder):
        card = read_card(folder)
        if waiting := [name for n, name in card.names().items() if n not in card.version.outputs]:
            raise ZfdError(f"{waiting[0]} has not been learnt yet; add one fish at a time")
        write_card(folder, card.with_new_fish(name))


def _with_fish(folder: Path, card: Card, called: str, **changes: object) -> Card:
    names, called = [fish.name for fish in card.fish], checked_name(called)
    if called not in names:
        raise ZfdError(f"{folder} has no fish named {called}; it has {', '.join(names)}")
    fish = (structs.replace(f, **changes) if f.name == called else f for f in card.fish)
    return structs.replace(card, fish=tuple(fish))
