"""Where a treated group lies on the way from the sick group (0) to the healthy one (1)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from zfd.core.arrays import Array
from zfd.statistics.inference import TAILS

OVERALL = "overall"
COLUMNS = ["group", "endpoint", "recovery", "recovery_low", "recovery_high", "nearer"]
COLUMNS += ["from_healthy_sd", "from_sick_sd"]
NO_GAP = np.nan, np.nan, np.nan, "healthy and sick do not clearly differ"
LEAST_UNITS = 3
"""The jackknife leaves one unit out, and the rest must still give a variance."""


class Moments(NamedTuple):
    """A group's mean, and that mean's variance, for each endpoint."""

    mean: Array
    error: Array


def nearness(units: pd.DataFrame, groups: list[str], healthy: str, sick: str) -> pd.DataFrame:
    """Return rows for each other group: over all endpoints, then for each."""
    rows: list[list[object]] = []
    for treated in (group for group in groups if group not in (healthy, sick)):
        three = [units.loc[group] for group in (healthy, sick, treated)]
        n = pd.DataFrame([group.count() for group in three])
        squares = pd.DataFrame([group.var() for group in three]) * (n - 1)
        sd = np.sqrt(squares.sum() / (n - 1).sum())
        usable = (n.min() >= 2) & (sd > 1e-12 * units.abs().max())
        scaled = [(group / sd).loc[:, usable] for group in three]
        if (enough := n.min()[usable] >= LEAST_UNITS).any():
            rows.append(
                [treated, OVERALL, *_overall([g.loc[:, enough].to_numpy() for g in scaled])]
            )
        for endpoint in usable.index[usable]:
            rows.append(
                [treated, endpoint, *_one([g[endpoint].dropna().to_numpy() for g in scaled])]
            )
    return pd.DataFrame(rows, columns=COLUMNS)


def _one(three: list[Array]) -> list[object]:
    healthy, sick, treated = moments = [_moments(values) for values in three]
    gain, gap = treated.mean - sick.mean, healthy.mean - sick.mean
    parts = [
        moment.error * np.outer(weights, weights)
        for moment, weights in zip(moments, ([0, 1], [1, 1], [1, 0]), strict=True)
    ]
    distances = abs(treated.mean - healthy.mean), abs(gain)
    shares = np.array([[gap, -gain] @ part @ [gap, -gain] for part in parts])
    freedoms = np.array([len(values) - 1 for values in three])
    df = shares.sum() ** 2 / (shares**2 / freedoms).sum() if shares.any() else freedoms.min()
    return [*_ratio(np.array([gain, gap]), np.sum(parts, axis=0), df), *distances]


def _overall(three: list[Array]) -> list[object]:
    """Project the treated group onto the line from sick to healthy."""
    moments = [_moments(values) for values in three]
    parts = []
    for at, values in enumerate(three):
        others = [_products(*[*moments[:at], rest, *moments[at + 1 :]]) for rest in _rests(values)]
        parts.append(np.cov(np.transpose(others), bias=True) * (len(values) - 1))
    distances = (np.sqrt(max(_square(moments[2], other), 0)) for other in moments[:2])
    product, square = _products(*moments)
    if square <= 0:
        return [*NO_GAP, *distances]
    # Fieller's interval wants two lengths, which vary about normally; squares do not.
    gap = np.sqrt(square)
    slopes = np.array([[1, -product / square / 2], [0, 1 / 2]]) / gap
    covariance = slopes @ np.sum(parts, axis=0) @ slopes.T
    # The endpoints' scales are estimates too; Satterthwaite's freedom would overlook that.
    df = min(map(len, three)) - 1
    return [*_ratio(np.array([product / gap, gap]), covariance, df), *distances]


def _products(healthy: Moments, sick: Moments, treated: Moments) -> Array:
    """Return gain times gap, and gap squared, less what sampling noise adds to each."""
    gain = np.mean((treated.mean - sick.mean) * (healthy.mean - sick.mean) - sick.error)
    return np.array([gain, _square(healthy, sick)])


def _square(a: Moments, b: Moments) -> float:
    return float(np.mean((a.mean - b.mean) ** 2 - a.error - b.error))


def _ratio(pair: Array, covariance: Array, df: float) -> list[object]:
    """Return the ratio of a pair of estimates, its interval by Fieller, and its nearer end."""
    gain, gap = pair
    (c, b), (_, a) = np.outer(pair, pair) - special.stdtrit(df, TAILS[0]) ** 2 * covariance
    if a <= 0:  # the gap may be nothing, so any ratio is possible
        return list(NO_GAP)
    low, high = (b + np.array([-1, 1]) * np.sqrt(max(b * b - a * c, 0))) / a
    return [gain / gap, low, high, "healthy" if low > 0.5 else "sick" if high < 0.5 else "unsure"]


def _moments(values: Array) -> Moments:
    count = np.isfinite(values).sum(axis=0)
    return Moments(np.nanmean(values, axis=0), np.nanvar(values, axis=0, ddof=1) / count)


def _rests(values: Array) -> Iterator[Moments]:
    """Yield the moments without each row in turn."""
    present = np.isfinite(values)
    mean, count = np.nanmean(values, axis=0), present.sum(axis=0) - present
    offsets = np.nan_to_num(values - mean)
    shifts = -offsets / count
    squares = (offsets**2).sum(axis=0) - offsets**2 - count * shifts**2
    yield from map(Moments, mean + shifts, squares / (count - 1) / count)
