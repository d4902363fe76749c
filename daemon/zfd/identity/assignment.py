"""Giving tracklets their fish, so that no two that are seen together share one.

Evidence has a column for each known fish and a last one for a stranger. It is passed along each
track, as far as motion can be trusted. The surest tracklets then take their fish, which bars it
from all that overlap them, and this repeats until those that are left are unsure.
"""

import numpy as np

from zfd.core.arrays import Array, Records
from zfd.core.kernel import kernel

UNNAMED = -1
MIN_CONFIDENCE = 0.75
CERTAIN_ODDS = 200.0
"""Tracklets this sure are settled in one round, which spares a round for each."""
MOST_CROPS, HALF_CROPS = 8.0, 12.0
"""Successive crops repeat each other: any number count as MOST_CROPS, and HALF_CROPS as half
that."""
RIVALS = 2.0
"""A track that loses its fish most likely takes one of about this many neighbours'."""
STRANGER_ODDS = 0.01
"""Against a known fish, when there are no more tracks than known fish."""


def tracklet_evidence(sums: Array, counts: Array) -> Array:
    """Return log likelihoods from each tracklet's sum of scores and number of crops."""
    return sums * (MOST_CROPS / (counts[:, None] + HALF_CROPS))


def staying_evidence(stay: float) -> float:
    """Return the log odds that a tracklet has the known fish of the one before it on its track."""
    return float(np.log(RIVALS * stay / (1 - stay)))


def assign_fish(tracklets: Records, evidence: Array, tracks: int) -> tuple[Array, Array]:
    """Return each TRACKLET's column or UNNAMED, and the confidence in it.

    `evidence` is −∞ for a fish that a tracklet cannot be. `tracks` is the number in the tank.
    """
    order = np.lexsort((tracklets["first_frame"], tracklets["track"]))
    likelihoods = np.exp((evidence - evidence.max(axis=1, keepdims=True)).clip(-60))
    likelihoods[np.isinf(evidence)] = 0
    strangers = max(tracks - (evidence.shape[1] - 1), STRANGER_ODDS)
    columns, confidences = np.empty(len(order), np.int64), np.empty(len(order))
    columns[order], confidences[order] = _assign(tracklets[order], likelihoods[order], strangers)
    return columns, confidences


@kernel
def _carry(belief: Array, stay: float, strangers: float, carried: Array) -> None:
    """Set what a belief about one tracklet says of its neighbour on the track."""
    total, switch = belief.sum(), (1 - stay) / RIVALS
    for column in range(len(belief)):
        share = belief[column] / total
        carried[column] = stay * share + switch * (1 - share) * min(strangers, 1.0) ** (
            column == len(belief) - 1
        )


@kernel
def _pass_along_tracks(tracklets: Records, likelihoods: Array, strangers: float) -> Array:
    count, columns = likelihoods.shape
    beliefs, carried = np.empty((count, columns)), np.empty(columns)
    for index in range(count):
        if index and tracklets[index - 1].track == tracklets[index].track:
            _carry(beliefs[index - 1], tracklets[index].stay, strangers, carried)
        else:
            carried[:], carried[-1] = 1.0, strangers
        beliefs[index] = carried * likelihoods[index] + 1e-300
    carried[:] = 1.0
    for index in range(count - 1, -1, -1):
        beliefs[index] *= carried
        if index and tracklets[index - 1].track == tracklets[index].track:
            _carry(carried * likelihoods[index] + 1e-300, tracklets[index].stay, 1.0, carried)
        else:
            carried[:] = 1.0
    return beliefs


@kernel
def _overlap(tracklets: Records, first: int | np.integer, second: int) -> bool:
    one, other = tracklets[first], tracklets[second]
    return (
        first != second
        and one.first_frame <= other.last_frame
        and other.first_frame <= one.last_frame
    )


@kernel
def _best_claims(tracklets: Records, beliefs: Array, open_: Array) -> tuple[Array, Array]:
    """Return each open tracklet's likeliest column, and its odds against rivals for that fish."""
    count, stranger = len(beliefs), beliefs.shape[1] - 1
    best, own = np.zeros(count, np.int64), np.zeros(count)
    for index in np.flatnonzero(open_):
        best[index], rest = beliefs[index].argmax(), 1e-300
        for column in range(stranger + 1):
            rest += beliefs[index, column] * (column != best[index])
        own[index] = min(beliefs[index, best[index]] / rest, 1e60)
    odds = own.copy()
    for index in np.flatnonzero(open_ & (best != stranger)):
        for other in range(count):
            if best[other] == best[index] and _overlap(tracklets, index, other):
                odds[index] = min(odds[index], own[index] / (1 + own[other]))
    return best, odds


@kernel
def _assign(tracklets: Records, likelihoods: Array, strangers: float) -> tuple[Array, Array]:
    count, stranger = len(tracklets), likelihoods.shape[1] - 1
    columns, confidences = np.full(count, UNNAMED), np.zeros(count)
    open_ = np.ones(count, np.bool_)
    while open_.any():
        beliefs = _pass_along_tracks(tracklets, likelihoods, strangers)
        best, odds = _best_claims(tracklets, beliefs, open_)
        enough = min(max(odds.max() / 2, MIN_CONFIDENCE / (1 - MIN_CONFIDENCE)), CERTAIN_ODDS)
        if odds.max() < enough:
            break
        for index in np.flatnonzero(odds >= enough):
            open_[index], confidences[index] = False, odds[index] / (1 + odds[index])
            if best[index] != stranger:
                columns[index] = best[index]
                for other in range(count):
                    if _overlap(tracklets, index, other):
                        likelihoods[other, best[index]] = 0.0
    return columns, confidences
