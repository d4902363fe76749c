"""The quick steps against tslearn's own, run without its compiler, which takes 20 s."""

import os
import subprocess
import sys

import numpy as np
import pytest

from zfd.clustering import methods

PLAIN = """
import sys, numpy as np
from tslearn.clustering import KShape, TimeSeriesKMeans
given = np.load(sys.argv[1])
warped = {"init": given["start"], "tol": 1e-3}
fits = {
    "dba": TimeSeriesKMeans(3, metric="dtw", **warped),
    "soft-dtw": TimeSeriesKMeans(3, metric="softdtw", metric_params={"gamma": 0.01}, **warped),
    "k-shape": KShape(3, random_state=1),
}
found = {name: fit.fit(given["rows"]).cluster_centers_ for name, fit in fits.items()}
np.savez(sys.argv[2], **found, **{f"{name} labels": fit.labels_ for name, fit in fits.items()})
"""


@pytest.fixture(scope="module")
def rows():
    return methods.scaled(np.random.default_rng(0).normal(size=(14, 9)).cumsum(axis=1))


@pytest.fixture(scope="module")
def plain(rows, tmp_path_factory):
    given, found = (tmp_path_factory.mktemp("plain") / name for name in ("in.npz", "out.npz"))
    np.savez(given, rows=rows[..., None], start=methods.estimator("dba", rows, 3, 1).init)
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", PLAIN, given, found], env=env, check=True, timeout=300)
    return dict(np.load(found))


@pytest.mark.parametrize("method", ["dba", "soft-dtw", "k-shape"])
def test_a_fit_equals_plain_tslearns(rows, plain, method):
    centres = methods.estimator(method, rows, 3, 1).fit(rows[..., None]).cluster_centers_
    np.testing.assert_allclose(centres, plain[method], atol=1e-4)
    labels = methods.distances(method, rows, centres[..., 0]).argmin(axis=1)
    assert list(labels) == list(plain[f"{method} labels"])
