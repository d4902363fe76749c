"""zfd serve"""

import logging
import os
import signal
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer


def serve(
    config: Annotated[Path, typer.Argument(help="A config file; see docs/service.md.")],
) -> None:
    """Record every tank of a config file, and serve the page, until stopped. SIGHUP reloads.

    Example: zfd serve zfd.toml
    """
    stop, reload = threading.Event(), threading.Event()
    for number, event in ((signal.SIGINT, stop), (signal.SIGTERM, stop), (signal.SIGHUP, reload)):
        signal.signal(number, lambda *_, event=event: event.set())
    from zfd.facility.supervisor import Supervisor

    handler, dated = logging.StreamHandler(), "JOURNAL_STREAM" not in os.environ
    handler.setFormatter(
        logging.Formatter("%(asctime)s " * dated + "%(message)s", "%Y-%m-%d %H:%M:%S")
    )
    logging.getLogger("zfd").addHandler(handler)
    logging.getLogger("zfd").setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())  # libraries' messages may hold a URL
    with ExitStack() as stack:
        Supervisor(config, stack).run(stop, reload)
