"""The public socket. Sending never waits: a subscriber that lags loses messages."""

import fcntl
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import zmq

from zfd.bus.addresses import is_loopback, split_address
from zfd.bus.messages import TOPICS, Message, topic
from zfd.core.errors import ZfdError

QUEUED_MESSAGES = 5000
"""For each subscriber: over a minute of a 60 frames/s camera."""
LINGER_MS = 500


class Publisher:
    """Binds an endpoint on this machine or joins the service's proxy, and numbers each topic's
    messages."""

    def __init__(self, endpoint: str, to_proxy: bool = False) -> None:
        self.run = uuid.uuid4().hex[:12]
        self._counts: dict[bytes, int] = {}
        self._encoder = msgspec.json.Encoder()
        with ExitStack() as stack:
            context = stack.enter_context(zmq.Context())
            self._socket = stack.enter_context(context.socket(zmq.PUB))
            self._socket.sndhwm, self._socket.linger = QUEUED_MESSAGES, LINGER_MS
            if to_proxy:
                self._socket.connect(endpoint)
            else:
                bind_public(self._socket, endpoint, stack)
            self._stack = stack.pop_all()

    def send(self, kind: str, tank: str, /, **fields: Any) -> Message:
        """Publish a message of one of TOPICS, made of these fields, the run and its number."""
        name = topic(kind, tank)
        self._counts[name] = seq = self._counts.get(name, -1) + 1
        message = TOPICS[kind](run=self.run, seq=seq, **fields)
        self._socket.send(name, zmq.SNDMORE)
        self._socket.send(self._encoder.encode(message))
        return message

    def close(self) -> None:
        """Give subscribers a moment to take the last messages, and unbind."""
        self._stack.close()


def bind_public(
    socket: zmq.Socket[bytes], endpoint: str, stack: ExitStack, secured: bool = False
) -> None:
    """Bind a socket for subscribers. Only a `secured` one may face the network."""
    socket.setsockopt(zmq.MAXMSGSIZE, 4096)  # subscribers send only their topics
    socket.setsockopt(zmq.IPV6, "[" in endpoint)
    try:
        _claim(endpoint, stack, secured)
        socket.bind(endpoint.replace("//localhost:", "//127.0.0.1:"))
    except (zmq.ZMQError, OSError) as error:
        busy = error.errno == zmq.EADDRINUSE or isinstance(error, BlockingIOError)
        reason = "the address is already in use" if busy else error.strerror
        raise ZfdError(f"cannot publish on {endpoint}: {reason}") from None


def _claim(endpoint: str, stack: ExitStack, secured: bool) -> None:
    """Refuse an address that others could reach, and lock an ipc path, which a bind would steal."""
    if endpoint.startswith("ipc://"):
        path = Path(endpoint.removeprefix("ipc://"))
        if path.exists() and not path.is_socket():
            raise ZfdError(f"cannot publish on {endpoint}: a file of that name is in the way")
        lock = stack.enter_context(Path(f"{path}.lock").open("a"))  # noqa: SIM115
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return
    address = split_address(endpoint.removeprefix("tcp://"))
    if not (address and endpoint.startswith("tcp://")):
        raise ZfdError(
            f"cannot publish on {endpoint}: write it as tcp://127.0.0.1:5556 or ipc://PATH"
        )
    if not (secured or is_loopback(address[0])):
        raise ZfdError(
            f"cannot publish on {endpoint}: anyone on the network could listen;"
            f" use tcp://127.0.0.1:{address[1]}, or a service with [curve] keys"
        )
