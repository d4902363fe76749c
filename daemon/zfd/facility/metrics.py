"""The tanks' health for Prometheus."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from zfd.bus.messages import Status
from zfd.bus.publisher import is_loopback
from zfd.core.errors import ZfdError

GAUGES = {
    "fps": "Frames tracked in the last second",
    "fish": "Fish expected",
    "fish_seen": "Fish seen in the last frame",
}
COUNTERS = {
    "frames": "Frames tracked by the tank's current process",
    "dropped": "Frames dropped by the tank's current process",
    "restarts": "Times that the tank's process died or hung",
}


class _Collector:
    def __init__(
        self, statuses: Callable[[], dict[str, Status]], free_bytes: Callable[[], int]
    ) -> None:
        self._statuses, self._free_bytes = statuses, free_bytes

    def collect(self) -> Iterator[Metric]:
        statuses = self._statuses()
        up = GaugeMetricFamily("zfd_tank_up", "Whether frames are coming in", labels=["tank"])
        alerts = GaugeMetricFamily("zfd_alert", "An alert that is active", labels=["tank", "alert"])
        for tank, status in statuses.items():
            up.add_metric([tank], status.state != "down" and status.fps > 0)
            for name in status.alerts:
                alerts.add_metric([tank, name], 1)
        yield from (up, alerts)
        for kind, fields in ((GaugeMetricFamily, GAUGES), (CounterMetricFamily, COUNTERS)):
            for field, text in fields.items():
                family = kind(f"zfd_{field}", text, labels=["tank"])
                for tank, status in statuses.items():
                    family.add_metric([tank], getattr(status, field) or 0)
                yield family
        yield GaugeMetricFamily(
            "zfd_disk_free_bytes", "Room in the data folder", self._free_bytes()
        )


def serve_metrics(
    address: str,
    statuses: Callable[[], dict[str, Status]],
    free_bytes: Callable[[], int],
    stack: ExitStack,
) -> None:
    """Answer at /metrics, from a thread, until the stack closes."""
    match = re.fullmatch(r"(?:http://)?\[?(.+?)\]?:([0-9]{1,5})/?", address)
    if not match or not is_loopback(match[1]) or not 0 < int(match[2]) < 2**16:
        raise ZfdError(
            'http: give an address on this machine, such as "127.0.0.1:8080", or "" for none'
        )
    registry = CollectorRegistry()
    registry.register(_Collector(statuses, free_bytes))
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(int(match[2]), match[1], registry)
    except OSError as error:
        raise ZfdError(f"http: cannot listen on {address}: {error.strerror}") from None
    stack.callback(server.server_close)
    stack.callback(server.shutdown)
