"""The service's public socket, which passes on what every tank publishes."""

import logging
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress

import zmq
from zmq.auth.thread import ThreadAuthenticator

from zfd.bus.keys import read_keys
from zfd.bus.publisher import bind_public

QUEUED_MESSAGES = 20_000
"""For each subscriber: about twenty seconds of thirty tanks."""


class Proxy:
    """With `keys`, the service's secret key file and its clients' public ones, it uses CURVE."""

    def __init__(self, inner: str, public: str, keys: tuple[str, Iterable[str]] | None) -> None:
        self._allowed: set[bytes] = set()
        with ExitStack() as stack, ExitStack() as sockets:
            self._context = zmq.Context()
            self._context.setsockopt(zmq.LINGER, 0)
            stack.callback(self._context.term)
            tanks, subscribers = (
                sockets.enter_context(self._context.socket(kind)) for kind in (zmq.XSUB, zmq.XPUB)
            )
            subscribers.sndhwm = QUEUED_MESSAGES
            if keys:
                self._own, subscribers.curve_secretkey = read_keys(keys[0], secret=True)
                subscribers.curve_server = True
                self.allow(keys[1])
                # Without an authenticator, CURVE would admit any key.
                authenticator = ThreadAuthenticator(
                    self._context, log=logging.getLogger("zmq.auth")
                )
                authenticator.start()
                stack.callback(authenticator.stop)
                authenticator.configure_curve_callback("*", self)
            bind_public(subscribers, public, stack, secured=bool(keys))
            tanks.bind(inner)
            threading.Thread(target=_forward, args=(tanks, subscribers), daemon=True).start()
            sockets.pop_all()  # they are now the thread's to close
            self._stack = stack.pop_all()

    def allow(self, clients: Iterable[str]) -> None:
        """Admit these clients from now on, and the service's own key, which `zfd status` uses."""
        self._allowed = {read_keys(path)[0] for path in clients} | {self._own}

    def callback(self, domain: str, key: bytes) -> bool:
        """Answer the authenticator."""
        return key in self._allowed

    def close(self) -> None:
        """Unbind."""
        self._stack.close()


def _forward(tanks: zmq.Socket[bytes], subscribers: zmq.Socket[bytes]) -> None:
    with tanks, subscribers, suppress(zmq.ContextTerminated):
        zmq.proxy(tanks, subscribers)
