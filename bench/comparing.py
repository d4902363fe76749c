"""Statistics and clustering: error rates in simulation, and times beside SciPy and tslearn."""

import gc
import sys
import time

import numpy as np
import pandas as pd

from bench import studies
from bench.measuring import DATA, ZFD, run

PAPER_K = {"zebrafish": (3, 3, 3, 6), "goldfish": ("11 to 25",) * 3 + (8,)}


def false_positives(folder, rounds=400):
    """simulated, 400 studies of equal groups: tanks of 5, tank SD = fish SD, 10 endpoints"""
    from zfd.statistics.comparison import Choices, compare

    gc.freeze()  # statsmodels collects garbage at every correction
    random = np.random.default_rng(0)
    for name, tanks, unit in (
        ("4, 4 and 4 tanks", (4, 4, 4), "tank"),
        ("3, 6 and 9 tanks", (3, 6, 9), "tank"),
        ("4, 4 and 4 tanks, --unit fish", (4, 4, 4), "fish"),
    ):
        found = []
        for _ in range(rounds):
            groups = zip("abc", tanks, strict=True)
            summary = pd.concat(studies.shoals(random, {g: 0}, n, endpoints=10) for g, n in groups)
            tests = compare(summary, choices=Choices(unit=unit)).tests
            found.append(((tests["p"] < 0.05).mean(), (tests["p_holm"] < 0.05).any()))
        yield name, "{:.1%} of tests; after correction {:.1%} of studies".format(*np.mean(found, 0))


def recovery(folder, rounds=500):
    """simulated, true recovery 0.8, 5 of 20 endpoints 3 SD apart; coverage of the interval"""
    from zfd.statistics.nearness import nearness

    random, gap = np.random.default_rng(0), np.repeat([3.0, 0], [5, 15])
    shifts = {"healthy": gap, "sick": 0, "treated": 0.8 * gap}
    for tanks in (4, 10):
        held = []
        for _ in range(rounds):
            units = studies.shoals(random, shifts, tanks, 1, 20, tank_sd=0).set_index("group")
            rows = nearness(units.filter(like="time_s"), list(shifts), "healthy", "sick")[:6]
            held.append(~((rows["recovery_low"] > 0.8) | (rows["recovery_high"] < 0.8)))
        overall, *each = np.mean(held, axis=0)
        yield f"{tanks} a group", f"overall {overall:.1%}, each endpoint {np.mean(each):.1%}"


def comparing(folder):
    """simulated, 96 wells, 65 h, 12 endpoints"""
    from scipy import stats

    from zfd.statistics.comparison import compare

    pd.DataFrame(studies.plate_map()).to_csv(folder / "map.csv", header=False, index=False)
    for minutes in (10, 1):
        summary, bins = studies.plate(np.random.default_rng(0), bin_s=60 * minutes)
        summary.to_csv(folder / "summary.csv", index=False)
        bins.to_csv(folder / "bins.csv", index=False)
        options = "--groups", folder / "map.csv", "--out", folder / f"compared-{minutes}"
        yield f"zfd compare, {minutes} min bins", run(ZFD, "compare", folder, *options, memory=True)
    for count in (3, 12):
        summary["group"] = [f"dose {well % count}" for well in range(96)]
        start_s = time.process_time()
        endpoints = compare(summary).values
        ours_s = time.process_time() - start_s
        for endpoint in endpoints:
            samples = [values for _, values in summary.groupby("group")[endpoint]]
            stats.kruskal(*samples)
            for equal_var in (True, False):
                stats.f_oneway(*samples, equal_var=equal_var)
                stats.tukey_hsd(*samples, equal_var=equal_var).confidence_interval()
        peer_s = time.process_time() - start_s - ours_s
        yield f"the tests alone, {count} groups", f"{ours_s:.2f} s of CPU; SciPy's {peer_s:.1f} s"


def clustering(folder):
    """the published zebrafish table, k from 2 to 30; plain tslearn draws and writes nothing"""
    table = DATA / "farm" / "zebrafish_features.csv"
    for method, seeds in (("euclidean", 10), ("dba", 3), ("k-shape", 3), ("soft-dtw", 1)):
        ours = run(
            ZFD, "cluster", table, "--method", method, "--seeds", seeds, "--out", folder / method
        )
        peer = run(sys.executable, "-m", "bench.comparing", table, method, seeds)
        yield f"{method}, {seeds} seeds", f"{ours}; plain tslearn {peer}"
    rows = pd.concat([pd.read_csv(table, index_col=0)] * 10, ignore_index=True)
    noise = np.random.default_rng(0).normal(1, 0.1, (len(rows), 85))
    rows[["name"]].join(rows.drop(columns="name") * noise).to_csv(folder / "large.csv")
    yield (
        "euclidean, 950 rows",
        run(ZFD, "cluster", folder / "large.csv", "--out", folder / "large"),
    )


def paper_clusters(folder):
    """the published tables, all four methods, 10 seeds"""
    from zfd.clustering.features import read_features
    from zfd.clustering.methods import TITLES
    from zfd.clustering.search import search

    for species, paper in PAPER_K.items():
        features = read_features(DATA / "farm" / f"{species}_features.csv")
        for found, k in zip(search(features, list(TITLES), range(2, 31), 10), paper, strict=True):
            score = found.silhouettes.loc[found.k].mean()
            yield (
                f"{species}, {found.fit.method}",
                f"k = {found.k} (paper {k}), silhouette {score:.2f}, "
                f"seeds {found.votes.to_dict()}, Rand index {found.rand_index:.2f}",
            )


def plain_tslearn(table, method, seeds):
    """The same search, with the distances for the silhouette worked out only once."""
    from sklearn.metrics import silhouette_score
    from sklearn.model_selection import train_test_split
    from tslearn.clustering import KShape, TimeSeriesKMeans
    from tslearn.metrics import cdist_dtw
    from tslearn.preprocessing import TimeSeriesResampler, TimeSeriesScalerMeanVariance

    values = pd.read_csv(table, index_col=0).drop(columns="name").to_numpy()
    fitted = train_test_split(values, test_size=0.2, random_state=42)[0]
    whole = TimeSeriesScalerMeanVariance().fit_transform(fitted)
    rows, apart = TimeSeriesResampler(40).fit_transform(whole), cdist_dtw(whole)
    options = {
        "dba": {"metric": "dtw", "tol": 1e-3},
        "soft-dtw": {"metric": "softdtw", "tol": 1e-3, "metric_params": {"gamma": 0.01}},
    }.get(method, {})
    kind = KShape if method == "k-shape" else TimeSeriesKMeans
    for k in range(2, 31):
        for seed in range(int(seeds)):
            if (labels := kind(k, random_state=seed, **options).fit(rows).labels_) is not None:
                silhouette_score(apart, labels, metric="precomputed")


if __name__ == "__main__":
    plain_tslearn(*sys.argv[1:])
