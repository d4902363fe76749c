"""zfd train"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options, training_options
from zfd.cli.model import show_accuracy


def train(
    photos: training_options.Photos,
    out: Annotated[Path, typer.Option(help="A new folder for the model.")],
    backbone: training_options.BackboneName = None,
    fine_tune: Annotated[
        bool, typer.Option("--fine-tune", help="Train the whole backbone, not only a head on it.")
    ] = False,
    weights: training_options.Weights = None,
    size: training_options.Size = None,
    augment: training_options.Augment = "light",
    effort: training_options.Effort = None,
) -> None:
    """Learn to tell fish apart from photos. Accuracy is measured on each fish's latest ones.

    Example: zfd train photos --out model
    """
    from zfd.identity.model import require_training

    require_training()
    with options.output_folder(out):
        from zfd.models import from_photos

        size_px = training_options.network_size(size)
        choices = from_photos.Choices(backbone, fine_tune, weights, size_px, augment, effort or 1.0)
        card = from_photos.train(photos, out, choices, typer.echo)
    typer.echo(f"{show_accuracy(card.version)}\nThe model is in {out}.")
