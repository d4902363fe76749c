"""Options of the commands that train."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from zfd.cli.options import number_option, parse_size
from zfd.core.errors import ZfdError

Photos = Annotated[
    Path, typer.Argument(help="A folder of <fish>/<image> or <YYYY-MM-DD>/<fish>/<image>.")
]
ModelFolder = Annotated[Path, typer.Argument(help="A model's folder, or a recording that has one.")]
BackboneName = Annotated[
    Literal["cnn", "resnet18", "inception-v3", "vit-b32"] | None,
    typer.Option("--backbone", help="By default picked from the number of photos."),
]
Weights = Annotated[
    Path | None, typer.Option(help="A folder with model.safetensors, in place of a download.")
]
Size = Annotated[str | None, typer.Option(metavar="WxH", help="The network's input, in pixels.")]
Augment = Annotated[
    Literal["light", "paper", "none"],
    typer.Option(help="Random changes to the photos; `paper` turns them through 360°."),
]
Effort = Annotated[float | None, number_option("Train this many times as long as usual.", 1000)]


def network_size(text: str | None) -> tuple[int, int] | None:
    """Read --size."""
    size = parse_size(text) if text else None
    if size and not 16 <= min(size) <= max(size) <= 1024:
        raise ZfdError("--size takes sides from 16 to 1024 px")
    return size
