"""zfd compare"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from zfd.cli import options


def compare(
    summary: Annotated[
        Path, typer.Argument(help="A summary.csv, or its folder. A bins.csv beside it is used too.")
    ],
    out: options.ReportFolder,
    groups: Annotated[
        Path | None,
        typer.Option(help="A list or plate map, CSV or xlsx. Else the summary's group column."),
    ] = None,
    healthy: Annotated[
        str | None, typer.Option(metavar="GROUP", help="With --sick: place the others between.")
    ] = None,
    sick: Annotated[str | None, typer.Option(metavar="GROUP", help="The untreated group.")] = None,
    endpoint: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Compare only this, or 'time_s_*'. May be repeated."),
    ] = None,
    test: Annotated[
        Literal["welch", "anova", "kruskal"],
        typer.Option(help="The test that decides. All three are written."),
    ] = "welch",
    unit: Annotated[
        Literal["tank", "fish"], typer.Option(help="What counts as one sample.")
    ] = "tank",
    least_seen: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out a fish seen for less of the time.")
    ] = 0.5,
) -> None:
    """Test whether groups differ, with plots of every animal and tables for Prism.

    Example: zfd compare results/summary.csv --groups groups.xlsx --out statistics
    """
    from zfd.reports.page import write_report
    from zfd.statistics import comparison, report
    from zfd.statistics.groups import read_groups
    from zfd.statistics.reading import read_analysis

    choices = comparison.Choices(
        test=test,
        unit=unit,
        endpoints=tuple(endpoint or ()),
        healthy=healthy,
        sick=sick,
        least_seen=least_seen,
    )
    with options.output_folder(out):
        listed = read_groups(groups) if groups else None
        totals, bins, phases = read_analysis(summary)
        found = comparison.compare(totals, bins, listed, choices, phases)
        page = write_report(out, "Groups compared", report.write_comparison(found, out))
    for warning in found.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo("\n".join([*report.findings(found), f"Wrote {page}"]))
