"""Learning fish from footage with no labels.

A tracklet is one fish, and tracklets that overlap in time are different fish. So the tracklets of
one good moment give a first few labels, a model trained on those names more, and so on.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from zfd.core.arrays import Array, Records
from zfd.core.errors import ZfdError
from zfd.identity.assignment import UNNAMED, assign_fish, tracklet_evidence
from zfd.identity.crops import CROP
from zfd.identity.gallery import HELD_BACK_SHARE, WINDOWS, Gallery, Window
from zfd.identity.glimpses import Glimpses, episode_files, read_episode
from zfd.identity.model import CARD_FILE, Card, Fish, require_training
from zfd.identity.running import Model
from zfd.identity.sampling import STAY_ALONE
from zfd.models.learning import LAST_SHARE, Learner, Measure
from zfd.models.rolling import Tell, roll, trusted_model

SURE = 0.95
"""Only a tracklet named with this confidence is learnt from."""
SEED_EVIDENCE = 100.0
ROUNDS = 0.15, 0.25, 0.45
MIN_CROPS = 8
MIN_SKILL = 0.35
"""Of the way from chance to no errors, on single crops; a tracklet of them is then sure."""
MOST_CROPS = 1000

Episodes = list[tuple[np.datetime64, Glimpses]]


def learn_footage(
    folder: Path, tell: Tell, window: Window | None = None, trust: bool = False, effort: float = 1.0
) -> Card:
    """Enrol the fish of the footage that waits in a model's folder, or roll its window."""
    require_training()
    paths = episode_files(folder)
    if not paths:
        raise ZfdError(f"{folder} has no new footage to learn from")
    episodes: Episodes = [
        (np.datetime64(path.name[:10], "D"), read_episode(path)) for path in paths
    ]
    if not (folder / CARD_FILE).exists():
        card = _enrol(folder, episodes[-1:], effort, tell)
    else:
        model = Model(folder)
        fish = list(model.card.names())
        new = _labelled(episodes, model.judge, fish)
        if not trust and (trusted := trusted_model(folder, model, new, tell)) is not model:
            model, new = trusted, _labelled(episodes, trusted.judge, fish)
        learner = Learner(model.card, folder, effort=effort)
        window = window or WINDOWS[model.card.preparation.kind]
        card = roll(folder, model, learner, new.thinned(MOST_CROPS), window, tell)
        if card.version == model.version:
            return card
    for path in paths:
        path.unlink(missing_ok=True)
    return card


def _enrol(folder: Path, episodes: Episodes, effort: float, tell: Tell) -> Card:
    day, glimpses = episodes[0]
    split = round((1 - HELD_BACK_SHARE) * len(glimpses.owners))
    early, late = (
        glimpses._replace(owners=glimpses.owners[part], crops=glimpses.crops[part])
        for part in (np.s_[:split], np.s_[split:])
    )
    seeds = _seed_tracklets(early)
    if not len(seeds):
        raise ZfdError("no fish was seen clear of the others for long enough to be learnt")
    fish = list(range(len(seeds)))
    card = Card(
        backbone="cnn", fine_tuned=True, preparation=CROP, augmentation="crop",
        fish=tuple(Fish(number, f"fish-{number + 1}") for number in fish),
    )  # fmt: skip
    pins = np.zeros((len(glimpses.tracklets), len(fish) + 1))
    pins[seeds, fish] = SEED_EVIDENCE
    learner, evidence = Learner(card, effort=effort), pins
    for share in ROUNDS:
        learner.fit(_sure_crops(day, early, evidence, fish, seeds).thinned(MOST_CROPS), share)
        evidence = pins + _evidence(glimpses, learner.judge(glimpses.crops, fish))
    measure = learner.measure(_sure_crops(day, late, evidence, fish, seeds))
    _require_skill(measure, len(fish), glimpses.tracklets)
    gallery = _sure_crops(day, glimpses, evidence, fish, seeds).thinned(MOST_CROPS)
    learner.fit(gallery, LAST_SHARE)
    card = learner.store(folder, gallery, measure)
    tested = f"; {measure.accuracy or 0:.0%} of later ones are recognised" * bool(measure.held_back)
    tell(f"Learnt {len(fish)} fish from {len(gallery.fish)} crops, on {learner.place}{tested}.")
    return card


