"""A typed subscriber."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import msgspec
import zmq

from zfd.bus.keys import read_keys
from zfd.bus.messages import DEFAULT_ENDPOINT, TOPICS, Message, topic
from zfd.core.errors import ZfdError

KEEPALIVE_S = 10
CURVE_OPTIONS = zmq.CURVE_SERVERKEY, zmq.CURVE_PUBLICKEY, zmq.CURVE_SECRETKEY


class Received(NamedTuple):
    """A message and the tank that sent it."""

    tank: str
    message: Message


class Subscriber:
    """Receives from a zfd that may start later, and reconnects by itself.

    `missed` counts the messages that were lost since the first of each topic arrived.
    """

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        *,
        tank: str | None = None,
        kinds: Iterable[str] = tuple(TOPICS),
        keys: tuple[str, str] | None = None,
    ) -> None:
        """`keys`, for a service with CURVE, are its public key file and your secret one."""
        curve = keys and (read_keys(keys[0])[0], *read_keys(keys[1], secret=True))
        self.missed = 0
        self._last: dict[bytes, Message] = {}
        self._decoders = {kind: msgspec.json.Decoder(TOPICS[kind]) for kind in kinds}
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        self._socket.setsockopt(zmq.LINGER, 0)
        # A machine that loses its power closes nothing; only a probe shows that it is gone.
        self._socket.setsockopt(zmq.TCP_KEEPALIVE, 1)
        self._socket.setsockopt(zmq.TCP_KEEPALIVE_IDLE, KEEPALIVE_S)
        self._socket.setsockopt(zmq.IPV6, "[" in endpoint)
        for option, key in zip(CURVE_OPTIONS, curve or (), strict=False):
            self._socket.setsockopt(option, key)
        for kind in self._decoders:
            self._socket.subscribe(topic(kind, tank))
        try:
            self._socket.connect(endpoint)
        except zmq.ZMQError:
            self.close()
            raise ZfdError(f"{endpoint} is no endpoint; write it as {DEFAULT_ENDPOINT}") from None

    def receive(self, timeout_s: float | None = None) -> Received | None:
        """Return the next message, or None if there is none within the timeout."""
        if timeout_s is not None and not self._socket.poll(round(timeout_s * 1000)):
            return None
        name, body = self._socket.recv_multipart()
        kind, tank, _ = name.decode().split("/")
        message = self._decoders[kind].decode(body)
        last = self._last.get(name)
        if last:
            self.missed += message.seq - (last.seq + 1 if last.run == message.run else 0)
        self._last[name] = message
        return Received(tank, message)

    def __iter__(self) -> Iterator[Received]:
        return iter(self.receive, None)

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
