"""The studentized range, for whole arrays.

SciPy integrates afresh for each value, about 70 ms a quantile, and a plate of 12 groups needs
thousands. Here the range of k normal values is tabulated once, and averaged over the scale.
"""

from functools import cache

import numpy as np
from scipy import special
from scipy.interpolate import CubicSpline
from scipy.optimize.elementwise import find_root

from zfd.core.arrays import Array

WIDEST = 30.0
"""Beyond this many standard deviations the chance of a range is below 1e-90."""


def range_tail(q: Array, groups: int, df: Array) -> Array:
    """Return the chance that the studentized range of `groups` means exceeds q."""
    q, df = (part[..., None] for part in np.broadcast_arrays(q, df))
    # The integrand peaks near this log of the scale, and sinh spreads the nodes over its tails.
    steps = np.linspace(-4, 3, 141)
    log_scale = np.sinh(steps) / np.sqrt(df) - np.log1p(q**2 / (2 * df)) / 2
    half = df / 2
    density = half * (np.log(half) + 2 * log_scale - np.exp(2 * log_scale)) - special.gammaln(half)
    tail = _log_tail(groups)(np.minimum(q * np.exp(log_scale), WIDEST))
    weights = 2 * np.cosh(steps) * (steps[1] - steps[0]) / np.sqrt(df)
    return np.minimum((np.exp(density + tail) * weights).sum(axis=-1), 1)


def range_quantile(tail: float, groups: int, df: Array) -> Array:
    """Return the q that is exceeded with the chance `tail`."""
    # It lies between the t quantiles for one pair and, by Bonferroni, for all pairs.
    low, high = (-np.sqrt(2) * special.stdtrit(df, tail / n) for n in (2, groups * (groups - 1)))
    return find_root(
        lambda q, df: range_tail(q, groups, df) - tail,
        (0.99 * low, 1.01 * high),
        args=(df,),
        tolerances={"xrtol": 1e-9},
    ).x


@cache
def _log_tail(groups: int) -> CubicSpline:
    width = np.linspace(0, WIDEST, 601)
    top, step = np.linspace(-9, 24, 331, retstep=True)
    # With the largest value at `top`, some other value lies more than `width` below it.
    within = np.minimum(special.ndtr(top - width[:, None]) / special.ndtr(top), 1 - 1e-16)
    beyond = -np.expm1((groups - 1) * np.log1p(-within))
    largest = groups * np.exp(-(top**2) / 2) * special.ndtr(top) ** (groups - 1)
    return CubicSpline(width, np.log(beyond @ largest * step / np.sqrt(2 * np.pi)))
