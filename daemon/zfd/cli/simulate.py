"""zfd simulate"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options
from zfd.sim.spec import TROUBLES, make_spec


def simulate(
    out: Annotated[Path, typer.Option(help="A new folder for the video and its truth.")],
    fish: Annotated[int, typer.Option(help="Fish in the tank; a plate has one a well.")] = 6,
    duration: options.Duration = None,
    fps: options.Fps = None,
    size: Annotated[str, typer.Option(help="Width and height in pixels.")] = "800x600",
    seed: Annotated[int, typer.Option(help="Picks the tank and the fish.")] = 0,
    take: Annotated[int, typer.Option(help="Another swim by the same fish.")] = 0,
    day: Annotated[
        int, typer.Option(help="Days of growth, and of change in stripes and light.")
    ] = 0,
    photos: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="Write this many photos a fish, and no video."),
    ] = None,
    plate: Annotated[str | None, typer.Option(help="Larvae in a plate: plate-96.")] = None,
    trouble: Annotated[
        list[str] | None, typer.Option(help=f"Any of {', '.join(TROUBLES)}; may be repeated.")
    ] = None,
) -> None:
    """Film a simulated tank, and write down where each fish truly was.

    Example: zfd simulate --out sim --fish 8 --trouble hand
    """
    from zfd.sim.camera import write_clip
    from zfd.sim.portraits import write_photos

    width, height = options.parse_size(size)
    fields: dict[str, object] = {
        "fish": fish,
        "duration_s": duration,
        "fps": fps,
        "seed": seed,
        "plate": plate,
    }
    fields |= {"width": width, "height": height, "troubles": trouble, "day": day, "take": take}
    spec = make_spec({key: value for key, value in fields.items() if value is not None})
    with options.output_folder(out):
        if photos:
            write_photos(spec, out, photos)
        else:
            write_clip(spec, out)
    made = "photos" if photos else "footage and its truth"
    typer.echo(f"Wrote simulated {made} to {out}")
