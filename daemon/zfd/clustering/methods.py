"""The paper's scaling and its four kinds of k-means, on rows of shape (fish, values).

tslearn runs each fit. Its own steps for DTW and k-Shape compile for 20 s at every start, and call
Python for every pair of rows, so the subclasses here give it quicker steps with the same results.
"""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus
from tslearn.clustering import KShape, TimeSeriesKMeans
from tslearn.preprocessing import TimeSeriesResampler, TimeSeriesScalerMeanVariance

from zfd.clustering.warping import warped_average, warped_costs
from zfd.core.arrays import Array

Method = Literal["euclidean", "dba", "soft-dtw", "k-shape"]
TITLES: dict[Method, str] = {
    "euclidean": "Euclidean",
    "dba": "DBA",
    "soft-dtw": "Soft-DTW",
    "k-shape": "k-Shape",
}
LENGTH = 40
SOFTNESS = {"dba": 0.0, "soft-dtw": 0.01}
"""Soft-DTW's gamma is that of the scripts published with the paper."""
SETTLED = 1e-3
"""The change of inertia that ends a warped fit; finer steps polish centres and move no row."""


def scaled(rows: Array) -> Array:
    """Give each row a mean of 0 and a variance of 1."""
    return TimeSeriesScalerMeanVariance().fit_transform(rows)[..., 0]


def resampled(rows: Array) -> Array:
    """Interpolate each row to LENGTH values."""
    return TimeSeriesResampler(LENGTH).fit_transform(rows)[..., 0]


def distances(method: Method, rows: Array, centres: Array) -> Array:
    """Return the distance from each row to each centre, by the method's own measure."""
    if method == "euclidean":
        return cdist(rows, centres)
    if method == "k-shape":
        return 1 - _correlations(scaled(rows), centres).max(axis=-1)
    costs = warped_costs(
        np.ascontiguousarray(rows), np.ascontiguousarray(centres), SOFTNESS[method]
    )
    return np.sqrt(costs) if method == "dba" else costs


def estimator(method: Method, rows: Array, k: int, seed: int) -> TimeSeriesKMeans | KShape:
    """Return a tslearn estimator for one start."""
    if method == "euclidean":
        return TimeSeriesKMeans(k, random_state=seed)
    if method == "k-shape":
        return QuickShape(k, random_state=seed)
    start = kmeans_plusplus(rows, k, random_state=seed)[0][..., None]
    return QuickWarp(k, metric="dtw" if method == "dba" else "softdtw", init=start, tol=SETTLED)


class QuickWarp(TimeSeriesKMeans):  # type: ignore[misc]
    """DBA or soft-DTW k-means."""

    @property
    def _method(self) -> Method:
        return "dba" if self.metric == "dtw" else "soft-dtw"

    def _transform(self, series: Array) -> Array:
        return distances(self._method, series[..., 0], self.cluster_centers_[..., 0])

    def _update_centroids(self, series: Array) -> None:
        for cluster, centre in enumerate(self.cluster_centers_[..., 0]):
            members = np.ascontiguousarray(series[self.labels_ == cluster, :, 0])
            centre[:] = warped_average(members, centre.copy(), SOFTNESS[self._method])


class QuickShape(KShape):  # type: ignore[misc]
    """k-Shape."""

    def _cross_dists(self, series: Array, norms: Array | None = None) -> Array:
        return 1 - _correlations(series[..., 0], self.cluster_centers_[..., 0]).max(axis=-1)

    def _shape_extraction(self, series: Array, cluster: int) -> Array:
        members = series[self.labels_ == cluster, :, 0]
        best = _correlations(self.cluster_centers_[[cluster], :, 0], members)[0].argmax(axis=-1)
        aligned = _shifts(members)[np.arange(len(members)), best]
        shape = np.linalg.svd(aligned - aligned.mean(axis=1, keepdims=True), False).Vh[0]
        apart, apart_if_flipped = (
            np.linalg.norm(aligned - s, axis=1).sum() for s in (shape, -shape)
        )
        return (shape if apart <= apart_if_flipped else -shape)[:, None]


def _shifts(rows: Array) -> Array:
    """Return each row at every shift that leaves some of it, filled up with zeros."""
    count, length = rows.shape
    padding = np.zeros((count, length - 1))
    return sliding_window_view(np.hstack([padding, rows, padding]), length, axis=1)


def _correlations(rows: Array, others: Array) -> Array:
    """Return the correlation of each row with each of the others at every shift."""
    rows, others = (
        part / np.maximum(np.linalg.norm(part, axis=1, keepdims=True), 1e-9)
        for part in (rows, others)
    )
    return np.tensordot(rows, _shifts(others), (1, 2))