def _require_skill(measure: Measure, fish: int, tracklets: Records) -> None:
    """Refuse a model that has only learnt its own crops by heart, unless walls tell fish apart."""
    accuracy, chance = measure.accuracy or 0.0, 1 / fish
    if accuracy < chance + MIN_SKILL * (1 - chance) and (tracklets["stay"] < STAY_ALONE).any():
        raise ZfdError(
            f"the fish cannot be told apart: {accuracy:.0%} of later crops are recognised, where"
            f" chance is {chance:.0%}; film them larger, sharper or for longer"
        )


def _crop_counts(glimpses: Glimpses) -> Array:
    owners = np.searchsorted(glimpses.tracklets["tracklet"], glimpses.owners)
    return np.bincount(owners, minlength=len(glimpses.tracklets))


def _seed_tracklets(glimpses: Glimpses) -> Array:
    """Return the tracklets, by track, of the moment at which most fish are well seen."""
    tracklets: Records = glimpses.tracklets
    counts = _crop_counts(glimpses)
    worth = np.log1p(np.minimum(counts, 150)) + 10 * (counts > 0)
    firsts, lasts = tracklets["first_frame"], tracklets["last_frame"]
    totals = [worth[(firsts <= frame) & (frame <= lasts)].sum() for frame in firsts]
    frame = firsts[np.argmax(totals)] if totals else 0
    seeds = []
    for track in np.unique(tracklets["track"]):
        own = np.flatnonzero((tracklets["track"] == track) & (counts > 0))
        if counts[own].sum() >= MIN_CROPS:
            # A track that is hidden at that moment is seeded by its nearest tracklet.
            seeds.append(own[np.maximum(firsts[own] - frame, frame - lasts[own]).argmin()])
    return np.array(seeds, int)


def _evidence(glimpses: Glimpses, crop_evidence: Array) -> Array:
    sums = np.zeros((len(glimpses.tracklets), crop_evidence.shape[1]))
    np.add.at(sums, np.searchsorted(glimpses.tracklets["tracklet"], glimpses.owners), crop_evidence)
    return tracklet_evidence(sums, _crop_counts(glimpses))


def _sure_crops(
    day: np.datetime64,
    glimpses: Glimpses,
    evidence: Array,
    fish: list[int],
    seeds: Array | None = None,
) -> Gallery:
    tracks = len(np.unique(glimpses.tracklets["track"]))
    columns, confidences = assign_fish(glimpses.tracklets, evidence, tracks)
    columns = np.where(confidences >= SURE, columns, UNNAMED)
    if seeds is not None:
        columns[seeds] = fish
    columns = columns[np.searchsorted(glimpses.tracklets["tracklet"], glimpses.owners)]
    sure = columns != UNNAMED
    return Gallery(glimpses.crops[sure], np.array(fish)[columns[sure]], np.full(sure.sum(), day))


def _labelled(
    episodes: Episodes, judge: Callable[[Array, list[int]], Array], fish: list[int]
) -> Gallery:
    galleries = [
        _sure_crops(day, glimpses, _evidence(glimpses, judge(glimpses.crops, fish)), fish)
        for day, glimpses in episodes
    ]
    gallery = Gallery(*map(np.concatenate, zip(*galleries, strict=True)))
    if len(gallery.fish) < 0.2 * sum(len(glimpses.crops) for _, glimpses in episodes):
        raise ZfdError(
            "conflict: too few fish in the new footage are recognised to learn from it;"
            " if they are other fish, start a new model"
        )
    return gallery
