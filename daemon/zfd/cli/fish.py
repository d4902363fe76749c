"""zfd fish"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.cli.training_options import ModelFolder, Weights

app = typer.Typer(help="Rename, add and retire fish.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def rename(model: ModelFolder, name: str, new_name: str) -> None:
    """Rename a fish in a model or, given a recording, in its stored names too.

    Example: zfd fish rename run1 fish-3 ada
    """
    from zfd.service.naming.renaming import rename

    rename(model, name, new_name)
    typer.echo(f"{name} is now {new_name}.")


@app.command()
def add(
    model: ModelFolder,
    name: str,
    photos: Annotated[
        Path | None, typer.Argument(help="Its photos, for a model of photos.")
    ] = None,
    weights: Weights = None,
) -> None:
    """Add a fish: from its photos, or as the stranger in the next footage that is learnt.

    Example: zfd fish add model bo photos-of-bo
    """
    from zfd.identity.model import expect_fish, model_folder, require_training

    if photos is None:
        expect_fish(model_folder(model), name)
        typer.echo(f"The stranger in the next footage that is learnt will be {name}.")
        return
    require_training()
    from zfd.models.from_photos import add_fish

    card = add_fish(model_folder(model), name, photos, weights, typer.echo)
    typer.echo(f"Version {card.version.number} knows {name}.")


@app.command()
def retire(
    model: ModelFolder,
    name: str,
    undo: Annotated[bool, typer.Option("--undo", help="Give the name again.")] = False,
) -> None:
    """Stop giving a fish's name. What is stored keeps it.

    Example: zfd fish retire data/rack1-a ada
    """
    from zfd.identity.model import model_folder, retire_fish

    retire_fish(model_folder(model), name, not undo)
    typer.echo(f"{name} is {'back' if undo else 'retired'}.")
