"""The protocol of Puchalla, Serianni and Deng (2025) for choosing a window, on dated photos."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.identity.gallery import Gallery
from zfd.identity.matching import (
    CONFLICT,
    MAX_WINDOW,
    match_by_majority,
    matching_chance,
    window_size,
)
from zfd.models.heads import fit_head
from zfd.models.learning import Learner

SIZES = 1, 2, 3, 4, 6, 8, 10, 15, 20, 30, 50
WINDOWS = 0, 1, 2, 3, 5, 8, 10, 15, 20
TESTED_SHARE = 0.3
"""Each fish's last photos of a day, which are never trained on."""
DRAWS = 3
COPIES = 4


class Findings(NamedTuple):
    """Accuracies are by photo. Curves map a number of photos a fish to an accuracy or a chance."""

    days: list[str]
    same_day: dict[str, dict[int, float]]
    anchors: int
    same_day_reached: bool
    cross_day: Array
    """(training day, tested day)."""
    p_cross_day: float
    conflicts: list[int]
    chances: dict[int, float]
    optimal_chances: dict[int, float]
    simulated_window: int | None
    rolling: dict[str, dict[int, float]]
    window: int | None


class _Trials:
    """Fits heads to any choice of photos. Their features are worked out once."""

    def __init__(self, learner: Learner, gallery: Gallery) -> None:
        self.fish = gallery.fish
        self._copies = learner.copies(gallery.pictures, COPIES)
        self._rng = np.random.default_rng(0)
        self.days = np.unique(gallery.days)
        self.training: list[list[Array]] = []
        self.tested: list[Array] = []
        for day in self.days:
            groups = [own[gallery.days[own] == day] for own in gallery.by_fish()]
            if min(map(len, groups)) < 3:
                raise ZfdError(f"the protocol needs three photos or more of every fish on {day}")
            splits = [round((1 - TESTED_SHARE) * len(own)) for own in groups]
            self.training.append([own[:at] for own, at in zip(groups, splits, strict=True)])
            self.tested.append(
                np.concatenate([own[at:] for own, at in zip(groups, splits, strict=True)])
            )

    def draw(self, day: int, count: int) -> Array:
        return np.concatenate([self._rng.permutation(own)[:count] for own in self.training[day]])

    def fit(self, photos: Array) -> Callable[[Array], Array]:
        head = fit_head(np.concatenate(self._copies[:, photos]), np.tile(self.fish[photos], COPIES))
        return lambda tested: head.run(self._copies[:2, tested].mean(axis=0))[0].argmax(axis=1)

    def accuracies(self, days: list[int], *draws: tuple[int, int]) -> Array:
        """Train on (day, count) draws, test on days, and average over repeats."""
        results = []
        for _ in range(DRAWS):
            name = self.fit(np.concatenate([self.draw(*each) for each in draws]))
            results.append(
                [np.mean(name(self.tested[d]) == self.fish[self.tested[d]]) for d in days]
            )
        return np.mean(results, axis=0)


def run_protocol(learner: Learner, gallery: Gallery, wanted: float) -> Findings:
    """Run the six steps. `wanted` is the accuracy, and the chance of matching, to reach."""
    trials = _Trials(learner, gallery)
    days, fish = list(range(len(trials.days))), len(gallery.by_fish())
    most = min(len(own) for day in trials.training for own in day)
    sizes = sorted({min(size, most) for size in SIZES})
    same_day = [{n: float(trials.accuracies([day], (day, n))[0]) for n in sizes} for day in days]
    anchors = _first_reaching(same_day[0], wanted) or sizes[-1]
    cross_day = np.array([trials.accuracies(days, (day, anchors)) for day in days])

    second = np.concatenate([*trials.training[1], trials.tested[1]])
    votes = np.zeros((fish, fish))
    np.add.at(votes, (trials.fish[second], trials.fit(trials.draw(0, anchors))(second)), 1)
    p_cross_day = float(np.mean(votes.diagonal() / votes.sum(axis=1)))
    matches = match_by_majority(votes)
    conflicts = np.flatnonzero((matches == CONFLICT) | (matches != np.arange(fish))).tolist()

    tried = [*range(1, 11), 15, 20, MAX_WINDOW]
    chances = {n: matching_chance(fish, p_cross_day, n) for n in tried}
    optimal = {n: matching_chance(fish, p_cross_day, n, "optimal") for n in tried}
    simulated = window_size(fish, p_cross_day, wanted)

    windows = sorted({min(size, most) for size in (*WINDOWS, simulated or 0)})
    rolling = {
        way: {
            n: float(
                np.mean([trials.accuracies([d], (order[0], anchors), (d, n)) for d in order[1:]])
            )
            for n in windows
        }
        for way, order in (("forward", days), ("backward", days[::-1]))
    }
    enough = {n: value for n, value in rolling["forward"].items() if simulated and n >= simulated}
    names = trials.days.astype(str).tolist()
    return Findings(
        names, dict(zip(names, same_day, strict=True)), anchors, same_day[0][anchors] >= wanted,
        cross_day, p_cross_day, conflicts, chances, optimal, simulated, rolling,
        _first_reaching(enough, wanted),
    )  # fmt: skip


def _first_reaching(curve: dict[int, float], wanted: float) -> int | None:
    return next((count for count, value in curve.items() if value >= wanted), None)
