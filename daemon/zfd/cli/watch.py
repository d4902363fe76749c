"""zfd watch"""

import time
from contextlib import suppress
from typing import Annotated

import msgspec
import typer

from zfd.bus.messages import DEFAULT_ENDPOINT, EventMessage, Message, Tracks
from zfd.cli import options

TRACKS_EVERY_S = 1.0
MOST_FISH = 8


def watch(
    endpoint: Annotated[str, typer.Argument(help="Where zfd publishes.")] = DEFAULT_ENDPOINT,
    tank: Annotated[str | None, typer.Option(help="Show this tank only.")] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print every message as a JSON line.")
    ] = False,
    duration: options.Duration = None,
    keys: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="PUBLIC SECRET", help="For CURVE: the service's key file, and yours."),
    ] = None,
) -> None:
    """Show live events and status, and positions once a second. Ctrl-C ends it.

    Example: zfd watch tcp://127.0.0.1:5556
    """
    from zfd.bus.client import Subscriber

    end_s = time.monotonic() + (duration or float("inf"))
    due_s: dict[str, float] = {}
    with Subscriber(endpoint, tank=tank, keys=keys) as subscriber, suppress(KeyboardInterrupt):
        typer.echo(f"Listening to {endpoint}", err=True)
        while time.monotonic() < end_s:
            if (received := subscriber.receive(timeout_s=0.2)) is None:
                continue
            name, message = received
            if json:
                typer.echo(msgspec.json.encode({"tank": name, **msgspec.to_builtins(message)}))
            elif not isinstance(message, Tracks):
                typer.echo(f"{name}  {_describe(message)}")
            elif time.monotonic() >= due_s.get(name, 0):
                due_s[name] = time.monotonic() + TRACKS_EVERY_S
                typer.echo(f"{name}  {_describe(message)}")


def _describe(message: Message) -> str:
    if isinstance(message, Tracks):
        places = [f"{p.fish or p.track} ({p.x_px:.0f}, {p.y_px:.0f})" for p in message.tracks]
        more = " …" * (len(places) > MOST_FISH)
        return f"tracks  frame {message.frame}: {'  '.join(places[:MOST_FISH]) or 'no fish'}{more}"
    if isinstance(message, EventMessage):
        fields = msgspec.to_builtins(message)
        details = (
            f"{k} {v}" for k, v in fields.items() if k not in ("run", "seq", "kind", "time_s")
        )
        return f"event   {message.kind}: {', '.join(details)}"
    return (
        f"status  {message.state}, {message.fps:g} frames/s,"
        f" {message.fish_seen} of {message.fish} fish, {message.dropped} dropped"
    )
