"""zfd explain"""

import typer

from zfd.cli import options, training_options


def explain(
    model: training_options.ModelFolder,
    out: options.ReportFolder,
    weights: training_options.Weights = None,
    effort: training_options.Effort = None,
) -> None:
    """Show what a model tells fish apart by: activation maps, and tests of colour, pattern and
    shape.

    Example: zfd explain model --out explained
    """
    from zfd.identity.model import model_folder, require_training

    require_training()
    from zfd.models.explanation_report import explanation_sections
    from zfd.reports.page import write_report

    with options.output_folder(out):
        sections = explanation_sections(model_folder(model), weights, effort or 1.0)
        report = write_report(out, f"What {model.resolve().name} tells fish apart by", sections)
    typer.echo(f"Wrote {report}")
