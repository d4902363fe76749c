import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.commands import zfd
from zfd.cli.main import app
from zfd.clustering.features import read_features
from zfd.clustering.methods import TITLES
from zfd.clustering.model import classify, read_clustering
from zfd.clustering.search import search
from zfd.core.errors import ZfdError


def kinds(seed, each=8, noise=0.1):
    """Three kinds of fish, whose profiles differ however they are warped or shifted."""
    steps = np.linspace(0, 1, 24)
    profiles = np.array([steps, np.abs(steps - 0.5) * 2, np.sin(steps * 20) / 2]).repeat(each, 0)
    values = 5 + profiles + np.random.default_rng(seed).normal(0, noise, profiles.shape)
    table = pd.DataFrame(values, columns=[f"time_s_{n}" for n in range(24)])
    table.insert(0, "name", [f"{kind}{n}" for kind in "abc" for n in range(each)])
    return table


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def cluster(*arguments):
    return CliRunner().invoke(app, ["cluster", *map(str, arguments)], catch_exceptions=False).output


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    table = kinds(0)
    table.loc[0, "time_s_3"] = np.nan
    x_px = np.tile(np.arange(5.0), len(table))
    paths = pd.DataFrame({"name": table["name"].repeat(5), "x_px": x_px, "y_px": x_px**2})
    paths.to_parquet(folder / "paths.parquet", index=False)
    said = zfd(
        "cluster", saved(table, folder / "features.csv"), "--seeds", 3, "--out", folder / "out"
    )
    assert "Euclidean: k = 3" in said
    assert "unstable" not in said
    return folder / "out"


def test_the_command_finds_planted_kinds_and_draws_them(fitted):
    rows = pd.read_csv(fitted / "clusters.csv")
    assert rows["split"].value_counts().to_dict() == {"train": 18, "test": 5}
    assert rows["cluster"].isna().tolist() == [True] + [False] * 23
    assert len(set(zip(rows["name"].str[0][1:], rows["cluster"][1:], strict=True))) == 3
    drawn = {path.stem for path in (fitted / "figures").glob("*.svg")}
    assert drawn == {"silhouettes", "centroids-euclidean", "typical-euclidean"}


def test_a_saved_fit_classifies_later_recordings(fitted, tmp_path):
    later = kinds(1, each=2, noise=0.03)
    later.loc[6] = ["odd", *np.arange(24) % 2]
    path = saved(later[later.columns[::-1]], tmp_path / "later.csv")
    (tmp_path / "groups.csv").write_text("name,group\na0,wt\nb0,mut")
    said = cluster(
        path, "--model", fitted, "--groups", tmp_path / "groups.csv", "--out", tmp_path / "o"
    )
    assert "than any fitted fish: odd." in said
    before, after = (pd.read_csv(f / "clusters.csv", index_col=0) for f in (fitted, tmp_path / "o"))
    assert list(after["cluster"][["a1", "b1", "c1"]]) == list(before["cluster"][["a1", "b1", "c1"]])
    assert after["group"].dropna().to_dict() == {"a0": "wt", "b0": "mut"}


def test_other_features_and_other_formats_are_refused(fitted, tmp_path):
    other = saved(kinds(0).rename(columns={"time_s_0": "time_B1"}), tmp_path / "other.csv")
    with pytest.raises(ZfdError, match="lacks time_s_0"):
        cluster(other, "--model", fitted, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    text = (fitted / "clustering.json").read_text()
    for old, new, cause in (('version": 1', 'version": 2', "format 2"), ("euclid", "x", "damaged")):
        (tmp_path / "clustering.json").write_text(text.replace(old, new))
        with pytest.raises(ZfdError, match=cause):
            read_clustering(tmp_path)


def test_every_method_recovers_the_kinds(tmp_path):
    features = read_features(saved(kinds(2, each=5, noise=0.02), tmp_path / "features.csv"))
    for found in search(features, list(TITLES), range(2, 5), 4):
        assert found.k == 3, found.fit.method
        clusters = classify(found.fit, features)["cluster"].to_numpy().reshape(3, 5)
        assert sorted(map(set, clusters), key=min) == [{1}, {2}, {3}]


def test_noise_is_called_unstable(tmp_path):
    noise = saved(kinds(0, noise=50), tmp_path / "noise.csv")
    said = cluster(noise, "--k", 4, "--out", tmp_path / "out")
    assert "unstable" in said
    assert "hardly separate" in said


@pytest.mark.parametrize(
    ("rows", "cause"), [([0, 1, 2], "3 usable rows"), ([0] * 9, "too few different rows")]
)
def test_too_little_to_cluster_is_refused(tmp_path, rows, cause):
    with pytest.raises(ZfdError, match=cause):
        cluster(saved(kinds(0).loc[rows], tmp_path / "few.csv"), "--out", tmp_path / "out")


def test_the_published_zebrafish_fall_into_three_clusters(data):
    features = read_features(data / "farm" / "zebrafish_features.csv")
    (found,) = search(features, ["euclidean"], range(2, 31), 10)
    assert features.values.shape == (95, 85)
    assert (found.k, len(found.agreement)) == (3, 76)
