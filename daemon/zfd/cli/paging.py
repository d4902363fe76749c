"""Opening the browser page from a command."""

import os
import secrets
import socket
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from zfd.core.arrays import Grey
    from zfd.web.site import Access, Place

Http = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Where to listen; by default a free port on 127.0.0.1."),
]
Browser = Annotated[bool, typer.Option(help="Open a browser, when run from a terminal.")]


def claim_page(http: str | None) -> tuple[socket.socket, "Access"]:
    """Listen. An address that other machines could reach gets a fresh token."""
    from zfd.bus.addresses import is_loopback
    from zfd.web.site import Access, listen, read_address

    host, port = read_address(http) if http else ("127.0.0.1", 0)
    token = None if is_loopback(host) else secrets.token_urlsafe(24)
    return listen(host, port), Access(host, token)


def announce(listener: socket.socket, access: "Access", browser: bool) -> None:
    """Print the page's address, and open it for someone at a terminal."""
    import webbrowser

    from zfd.web.site import page_address

    address = page_address(listener) + (f"#token={access.token}" if access.token else "")
    typer.echo(f"The page is at {address}")
    if browser and is_attended() and _has_screen():
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def is_attended() -> bool:
    """Say whether a person is at the terminal."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def show_page(
    places: list["Place"],
    claimed: tuple[socket.socket, "Access"],
    browser: bool,
    samples: list["Grey"] | None = None,
) -> None:
    """Serve the page until Ctrl-C."""
    from zfd.web.server import make_server
    from zfd.web.site import Site

    listener, access = claimed
    server = make_server(Site(tuple(places), access), samples)
    announce(listener, access, browser)
    typer.echo("Press Ctrl-C to end.")
    with listener, suppress(KeyboardInterrupt):
        server.run([listener])


def _has_screen() -> bool:
    """Without one, a text browser would take the terminal over."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
