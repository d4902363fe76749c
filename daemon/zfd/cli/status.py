"""zfd status"""

import time
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from zfd.bus.messages import DEFAULT_ENDPOINT, Status
from zfd.core.errors import ZfdError

ANSWER_S = 3.0
ROUND_S = 0.25
"""A service sends all its tanks' statuses together."""


def status(
    service: Annotated[
        str, typer.Argument(help="Its config file, or where it publishes.")
    ] = DEFAULT_ENDPOINT,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show each tank of a running service.

    Example: zfd status zfd.toml
    """
    from zfd.bus.client import Subscriber

    endpoint, keys = service, None
    if "://" not in service:
        from zfd.facility.config import read_config

        endpoint, keys = read_config(Path(service)).own_subscription()
    tanks: dict[str, Status] = {}
    with Subscriber(endpoint, kinds=["status"], keys=keys) as subscriber:
        end_s = time.monotonic() + ANSWER_S
        while received := subscriber.receive(max(end_s - time.monotonic(), 0)):
            assert isinstance(received.message, Status)
            end_s = end_s if tanks else time.monotonic() + ROUND_S
            tanks[received.tank] = received.message
    if not tanks:
        raise ZfdError(f"no zfd is publishing on {endpoint}")
    if json:
        rows = [{"tank": name, **msgspec.to_builtins(tank)} for name, tank in tanks.items()]
        typer.echo(msgspec.json.format(msgspec.json.encode({"tanks": rows})))
    else:
        from zfd.cli.showing import show_statuses

        show_statuses(tanks)
