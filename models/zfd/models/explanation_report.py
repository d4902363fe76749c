"""The tests of `explaining` on one model, as a report."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from msgspec import structs

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.identity.gallery import Gallery, read_gallery
from zfd.identity.running import Model
from zfd.models import explaining
from zfd.models.learning import Learner
from zfd.reports.page import Section, new_figure

MOST_PICTURES = 200
SHOWN_FISH, SHOWN_PICTURES = 8, 4


def explanation_sections(folder: Path, weights: Path | None, effort: float) -> list[Section]:
    """Train the model's kind again on its earlier pictures, and test on its latest."""
    model = Model(folder)
    gallery = read_gallery(folder, model.version.number).thinned(MOST_PICTURES)
    training, tested = gallery.take(~gallery.latest()), gallery.take(gallery.latest())
    if len(tested.by_fish()) < max(len(gallery.by_fish()), 2):
        raise ZfdError(f"{folder} needs two fish or more, with two pictures or more each")

    def trained(pictures: Gallery, augmented: bool = True) -> Callable[[Gallery], float]:
        card = model.card if augmented else structs.replace(model.card, augmentation="none")
        learner = Learner(card, folder, weights, effort / 2)
        learner.fit(pictures, 1.0)
        return lambda later: learner.measure(later).accuracy or 0.0

    grey_training, grey = (
        explaining.altered(each, explaining.in_grey) for each in (training, tested)
    )
    on_colour, on_grey = trained(training), trained(grey_training)
    colours = {
        f"trained on {first}, tested on {second}": test(later)
        for first, test in (("colour", on_colour), ("grey", on_grey))
        for second, later in (("colour", tested), ("grey", grey))
    }
    blurs = {"nothing": tested} | {
        region: explaining.altered(tested, explaining.blurred(region))
        for region in explaining.REGIONS
    }
    ellipses = explaining.altered(tested, explaining.as_ellipse)
    shapes = {
        "with augmentation": on_grey(ellipses),
        "without": trained(grey_training, False)(ellipses),
    }
    simple = explaining.simple_classifiers(training, tested) | {
        model.card.backbone: on_colour(tested)
    }
    chance = 1 / len(gallery.by_fish())
    return [
        Section(
            "Where the model looks",
            "Class activation maps of the version in use: brighter places speak more for that fish."
            f" Each test below trains afresh on {len(training.fish)} earlier pictures and names"
            f" {len(tested.fish)} later ones. The dashed line is chance.",
            {"activation": _activation(folder, model, tested)},
        ),
        Section("Colour", figures={"colour": _bars(colours, chance, [tested, grey])}),
        Section(
            "Blurred regions",
            "One part of each tested fish is blurred.",
            {
                "blur": _bars(
                    {k: on_colour(g) for k, g in blurs.items()}, chance, list(blurs.values())
                )
            },
        ),
        Section(
            "Shape alone",
            "Each tested fish is replaced by an ellipse of its length and height; training is"
            " on grey.",
            {"ellipse": _bars(shapes, chance, [grey, ellipses])},
        ),
        Section(
            "Simpler classifiers",
            f"scikit-learn's classifiers, on {explaining.COMPONENTS} principal components of the"
            " pixels.",
            {"classifiers": _bars(simple, chance, [])},
        ),
    ]


def _activation(folder: Path, model: Model, tested: Gallery) -> Figure:
    some = tested.thinned(SHOWN_PICTURES)
    groups, names = (
        some.by_fish()[:SHOWN_FISH],
        {fish.number: fish.name for fish in model.card.fish},
    )
    height, width = some.pictures.shape[1:3]
    figure = new_figure(8, 0.2 + 1.9 * height / width * len(groups))
    grid = figure.subplots(len(groups), SHOWN_PICTURES, squeeze=False)
    for row, own in zip(grid, groups, strict=True):
        columns = np.full(len(own), model.version.outputs.index(some.fish[own[0]]))
        maps = explaining.activation_maps(folder, model, some.pictures[own], columns)
        for axes, picture, heat in zip(row, some.pictures[own], maps, strict=False):
            _show(axes, picture)
            extent = -0.5, width - 0.5, height - 0.5, -0.5
            axes.imshow(heat.clip(0), "inferno", alpha=0.45, extent=extent, interpolation="bicubic")
        for axes in row:
            axes.set(xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(names[some.fish[own[0]]])
    return figure


def _bars(accuracies: dict[str, float], chance: float, examples: list[Gallery]) -> Figure:
    figure = new_figure(8, 1.0 + 0.4 * max(len(accuracies), len(examples)))
    grid = figure.add_gridspec(max(len(examples), 1), 5)
    axes = figure.add_subplot(grid[:, :4])
    axes.bar_label(axes.barh(list(accuracies), list(accuracies.values())), fmt="%.2f", padding=3)
    axes.axvline(chance, color="grey", linestyle="--")
    axes.set(xlim=(0, 1.08), xlabel="accuracy")
    axes.invert_yaxis()
    for row, example in enumerate(examples):
        _show(figure.add_subplot(grid[row, 4]), example.pictures[0])
    return figure


def _show(axes: Axes, picture: Array) -> None:
    axes.imshow(picture[..., ::-1])
    axes.set(xticks=[], yticks=[], frame_on=False)
