"""Matching a new day's groups of pictures to known fish."""

from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from zfd.core.arrays import Array

Rule = Literal["optimal", "majority"]
CONFLICT = -1
SURE_ODDS = 20.0
"""The best matching must be this much likelier than any that gives a group another fish."""
RUNS = 20_000
MAX_WINDOW = 30


def match_by_majority(votes: Array) -> Array:
    """Return each group's fish or CONFLICT, from votes shaped (…, groups, fish).

    This is the rule of Puchalla et al. (2025). A group takes the fish with most votes. A tie, or
    two groups with one fish, is a conflict; a lone conflict takes the one fish that is left.
    """
    tops = votes == votes.max(axis=-1, keepdims=True)
    tops &= tops.sum(axis=-1, keepdims=True) == 1
    tops &= tops.sum(axis=-2, keepdims=True) == 1
    flagged, left = ~tops.any(axis=-1), ~tops.any(axis=-2)
    lone = (flagged.sum(axis=-1) == 1) & (left.sum(axis=-1) == 1)
    leftover = np.where(lone, left.argmax(axis=-1), CONFLICT)
    return np.where(flagged, leftover[..., None], tops.argmax(axis=-1))


def match_optimally(evidence: Array) -> Array:
    """Return each group's fish or CONFLICT, from log likelihoods shaped (groups, fish)."""
    groups, fish = linear_sum_assignment(evidence, maximize=True)
    best, matches = evidence[groups, fish].sum(), np.full(len(evidence), CONFLICT)
    for group, own in zip(groups, fish, strict=True):
        without = evidence.copy()
        without[group, own] = -1e9
        if best - without[linear_sum_assignment(without, maximize=True)].sum() >= np.log(SURE_ODDS):
            matches[group] = own
    return matches


def matching_chance(fish: int, accuracy: float, pictures: int, rule: Rule = "majority") -> float:
    """Simulate how often every group is matched rightly, if each picture errs independently."""
    rng = np.random.default_rng(0)
    chances = np.where(np.eye(fish, dtype=bool), accuracy, (1 - accuracy) / (fish - 1))
    votes = rng.multinomial(pictures, chances, (max(RUNS * 5 // fish**2, 500) * 5, fish))
    if rule == "majority":
        return float((match_by_majority(votes) == np.arange(fish)).all(axis=1).mean())
    jittered = votes[:2000] + rng.random(votes[:2000].shape) / 1000  # a tie is right only by luck
    found = np.array([linear_sum_assignment(each, maximize=True)[1] for each in jittered])
    return float((found == np.arange(fish)).all(axis=1).mean())


def window_size(
    fish: int, accuracy: float, wanted: float = 0.95, rule: Rule = "majority"
) -> int | None:
    """Return the fewest pictures a fish that match all groups with the chance wanted."""
    sizes = range(1, MAX_WINDOW + 1)
    return next((n for n in sizes if matching_chance(fish, accuracy, n, rule) >= wanted), None)
