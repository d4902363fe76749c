"""What a page shows, and who may see it. Nothing heavy is imported here."""

import socket

import msgspec

from zfd.bus.addresses import is_loopback, split_address
from zfd.core.errors import ZfdError

MIN_TOKEN_LENGTH = 16


class Drawing(msgspec.Struct, frozen=True):
    """Where a tank's layout is saved, and the preset or file that an editor starts from.

    `fish` overrides the layout's own numbers. `zones` must exist, since alert rules name them.
    """

    file: str
    start: str | None = None
    fish: int | None = None
    zones: tuple[str, ...] = ()


class Place(msgspec.Struct, frozen=True, omit_defaults=True):
    """One tank of the page: a recording's folder, a layout to draw, or both.

    `lights` are the minutes of the local day at which they go on and off.
    """

    name: str
    folder: str | None = None
    drawing: Drawing | None = None
    lights: tuple[int, int] | None = None


class Access(msgspec.Struct, frozen=True):
    """The address listened on, other names for it, and the token that requests need."""

    host: str
    token: str | None = None
    hosts: tuple[str, ...] = ()


class Service(msgspec.Struct, frozen=True):
    """Where a service's statuses are heard, and its data folder."""

    endpoint: str
    keys: tuple[str, str] | None
    data_dir: str


class Site(msgspec.Struct, frozen=True):
    """All that the web server runs on."""

    places: tuple[Place, ...]
    access: Access
    service: Service | None = None


def read_address(address: str) -> tuple[str, int]:
    """Return the host and the port of an address such as 127.0.0.1:8080."""
    if not (parts := split_address(address.removeprefix("http://").removesuffix("/"))):
        raise ZfdError(f'{address!r} is no address; write it as "127.0.0.1:8080"')
    return parts


def listen(host: str, port: int) -> socket.socket:
    """Claim a port, or any free one for 0. Requests wait there until a server takes them."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise ZfdError(f"cannot listen on {host}:{port}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def page_address(listener: socket.socket) -> str:
    """Return what to type into a browser."""
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def is_exposed(access: Access) -> bool:
    """Say whether other machines can reach the page, directly or through a proxy."""
    return bool(access.hosts) or not is_loopback(access.host)
