"""zfd protocol"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options, training_options
from zfd.core.errors import ZfdError


def protocol(
    photos: Annotated[Path, typer.Argument(help="A folder of <YYYY-MM-DD>/<fish>/<image>.")],
    out: options.ReportFolder,
    backbone: training_options.BackboneName = "resnet18",
    target: Annotated[float, typer.Option(min=0.5, max=1, help="The accuracy to reach.")] = 0.95,
    weights: training_options.Weights = None,
    size: training_options.Size = None,
    augment: training_options.Augment = "light",
) -> None:
    """Find how many photos a fish the rolling window needs, from two days of photos or more.

    Example: zfd protocol photos --out protocol
    """
    from zfd.identity.model import require_training

    require_training()
    if backbone == "cnn":
        raise ZfdError("the protocol fits hundreds of heads, so it needs a pretrained --backbone")
    from zfd.core.files import write_json
    from zfd.models.from_photos import Choices, labelled_photos
    from zfd.models.learning import Learner
    from zfd.models.protocol import run_protocol
    from zfd.models.protocol_report import advice, protocol_sections
    from zfd.reports.page import write_report

    with options.output_folder(out):
        choices = Choices(backbone, False, weights, training_options.network_size(size), augment)
        card, gallery = labelled_photos(photos, choices, typer.echo)
        if gallery.days[0] == gallery.days[-1]:
            raise ZfdError(
                f"{photos}: the protocol needs two days or more, as <YYYY-MM-DD>/<fish>/<image>"
            )
        found = run_protocol(Learner(card, None, weights), gallery, target)
        write_json(out / "protocol.json", found._asdict() | {"cross_day": found.cross_day.tolist()})
        report = write_report(
            out, "The rolling window's size", protocol_sections(found, card, target)
        )
    typer.echo(f"{advice(found, target)}\nWrote {report}")
