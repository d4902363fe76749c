"""The identifier process: takes Seen from any number of trackers, and sends each its Answer."""

import time

import msgspec
import numpy as np
import zmq

from zfd.identity.glimpses import TRACKLET, Glimpses
from zfd.service.children import give_way, take_job
from zfd.service.heartbeats import Heart
from zfd.service.naming.identifying import TankIdentifier
from zfd.service.naming.identity_wire import Seen
from zfd.service.naming.training import Trainer

QUEUED_BATCHES = 16
STALE_S = 1.0
"""The crops of a live batch that has waited this long are passed over, so that names catch up."""
FORGET_S = 600.0


def main() -> None:
    """Serve the endpoint that is the job."""
    endpoint, _ = take_job(str)
    give_way(5)
    heart, trainer = Heart(), Trainer()
    tanks: dict[str, tuple[TankIdentifier, float]] = {}
    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        socket.rcvhwm = QUEUED_BATCHES
        socket.bind(endpoint)
        while True:
            if heart.is_due():
                heart.beat()
            if not socket.poll(500):
                continue
            sender, head, pixels = socket.recv_multipart()
            seen, now_s = msgspec.msgpack.decode(head, type=Seen), time.monotonic()
            crops = np.frombuffer(pixels, np.uint8).reshape(seen.crop_shape)
            kept = 0 if seen.job.live and now_s - seen.monotonic_s > STALE_S else None
            owners = np.frombuffer(seen.owners, np.int64)
            glimpses = Glimpses(
                np.frombuffer(seen.tracklets, TRACKLET), owners[:kept], crops[:kept]
            )
            tank, _ = tanks.get(seen.job.model, (None, 0))
            if tank is None or tank.job != seen.job:
                tanks = {model: each for model, each in tanks.items() if now_s - each[1] < FORGET_S}
                tank = TankIdentifier(seen.job, trainer)
            tanks[seen.job.model] = tank, now_s
            socket.send_multipart(
                [sender, msgspec.msgpack.encode(tank.handle(glimpses, seen.last))]
            )


if __name__ == "__main__":
    main()
