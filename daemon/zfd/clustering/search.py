"""Choosing k by silhouette, over several seeds, and how far the seeds agree."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
import sklearn
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.model_selection import train_test_split

from zfd.clustering import methods
from zfd.clustering.features import Features
from zfd.clustering.model import Fit
from zfd.core.arrays import Array
from zfd.core.errors import ZfdError

TEST_SHARE, SPLIT_SEED = 0.2, 42
LEAST_ROWS, MAX_ROWS = 5, 5000
JUDGED_ROWS = 300
"""Silhouettes take every pair of rows, so a larger table is judged on a sample."""

Progress = Callable[[str], None]


class Start(NamedTuple):
    """One fit from one seed."""

    silhouette: float
    inertia: float
    centres: Array
    labels: Array


@dataclass(frozen=True)
class Search:
    """`silhouettes` has a row for each k and a column for each seed."""

    fit: Fit
    silhouettes: pd.DataFrame
    rand_index: float
    """The mean adjusted Rand index between two seeds, at the chosen k."""
    agreement: pd.Series
    """For each fitted row, the share of seeds that put it in the same cluster."""

    @property
    def k(self) -> int:
        """The chosen number of clusters."""
        return len(self.fit.centres)

    @property
    def votes(self) -> pd.Series:
        """How many seeds would each have chosen each k."""
        return self.silhouettes.dropna(axis=1, how="all").idxmax().value_counts()


def search(
    features: Features,
    wanted: Sequence[methods.Method],
    ks: range,
    seeds: int,
    progress: Progress = lambda _: None,
) -> Iterator[Search]:
    """Fit 80% of the rows with each method, at the k whose mean silhouette is the highest."""
    if not LEAST_ROWS <= (count := len(features.values)) <= MAX_ROWS:
        raise ZfdError(
            f"{features.path} has {count} usable rows; a fit takes {LEAST_ROWS} to {MAX_ROWS}"
        )
    fitted = train_test_split(features.values, test_size=TEST_SHARE, random_state=SPLIT_SEED)[0]
    whole = methods.scaled(fitted.to_numpy())
    rows = methods.resampled(whole)
    distinct = len(np.unique(rows.round(9), axis=0))
    if not (possible := [k for k in ks if k <= min(distinct, len(rows) - 1)]):
        raise ZfdError(f"{features.path} has too few different rows for {ks[0]} clusters")
    apart = methods.distances("dba", whole[:JUDGED_ROWS], whole[:JUDGED_ROWS])
    for method in wanted:
        starts = _run_starts(method, rows, apart, list(product(possible, range(seeds))), progress)
        table = np.reshape([start.silhouette if start else np.nan for start in starts], (-1, seeds))
        silhouettes = pd.DataFrame(table, possible)
        means = silhouettes.mean(axis=1)[2 * silhouettes.count(axis=1) >= seeds]
        if means.empty:
            raise ZfdError(f"{method} left a cluster empty with most seeds; ask for fewer clusters")
        first = possible.index(means.idxmax()) * seeds
        found = [start for start in starts[first : first + seeds] if start]
        best = min(found, key=lambda start: start.inertia)
        labels = [start.labels for start in found]
        pairs = [adjusted_rand_score(*pair) for pair in combinations(labels, 2)]
        agreement = np.mean([_agreeing(best.labels, other) for other in labels], axis=0)
        yield Search(
            _by_size(method, rows, best),
            silhouettes,
            float(np.mean(pairs)) if pairs else np.nan,
            pd.Series(agreement, fitted.index),
        )


def _run_starts(
    method: methods.Method,
    rows: Array,
    apart: Array,
    jobs: list[tuple[int, int]],
    progress: Progress,
) -> list[Start | None]:
    def run(job: tuple[int, int]) -> Start | None:
        with sklearn.config_context(skip_parameter_validation=True):
            fit = methods.estimator(method, rows, *job).fit(rows[..., None])
            if fit.labels_ is None or not 1 < len(set(fit.labels_[: len(apart)])) < len(apart):
                return None  # a cluster ran empty
            score = silhouette_score(apart, fit.labels_[: len(apart)], metric="precomputed")
        return Start(score, fit.inertia_, fit.cluster_centers_[..., 0], fit.labels_)

    starts = []
    # Only the warping kernels run without the interpreter's lock.
    pool = ThreadPoolExecutor(os.cpu_count() if method in methods.SOFTNESS else 1)
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for start in pool.map(run, jobs):
                starts.append(start)
                progress(f"{methods.TITLES[method]}: fit {len(starts)} of {len(jobs)}")
    finally:
        pool.shutdown(cancel_futures=True)
    return starts


def _agreeing(labels: Array, other: Array) -> Array:
    """Say which rows two fits put in the same cluster, once their clusters are paired."""
    _, partners = linear_sum_assignment(pd.crosstab(labels, other), maximize=True)
    return partners[labels] == other


def _by_size(method: methods.Method, rows: Array, start: Start) -> Fit:
    centres = start.centres[np.argsort(-np.bincount(start.labels), kind="stable")]
    farthest = methods.distances(method, rows, centres).min(axis=1).max()
    return Fit(method, centres.tolist(), float(farthest))
