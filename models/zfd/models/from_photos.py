"""Training on folders of photos, and the daily step with a new folder."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.words import checked_name
from zfd.identity.gallery import Gallery, Window, read_gallery
from zfd.identity.matching import CONFLICT, Rule, match_by_majority, match_optimally
from zfd.identity.model import Backbone, Card, Fish, Preparation, require_training
from zfd.identity.photos import Photo, grouped_photos, load_photos, photos_under, read_day
from zfd.identity.running import Model
from zfd.layouts.model import MAX_FISH
from zfd.models.augmenting import Strength
from zfd.models.backbones import RECIPES, default_backbone
from zfd.models.learning import Learner, fit_and_measure
from zfd.models.rolling import Tell, group_evidence, roll, trusted_model


class Choices(NamedTuple):
    """What the user may choose about training; None leaves it to zfd."""

    backbone: Backbone | None = None
    fine_tune: bool = False
    weights: Path | None = None
    size_px: tuple[int, int] | None = None
    augmentation: Strength = "light"
    effort: float = 1.0


def labelled_photos(folder: Path, choices: Choices, tell: Tell) -> tuple[Card, Gallery]:
    """Return an untrained card and the gallery of a folder whose subfolders are named fish."""
    require_training()
    photos = grouped_photos(folder)
    names = list(dict.fromkeys(photo.group for photo in photos))
    if not 2 <= len(names) <= MAX_FISH:
        raise ZfdError(
            f"{folder} has photos of {len(names)} fish; a model tells 2 to {MAX_FISH} apart"
        )
    backbone = choices.backbone or default_backbone(len(photos) / len(names))
    card = Card(
        backbone=backbone, fine_tuned=choices.fine_tune or backbone == "cnn",
        preparation=Preparation("photo", choices.size_px or RECIPES[backbone].size_px),
        augmentation=choices.augmentation,
        fish=tuple(Fish(number, checked_name(name)) for number, name in enumerate(names)),
    )  # fmt: skip
    return card, _load(photos, names, card, _day_of(folder), tell)


def train(folder: Path, out: Path, choices: Choices, tell: Tell) -> Card:
    """Make a new model."""
    card, gallery = labelled_photos(folder, choices, tell)
    learner = Learner(card, None, choices.weights, choices.effort)
    how = "Training" if card.fine_tuned else "Fitting a head to"
    tell(
        f"{how} {card.backbone} on {len(gallery.fish)} photos of {len(card.fish)} fish, on"
        f" {learner.place}."
    )
    return learner.store(out, gallery, fit_and_measure(learner, gallery))


class DailyStep(NamedTuple):
    """How a new day is matched and learnt. `matches` are the user's, from group to fish."""

    window: Window
    rule: Rule = "optimal"
    matches: tuple[tuple[str, str], ...] = ()
    trust: bool = False
    weights: Path | None = None
    effort: float = 1.0


def retrain(new_day: Path, folder: Path, step: DailyStep, tell: Tell) -> Card:
    """Match a day's unlabelled groups to the fish, roll the window, and promote the new model."""
    require_training()
    model = photo_model(folder)
    photos = grouped_photos(new_day)
    if len({photo.day for photo in photos}) > 1:
        raise ZfdError(f"{new_day} holds several days; retrain on them one at a time, in order")
    groups = list(dict.fromkeys(photo.group for photo in photos))
    unmatched = _load(photos, groups, model.card, _day_of(new_day), tell)
    new = _matched(unmatched, groups, model, step)
    if not (step.trust or step.matches):
        model = trusted_model(folder, model, new, tell)
        new = _matched(unmatched, groups, model, step)
    for group, own in zip(groups, unmatched.by_fish(), strict=True):
        tell(f"{group} is {model.card.names()[new.fish[own[0]]]} ({len(own)} photos)")
    learner = Learner(model.card, folder, step.weights, step.effort)
    return roll(folder, model, learner, new, step.window, tell)


def add_fish(folder: Path, name: str, place: Path, weights: Path | None, tell: Tell) -> Card:
    """Teach a model one more fish."""
    require_training()
    card = photo_model(folder).card.with_new_fish(name)
    new = _load(
        [Photo(path, name) for path in photos_under(place)], [name], card, _day_of(place), tell
    )
    old = read_gallery(folder, card.version.number)
    gallery = old.take(np.isin(old.fish, list(card.names()))).then(
        new._replace(fish=new.fish + card.fish[-1].number)
    )
    learner = Learner(card, folder, weights)
    return learner.store(folder, gallery, fit_and_measure(learner, gallery))


def photo_model(folder: Path) -> Model:
    """Load a model that was trained on photos."""
    model = Model(folder)
    model.card.require_photos(folder)
    return model


def _day_of(folder: Path) -> date:
    return read_day(folder.resolve().name) or date.today()


def _load(photos: list[Photo], groups: list[str], card: Card, undated: date, tell: Tell) -> Gallery:
    """Return the readable photos, with their group's index as their fish."""
    read, pictures = load_photos([photo.path for photo in photos], card.preparation.size_px, tell)
    indices = np.array([groups.index(photos[index].group) for index in read], np.int64)
    if unread := [group for index, group in enumerate(groups) if index not in indices]:
        raise ZfdError(f"no photo of {', '.join(unread)} can be read")
    days = np.array([photos[index].day or undated for index in read], "datetime64[D]")
    return Gallery(pictures, indices, days)


def _matched(gallery: Gallery, groups: list[str], model: Model, step: DailyStep) -> Gallery:
    names, fish = model.card.names(), model.known_fish()
    if len(groups) > len(fish):
        raise ZfdError(
            f"there are {len(groups)} groups but only {len(fish)} known fish; see `zfd fish add`"
        )
    given = {}
    for group, name in step.matches:
        if group not in groups or name not in [names[number] for number in fish]:
            raise ZfdError(f"--match {group}={name}: no such group or fish")
        given[groups.index(group)] = [names[number] for number in fish].index(name)
    if len(set(given.values())) < len(given):
        raise ZfdError("--match gives one fish to two groups")
    free = [column for column in range(len(fish)) if column not in given.values()]
    rest = [index for index in range(len(groups)) if index not in given]
    columns = np.array([given.get(index, CONFLICT) for index in range(len(groups))])
    if rest:
        members = [np.flatnonzero(gallery.fish == index) for index in rest]
        found = _match(
            model, gallery.pictures, members, [fish[column] for column in free], step.rule
        )
        columns[rest] = np.where(found == CONFLICT, CONFLICT, np.array(free)[found])
    if flagged := [groups[index] for index in np.flatnonzero(columns == CONFLICT)]:
        raise ZfdError(
            f"conflict: {', '.join(flagged)} cannot be told apart; add more photos of them, or say"
            " who they are with --match GROUP=FISH. The model is unchanged"
        )
    return gallery._replace(fish=np.array(fish)[columns][gallery.fish])


def _match(
    model: Model, pictures: Array, groups: list[Array], fish: list[int], rule: Rule
) -> Array:
    if rule == "optimal":
        return match_optimally(group_evidence(model, pictures, groups, fish))
    named = model.judge(pictures, fish)[:, :-1].argmax(axis=1)
    return match_by_majority(np.array([np.bincount(named[g], minlength=len(fish)) for g in groups]))
