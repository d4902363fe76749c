"""zfd model"""

from typing import TYPE_CHECKING

import typer

from zfd.cli.training_options import ModelFolder

if TYPE_CHECKING:
    from zfd.identity.model import Version

app = typer.Typer(
    help="Look at a model, or roll it back.", no_args_is_help=True, rich_markup_mode=None
)


def show_accuracy(version: "Version") -> str:
    """Say how a version did."""
    if version.accuracy is None:
        return "Accuracy is unmeasured: each fish has one picture."
    return (
        f"It named {version.accuracy:.1%} of {version.held_back} held-back later pictures rightly."
    )


@app.command()
def show(model: ModelFolder) -> None:
    """List a model's fish and versions.

    Example: zfd model show run1
    """
    from zfd.identity.model import model_folder, read_card

    card = read_card(model_folder(model))
    typer.echo(
        "{}, on {}×{} {}s".format(card.backbone, *card.preparation.size_px, card.preparation.kind)
    )
    for fish in card.fish:
        unlearnt = fish.number not in card.version.outputs
        typer.echo(
            f"  {fish.name}" + (" (retired)" if fish.retired else " (not yet learnt)" * unlearnt)
        )
    for version in card.versions:
        typer.echo(
            f"Version {version.number}{' (in use)' * (version == card.version)},"
            f" {version.trained_utc:%Y-%m-%d %H:%M} UTC, {version.pictures} pictures."
            f" {show_accuracy(version)}"
        )


@app.command()
def rollback(model: ModelFolder) -> None:
    """Go back to the version before. A running recording follows.

    Example: zfd model rollback data/rack1-a
    """
    from zfd.identity.model import model_folder, roll_back

    typer.echo(f"Version {roll_back(model_folder(model)).version.number} is in use.")
