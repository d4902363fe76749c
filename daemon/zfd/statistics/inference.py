"""Tests and effect sizes for one endpoint, from each group's independent values."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import optimize, special, stats
from statsmodels.stats.multitest import multipletests

from zfd.core.arrays import Array
from zfd.statistics.ranges import range_quantile, range_tail

ALPHA = 0.05
TAILS = np.array([1 - ALPHA / 2, ALPHA / 2])
HUGE_T = 300
"""Past this only the spread is in doubt, and SciPy's noncentral series would take long."""


def varies(values: Array) -> bool:
    """Say whether values differ by more than rounding."""
    return bool(np.ptp(values) > 1e-12 * np.abs(values).max())


def overall_tests(samples: list[Array]) -> dict[str, float]:
    """Test whether any groups differ. A test that needs a spread that is absent is left out."""
    count, between = sum(map(len, samples)), len(samples) - 1
    found: dict[str, float] = {"df": between}
    found["kruskal_h"], found["kruskal_p"] = stats.kruskal(*samples)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        if any(map(varies, samples)):
            within = count - between - 1
            f, p = stats.f_oneway(*samples)
            low, high = _f_interval(f, between, within)
            found |= {
                "anova_f": f,
                "anova_df": within,
                "anova_p": p,
                "eta2": f * between / (f * between + within),
                "eta2_low": low / (low + count),
                "eta2_high": high / (high + count),
            }
        if all(map(varies, samples)):
            found["welch_f"], found["welch_p"] = stats.f_oneway(*samples, equal_var=False)
            n, _, variance = _moments(samples)
            share = n / variance / (n / variance).sum()
            found["welch_df"] = (len(n) ** 2 - 1) / (3 * ((1 - share) ** 2 / (n - 1)).sum())
    return found


def pair_tests(samples: list[Array]) -> dict[str, Array]:
    """Compare each later group with each earlier one, in the order of `np.triu_indices`."""
    n, mean, variance = _moments(samples)
    a, b = np.triu_indices(len(samples), 1)
    difference = mean[b] - mean[a]
    found = {"difference": difference, "dunn_p": _dunn(samples, a, b)}
    pooled = ((n - 1) @ variance / (n - 1).sum()) or np.nan
    error = variance / n
    unequal = np.where(error[a] + error[b] > 0, error[a] + error[b], np.nan)
    for name, squared_error, df in (
        ("tukey", pooled * (1 / n[a] + 1 / n[b]), np.array([(n - 1.0).sum()])),
        (
            "games_howell",
            unequal,
            unequal**2 / (error[a] ** 2 / (n[a] - 1) + error[b] ** 2 / (n[b] - 1)),
        ),
    ):
        scale = np.sqrt(squared_error / 2)
        margin = range_quantile(ALPHA, len(n), df) * scale
        found[f"{name}_low"], found[f"{name}_high"] = difference - margin, difference + margin
        found[f"{name}_p"] = range_tail(np.abs(difference) / scale, len(n), df)
    df = n[a] + n[b] - 2
    spread = np.sqrt(((n[a] - 1) * variance[a] + (n[b] - 1) * variance[b]) / df)
    cohens_d = difference / np.where(spread > 0, spread, np.nan)
    reach = np.sqrt(1 / n[a] + 1 / n[b])
    shrink = np.exp(special.gammaln(df / 2) - special.gammaln((df - 1) / 2)) / np.sqrt(df / 2)
    low, high = _t_interval(cohens_d / reach, df) * reach
    return found | {"hedges_g": cohens_d * shrink, "hedges_g_low": low, "hedges_g_high": high}


def corrected(p: Array, method: str = "holm") -> Array:
    """Correct for the number of tests, among those that could be run."""
    result, run = np.full(len(p), np.nan), np.isfinite(p)
    if run.any():
        result[run] = multipletests(p[run], method=method)[1]
    return result


def margin_of_mean(sd: Array, n: Array) -> Array:
    """Return half the confidence interval of a mean."""
    return special.stdtrit(n - 1, TAILS[0]) * sd / np.sqrt(n)


def _moments(samples: list[Array]) -> tuple[Array, Array, Array]:
    def each(measure: Callable[[Array], float]) -> Array:
        return np.array([measure(sample) for sample in samples])

    return each(len), each(np.mean), each(lambda s: s.var(ddof=1) if varies(s) else 0.0)


def _f_interval(f: float, between: int, within: int) -> list[float]:
    """Return the confidence interval of the noncentrality of F."""
    if f > HUGE_T**2:
        return list(f * between * special.chdtri(within, TAILS) / within)

    def excess(noncentrality: float, tail: float) -> float:
        return np.nan_to_num(special.ncfdtr(between, within, noncentrality, f)) - tail

    most = 10 * (f + 10) * between
    return [optimize.brentq(excess, 0, most, (t,)) if excess(0, t) > 0 else 0 for t in TAILS]


def _t_interval(t: Array, df: Array) -> Array:
    """Return the confidence intervals of the noncentrality of t, as rows of lows and highs."""
    huge, tails = np.abs(t) > HUGE_T, TAILS[:, None]
    limit = np.sort(t * np.sqrt(special.chdtri(df, tails) / df), axis=0)
    return np.where(huge, limit, special.nctdtrinc(df, tails, np.where(huge, 0, t)))


def _dunn(samples: list[Array], a: Array, b: Array) -> Array:
    ranks = stats.rankdata(np.concatenate(samples))
    n, mean, _ = _moments(np.split(ranks, np.cumsum([len(sample) for sample in samples])[:-1]))
    z = (mean[b] - mean[a]) / np.sqrt(ranks.var(ddof=1) * (1 / n[a] + 1 / n[b]))
    return np.minimum(2 * special.ndtr(-np.abs(z)) * len(a), 1)
