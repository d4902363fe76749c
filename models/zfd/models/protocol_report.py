"""The protocol's findings as a report."""

import numpy as np
from matplotlib.figure import Figure

from zfd.identity.model import Card
from zfd.models.protocol import DRAWS, TESTED_SHARE, Findings
from zfd.reports.page import Section, new_figure


def advice(found: Findings, wanted: float) -> str:
    """Say what to do."""
    if not found.same_day_reached:
        return f"No number of first-day photos reached {wanted:.0%}: take more, or clearer, photos."
    if found.window is None:
        return (
            f"No window reached {wanted:.0%}: take more photos each day, or photograph more often."
        )
    return f"Retrain with --anchors {found.anchors} --window {found.window}."


def protocol_sections(found: Findings, card: Card, wanted: float) -> list[Section]:
    """Return the six steps."""
    flagged = ", ".join(card.fish[index].name for index in found.conflicts)
    chances = {"majority rule": found.chances, "optimal assignment": found.optimal_chances}
    size = found.simulated_window
    return [
        Section(
            "Step 1: the data",
            f"{len(card.fish)} fish on {len(found.days)} days, with a fitted head on"
            f" {card.backbone}."
            f" Each fish's last {TESTED_SHARE:.0%} of a day's photos are tested and never"
            " trained on,"
            f" and each point is the mean of {DRAWS} draws of training photos."
            f" {advice(found, wanted)}",
        ),
        Section(
            "Step 2: accuracy on the same day",
            f"{found.anchors} photos a fish of the first day are its anchors.",
            {"same-day": _curves(found.same_day, "training photos a fish", "accuracy", wanted)},
        ),
        Section(
            "Step 3: accuracy across days",
            f"Trained on the anchors, the model names {found.p_cross_day:.1%} of the second"
            " day's photos.",
            {"cross-day": _cross_day(found)},
        ),
        Section(
            "Step 4: matching by majority",
            f"The rule could not match {flagged}."
            if flagged
            else "Every second-day group is matched.",
        ),
        Section(
            "Step 5: the window, by Monte Carlo",
            f"In simulation, {size or 'no number of'} photos a fish match all groups"
            f" {wanted:.0%} of the time.",
            {"monte-carlo": _curves(chances, "photos a fish", "chance that all match", wanted)},
        ),
        Section(
            "Step 6: accuracy with the window",
            "Anchors plus a day's window, tested on that day's later photos. 0 is no window.",
            {"window": _curves(found.rolling, "window, photos a fish", "accuracy", wanted)},
        ),
    ]


def _curves(
    curves: dict[str, dict[int, float]], x_label: str, y_label: str, wanted: float
) -> Figure:
    figure = new_figure()
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(list(curve), list(curve.values()), "o-", label=name, markersize=4)
    axes.axhline(wanted, color="grey", linestyle="--", linewidth=1)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.locator_params("x", integer=True)
    axes.legend(ncols=len(curves) // 8 + 1, fontsize="small")
    return figure


def _cross_day(found: Findings) -> Figure:
    figure = new_figure()
    axes = figure.subplots()
    days = np.array(found.days, "datetime64[D]")
    apart = np.abs(days[:, None] - days).astype(int)
    axes.plot(apart.ravel(), found.cross_day.ravel(), "o", alpha=0.4, label="a pair of days")
    gaps = np.unique(apart)
    axes.plot(gaps, [found.cross_day[apart == gap].mean() for gap in gaps], label="mean")
    axes.set(xlabel="days between training and test", ylabel="accuracy")
    axes.legend()
    return figure
