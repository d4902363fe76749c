"""zfd cluster"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options
from zfd.core.errors import ZfdError

MOST_K, SEEDS = 30, 10


class Method(StrEnum):
    EUCLIDEAN = "euclidean"
    DBA = "dba"
    SOFT_DTW = "soft-dtw"
    K_SHAPE = "k-shape"
    ALL = "all"


def cluster(
    features: Annotated[
        Path, typer.Argument(help="A features.csv or its folder, or a table of the FARM paper.")
    ],
    out: options.ReportFolder,
    method: Annotated[
        list[Method] | None,
        typer.Option(case_sensitive=False, help="May be repeated. By default euclidean."),
    ] = None,
    k: Annotated[
        int | None,
        typer.Option("--k", min=2, max=100, help=f"Clusters. Else the best of 2 to {MOST_K}."),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=200, help=f"Fits for each k. By default {SEEDS}.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="Fit nothing: classify with an earlier --out folder.")
    ] = None,
    groups: Annotated[
        Path | None, typer.Option(help="Count each group's fish in each cluster.")
    ] = None,
    traces: Annotated[
        Path | None, typer.Option(help="A folder or zip of the rows' traces, to draw.")
    ] = None,
) -> None:
    """Find kinds of behaviour in the FARM features, or sort new recordings into them.

    Example: zfd cluster results/features.csv --method all --out clusters
    """
    if model and (method or k or seeds):
        raise ZfdError("--model uses a saved fit, so it takes no --method, --k or --seeds")
    from rich.console import Console

    from zfd.clustering import report
    from zfd.clustering.features import read_features, with_groups
    from zfd.clustering.methods import TITLES
    from zfd.clustering.model import read_clustering
    from zfd.clustering.paths import open_paths
    from zfd.clustering.search import search

    with options.output_folder(out), Console(stderr=True).status("Reading") as status:
        saved = read_clustering(model) if model else None
        table = read_features(features, saved.features if saved else None)
        table = with_groups(table, groups) if groups else table
        paths = open_paths(table.path, traces)
        if saved:
            findings = report.write_classified(table, saved.fits, paths, out)
        else:
            asked = method or [Method.EUCLIDEAN]
            wanted = [name for name in TITLES if name in asked or Method.ALL in asked]
            ks = range(k or 2, (k or MOST_K) + 1)
            searches = list(search(table, wanted, ks, seeds or SEEDS, status.update))
            findings = report.write_fitted(table, searches, paths, out)
    for warning in table.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo("\n".join([*findings, f"Wrote {out / 'report.html'}"]))
