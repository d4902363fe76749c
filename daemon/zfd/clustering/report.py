"""A clustering's tables and report."""

from pathlib import Path

import numpy as np
import pandas as pd

from zfd.clustering import methods, model, plots
from zfd.clustering.features import Features
from zfd.clustering.model import Fit
from zfd.clustering.paths import Paths
from zfd.clustering.search import SPLIT_SEED, Search
from zfd.core.files import write_json
from zfd.core.words import some
from zfd.formats.tables.results import write_results
from zfd.reports.page import Section, Table, write_report
from zfd.statistics.groups import key_column

WEAK_SILHOUETTE = 0.25
"""Up to here a silhouette is commonly read as showing no substantial structure."""
STEADY_RAND_INDEX = 0.6
TELLING_FEATURES = 3


def write_fitted(
    features: Features, searches: list[Search], paths: Paths | None, folder: Path
) -> list[str]:
    """Save the clustering with its tables and report, and return the findings."""
    fits = [found.fit for found in searches]
    write_json(
        folder / model.FILE, model.Clustering(model.FORMAT_VERSION, list(features.values), fits)
    )
    silhouettes = pd.concat({found.fit.method: found.silhouettes.stack() for found in searches})
    silhouettes = silhouettes.rename_axis(["method", "k", "seed"]).reset_index(name="silhouette")
    write_results(silhouettes, folder / "silhouettes.csv")
    members = [_members(features, found.fit, found.agreement) for found in searches]
    findings = [_finding(found) for found in searches]
    choice = Section(
        "Number of clusters",
        " ".join(findings) + " A line is the mean over seeds, and its band their range.",
        {"silhouettes": plots.silhouette_figure(searches)},
        warnings=features.warnings,
    )
    clusters = _write_clusters(features, fits, members, paths, folder)
    write_report(folder, "Kinds of behaviour", [choice, *clusters, _methods(features, searches)])
    return findings


def write_classified(
    features: Features, fits: list[Fit], paths: Paths | None, folder: Path
) -> list[str]:
    """Put new rows into saved clusters, write the table and report, and return the findings."""
    members, findings = [_members(features, fit, None) for fit in fits], []
    for fit, rows in zip(fits, members, strict=True):
        sizes = rows["cluster"].value_counts().sort_index().items()
        counts = ", ".join(f"{size} in cluster {cluster}" for cluster, size in sizes)
        findings.append(f"{methods.TITLES[fit.method]}: {counts}.")
        if len(unusual := rows["name"][rows["unusual"].fillna(False)]):
            findings[-1] += f" Farther from their centre than any fitted fish: {some(unusual)}."
    first = Section("Result", " ".join(findings), warnings=features.warnings)
    clusters = _write_clusters(features, fits, members, paths, folder)
    write_report(folder, "Recordings classified", [first, *clusters])
    return findings


def _members(features: Features, fit: Fit, agreement: pd.Series | None) -> pd.DataFrame:
    split = pd.Series("new" if agreement is None else "test", features.values.index)
    if agreement is not None:
        split[agreement.index] = "train"
    rows = features.labels.assign(method=fit.method, split=split.reindex(features.labels.index))
    return rows.join(model.classify(fit, features)).assign(agreement=agreement)


def _finding(found: Search) -> str:
    means, seeds = found.silhouettes.mean(axis=1), len(found.silhouettes.columns)
    text = f"{methods.TITLES[found.fit.method]}: k = {found.k}, silhouette {means[found.k]:.2f}."
    if seeds > 1 and len(means) > 1:
        votes = ", ".join(f"k = {k} in {count}" for k, count in found.votes.items())
        text += f" Of {seeds} seeds, the best was {votes}."
    if np.isfinite(found.rand_index):
        text += (
            f" Seeds agree on the members with an adjusted Rand index of {found.rand_index:.2f}."
        )
    if found.rand_index < STEADY_RAND_INDEX or 2 * found.votes.get(found.k, 0) <= seeds:
        text += " This clustering is unstable."
    return text + " The clusters are hardly separate." * bool(means[found.k] <= WEAK_SILHOUETTE)


def _write_clusters(
    features: Features,
    fits: list[Fit],
    members: list[pd.DataFrame],
    paths: Paths | None,
    folder: Path,
) -> list[Section]:
    """Write clusters.csv, and return a section for each method."""
    write_results(pd.concat(members), folder / "clusters.csv")
    values = features.values
    rows = pd.DataFrame(methods.resampled(methods.scaled(values.to_numpy())), values.index)
    sections = []
    for fit, table in zip(fits, members, strict=True):
        placed = table.dropna(subset="cluster").sort_values("distance", kind="stable")
        figures = {f"centroids-{fit.method}": plots.centroid_figure(fit, rows, placed)}
        text, warnings = "Black is the centroid; orange are fitted rows, and blue the others.", []
        typical = placed.groupby("cluster")["name"].first()
        found = {cluster: paths(name) if paths else None for cluster, name in typical.items()}
        drawn = {c: path for c, path in found.items() if path and np.isfinite(path[0]).any()}
        if drawn:
            titled = {f"Cluster {c}: {typical[c][-24:]}": path for c, path in drawn.items()}
            figures[f"typical-{fit.method}"] = plots.typical_figure(titled)
            text += " The typical fish of a cluster is the one nearest its centroid."
        if lacking := [name for cluster, name in typical.items() if cluster not in drawn]:
            warnings.append(f"No trace was found for {some(lacking)}; --traces takes their files.")
        title = f"{methods.TITLES[fit.method]} clusters"
        sections.append(Section(title, text, figures, _describe(placed, values), warnings))
    return sections


def _describe(placed: pd.DataFrame, values: pd.DataFrame) -> Table:
    """Give each cluster's size, its fish by group, and the features in which it stands out."""
    standard = ((values - values.mean()) / values.std()).fillna(0)
    groups = list(filter(None, dict.fromkeys(key_column(placed.sort_index(), "group"))))
    rows = []
    for cluster, own in placed.groupby("cluster"):
        mean = standard.loc[own.index].mean()
        high = ", ".join(mean[mean > 0].nlargest(TELLING_FEATURES).index)
        low = ", ".join(mean[mean < 0].nsmallest(TELLING_FEATURES).index)
        counts = [int((own["group"] == group).sum()) for group in groups]
        rows.append([cluster, len(own), *counts, own["name"].iloc[0], high, low])
    return Table(["cluster", "fish", *groups, "typical", "high in", "low in"], rows)


def _methods(features: Features, searches: list[Search]) -> Section:
    ks, seeds = searches[0].silhouettes.axes
    count, fitted = len(features.values), len(searches[0].agreement)
    names = ", ".join(methods.TITLES[found.fit.method] for found in searches)
    return Section(
        "Methods",
        f"Each fish's {len(features.values.columns)} features were scaled to zero mean and unit "
        f"variance and resampled to {methods.LENGTH} values. {fitted} of {count} fish (split with "
        f"random state {SPLIT_SEED}) were clustered by k-means with tslearn ({names}), for k from "
        f"{ks[0]} to {ks[-1]} and from {len(seeds)} seeds. The k of the highest mean silhouette, "
        "by dynamic time warping over all scaled features, was chosen, and its fit of least "
        "inertia classified the other fish.",
    )
