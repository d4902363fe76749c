"""Running the application: in a command's own process, or as a child.

A child's job is a Site, and its argument is the descriptor of a socket that listens already.
"""

import socket
import sys

import uvicorn

from zfd.core.arrays import Grey
from zfd.service.children import give_way, take_job
from zfd.service.heartbeats import Heart
from zfd.web.app import make_app
from zfd.web.site import Site

MOST_CONNECTIONS = 500
NICENESS = 5
STOP_S = 1


class _Server(uvicorn.Server):
    """Beats from the event loop, so that a supervisor learns when that hangs."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._heart = Heart()

    async def on_tick(self, counter: int) -> bool:
        if self._heart.is_due():
            self._heart.beat()
        return await super().on_tick(counter)


def make_server(site: Site, samples: list[Grey] | None = None) -> uvicorn.Server:
    """Return a server, which `run([listener])` runs until it is interrupted."""
    config = uvicorn.Config(
        make_app(site, samples), log_level="error", lifespan="off", ws="none", proxy_headers=False,
        server_header=False, limit_concurrency=MOST_CONNECTIONS, timeout_graceful_shutdown=STOP_S,
    )  # fmt: skip
    return _Server(config)


def main() -> None:
    """Serve until the parent ends."""
    site, _ = take_job(Site)
    server = make_server(site)
    give_way(NICENESS)
    server.run([socket.socket(fileno=int(sys.argv[1]))])


if __name__ == "__main__":
    main()
