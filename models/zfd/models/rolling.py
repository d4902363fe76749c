"""One step of the rolling window, for photos and video crops alike."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec import structs

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.identity.assignment import tracklet_evidence
from zfd.identity.gallery import Gallery, Window, read_gallery
from zfd.identity.matching import CONFLICT, match_optimally
from zfd.identity.model import Card
from zfd.identity.running import Model
from zfd.models.learning import LAST_SHARE, MAIN_SHARE, Learner

WITNESSES = 2
WITNESS_PICTURES = 60
NEW_HELD_BACK_SHARE = 0.3
WIDENINGS = 1, 3, 100
"""A window that does not make the model as good as the last is widened by these factors."""

Tell = Callable[[str], None]


def group_evidence(
    model: Model | Learner, pictures: Array, groups: list[Array], fish: list[int]
) -> Array:
    """Return (groups, fish) log likelihoods; each group is an array of indices of pictures."""
    sums = np.array([model.judge(pictures[group], fish).sum(axis=0) for group in groups])
    return tracklet_evidence(sums, np.array([len(group) for group in groups]))[:, :-1]


def trusted_model(folder: Path, model: Model, new: Gallery, tell: Tell) -> Model:
    """Ask the versions before the current one who the newly matched fish are.

    One wrong match teaches a model a swap, and it would then repeat the swap for ever. Earlier
    versions never saw that match. If two agree against the current one, the younger takes its
    place; if only one does, the user must decide.
    """
    fish = [number for number in model.known_fish() if number in new.fish]
    some = new.thinned(WITNESS_PICTURES)
    groups = [np.flatnonzero(some.fish == number) for number in fish]
    objections = []
    for age in range(1, min(len(model.card.versions), WITNESSES + 1)):
        witness = Model(folder, age=age)
        found = match_optimally(group_evidence(witness, some.pictures, groups, fish))
        known = np.isin(fish, witness.version.outputs)
        swapped = (found != CONFLICT) & (found != np.arange(len(fish))) & known & known[found]
        if not swapped.any():
            break
        objections.append((witness, {fish[i]: fish[found[i]] for i in np.flatnonzero(swapped)}))
    if not objections:
        return model
    witness, swaps = objections[0]
    names = model.card.names()
    said = ", ".join(f"{names[ours]} is {names[theirs]}" for ours, theirs in swaps.items())
    if [found for _, found in objections] != [swaps] * WITNESSES:
        raise ZfdError(
            f"conflict: version {witness.version.number} says that version"
            f" {model.version.number}'s {said}. Look at the fish, then run `zfd model rollback` if"
            " the earlier one is right, or retrain with --trust"
        )
    tell(f"Version {model.version.number} had learnt a swap ({said}), and is dropped.")
    witness.card = structs.replace(witness.card, versions=witness.card.versions[:-1])
    return witness


def roll(
    folder: Path, model: Model, learner: Learner, new: Gallery, window: Window, tell: Tell
) -> Card:
    """Train on the window with `new` in it, and switch to the result if it is no worse."""
    old = read_gallery(folder, model.version.number)
    old = old.take(np.isin(old.fish, list(learner.card.names())))
    # The day's pictures count as one time here, so that every day of them is learnt from.
    latest = new._replace(days=np.zeros(len(new.days))).latest(NEW_HELD_BACK_SHARE)
    held_back, fish = new.take(latest), np.unique(np.append(old.fish, new.fish)).tolist()
    if not latest.any():
        raise ZfdError("give at least two pictures a fish, so that the new model can be tested")
    before = _accuracy(model.judge(held_back.pictures, fish), held_back, fish)
    share = MAIN_SHARE
    for factor in WIDENINGS:
        sizes = Window(window.anchors * factor, window.newest * factor)
        learner.fit(old.rolled(new.take(~latest), sizes), share)
        measure, share = learner.measure(held_back), LAST_SHARE
        lost = _lost_names(learner, old, fish) or _swapped_names(learner, held_back)
        if (measure.accuracy or 0) >= before and not lost:
            gallery = old.rolled(new, sizes)
            learner.fit(gallery, LAST_SHARE)
            card = learner.store(folder, gallery, measure)
            tell(
                f"Version {card.version.number} is in use, trained on {len(gallery.fish)} pictures."
                f" On {measure.held_back} held-back new ones it names {measure.accuracy:.1%}"
                f" rightly, where version {model.version.number} named {before:.1%}."
            )
            return card
    reason = (
        f"mistook {lost}" if lost else f"named {measure.accuracy:.1%} rightly, not {before:.1%}"
    )
    tell(f"Version {model.version.number} stays in use: the new model {reason}.")
    return model.card


def _accuracy(evidence: Array, gallery: Gallery, fish: list[int]) -> float:
    named = np.array(fish)[evidence[:, :-1].argmax(axis=1)]
    return round(float(np.mean(named == gallery.fish)), 4)


def _lost_names(learner: Learner, old: Gallery, fish: list[int]) -> str:
    """Name the fish whose earlier pictures the new model would give to another."""
    some = old.thinned(WITNESS_PICTURES)
    evidence = learner.judge(some.pictures, fish)[:, :-1]
    numbers = [int(some.fish[own[0]]) for own in some.by_fish()]
    found = [fish[evidence[own].sum(axis=0).argmax()] for own in some.by_fish()]
    names = learner.card.names()
    return ", ".join(names[n] for n, named in zip(numbers, found, strict=True) if n != named)


def _swapped_names(learner: Learner, held_back: Gallery) -> str:
    """Name the fish whose new pictures the new model takes for each other, as if mismatched."""
    fish, groups = np.unique(held_back.fish).tolist(), held_back.by_fish()
    found = match_optimally(group_evidence(learner, held_back.pictures, groups, fish))
    swapped = np.flatnonzero((found != CONFLICT) & (found != np.arange(len(fish))))
    return ", ".join(learner.card.names()[fish[index]] for index in swapped)
