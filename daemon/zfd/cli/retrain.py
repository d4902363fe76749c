"""zfd retrain"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from zfd.cli import training_options
from zfd.core.errors import ZfdError

Count = Annotated[int | None, typer.Option(min=1, help="Pictures a fish; see docs/identity.md.")]


def retrain(
    source: Annotated[
        Path | None,
        typer.Argument(help="A new day's <group>/<image> photos, or a service's config file."),
    ] = None,
    model: Annotated[Path | None, typer.Option(help="The model's folder.")] = None,
    tank: Annotated[str | None, typer.Option(help="Of a config's tanks, this one only.")] = None,
    anchors: Count = None,
    window: Count = None,
    rule: Annotated[
        Literal["optimal", "majority"], typer.Option(help="How groups are matched to fish.")
    ] = "optimal",
    match: Annotated[
        list[str] | None, typer.Option(metavar="GROUP=FISH", help="Say who a group is.")
    ] = None,
    trust: Annotated[
        bool, typer.Option("--trust", help="Believe the current model over earlier versions.")
    ] = False,
    weights: training_options.Weights = None,
    effort: training_options.Effort = None,
) -> None:
    """Roll a model's window on: match a new day to its fish, train, and promote if no worse.

    With --model alone, it learns from the footage that a recording has left in that folder.

    Example: zfd retrain 2027-03-02 --model model
    """
    from zfd.identity.gallery import WINDOWS, Window
    from zfd.identity.model import model_folder, require_training

    require_training()
    if model is None and not (source and source.is_file()):
        raise ZfdError("give a service's config file, or a model with --model")
    from zfd.models import from_footage, from_photos

    usual = WINDOWS["photo" if source and model else "crop"]
    sizes = Window(anchors or usual.anchors, window or usual.newest)
    if source is None or model is None:
        given, failures = sizes if anchors or window else None, []
        for folder in [model_folder(model)] if model else _service_models(Path(source or ""), tank):
            try:
                from_footage.learn_footage(folder, typer.echo, given, trust, effort or 1.0)
            except ZfdError as error:
                failures.append(str(error) if model or tank else f"{folder.parent.name}: {error}")
        if failures:
            raise ZfdError("; ".join(failures))
    else:
        matches = tuple(
            (group, fish) for group, _, fish in (m.rpartition("=") for m in match or ())
        )
        step = from_photos.DailyStep(sizes, rule, matches, trust, weights, effort or 1.0)
        from_photos.retrain(source, model, step, typer.echo)


def _service_models(path: Path, name: str | None) -> list[Path]:
    from zfd.facility.config import read_config
    from zfd.identity.glimpses import episode_files
    from zfd.identity.model import MODEL_FOLDER

    config = read_config(path)
    tanks = [tank for tank in config.tanks if tank.identify and name in (None, tank.name)]
    if not tanks:
        raise ZfdError(f"{path}: no tank {f'named {name} ' * bool(name)}has identify = true")
    folders = [config.folder(tank) / MODEL_FOLDER for tank in tanks]
    return [folder for folder in folders if episode_files(folder)] or folders[:1]
