"""zfd identify"""

import csv
from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options
from zfd.core.errors import ZfdError

CHUNK = 256


def identify(
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    model: Annotated[Path, typer.Option(help="A model's folder.")],
    out: Annotated[Path, typer.Option(help="A .csv file: path, fish, confidence.")],
    force: options.Force = False,
) -> None:
    """Name the fish in each photo.

    Example: zfd identify new-photos --model model --out names.csv
    """
    from zfd.identity.photos import load_photos, photos_under
    from zfd.identity.running import Model, best_names

    loaded = Model(model)
    loaded.card.require_photos(model)
    paths, named = list(dict.fromkeys(path for place in photos for path in photos_under(place))), 0
    with (
        options.output_file(out, force) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file,
    ):
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["path", "fish", "confidence"])
        for start in range(0, len(paths), CHUNK):
            read, pictures = load_photos(
                paths[start : start + CHUNK], loaded.card.preparation.size_px, typer.echo
            )
            for index, row in zip(read, best_names(loaded, pictures), strict=True):
                path = str(paths[start + index])
                # With ./ in front it is the same path, and no spreadsheet's formula.
                table.writerow(["./" * (path[0] in "=+-@\t\r") + path, *row])
            named += len(read)
        if not named:
            raise ZfdError("none of the photos can be read")
    typer.echo(f"Named {named} photos, on {loaded.network.provider}. Wrote {out}")
