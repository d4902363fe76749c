"""The `zfd` command."""

import gc
import os
import sys

import typer

from zfd.cli import (
    analyze,
    batch,
    cluster,
    compare,
    demo,
    doctor,
    explain,
    export,
    fish,
    identify,
    inspect,
    keys,
    layout,
    model,
    protocol,
    record,
    replay,
    retrain,
    serve,
    simulate,
    status,
    summary,
    train,
    view,
    watch,
)
from zfd.core.errors import ZfdError

GC_ALLOCATIONS = 20_000
"""Between collections. Python's 700 spends a tenth of start-up on walking freshly made modules."""

app = typer.Typer(
    help="Track zebrafish from a video or a camera, live and with no tuning.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    record.record,
    view.view,
    export.export,
    analyze.analyze,
    compare.compare,
    cluster.cluster,
    batch.batch,
    summary.summary,
    inspect.inspect,
    watch.watch,
    replay.replay,
    serve.serve,
    status.status,
    keys.keys,
    train.train,
    retrain.retrain,
    identify.identify,
    protocol.protocol,
    explain.explain,
    simulate.simulate,
    demo.demo,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(layout.app, name="layout")
app.add_typer(fish.app, name="fish")
app.add_typer(model.app, name="model")


def main() -> None:
    """Run a command; a failure that the user can mend is one line and exit status 1."""
    # zfd's matrices are tiny, and an idle pool of BLAS threads costs start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(GC_ALLOCATIONS)
    try:
        app(prog_name="zfd")
    except ZfdError as error:
        sys.exit(f"zfd: {' '.join(str(error).splitlines())}")
    except OSError as error:
        sys.exit(f"zfd: {error.filename}: {error.strerror}" if error.filename else f"zfd: {error}")
