"""The tanks' health for Prometheus."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from zfd.store.folders import free_bytes
from zfd.web.tanks import Tank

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
    def __init__(self, tanks: dict[str, Tank], data_dir: str) -> None:
        self._tanks, self._data_dir = tanks, data_dir

    def collect(self) -> Iterator[Metric]:
        statuses = {name: status for name, tank in self._tanks.items() if (status := tank.status())}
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
            "zfd_disk_free_bytes", "Room in the data folder", free_bytes(self._data_dir)
        )


def router(tanks: dict[str, Tank], data_dir: str) -> APIRouter:
    """Return the route /metrics."""
    routes, registry = APIRouter(), CollectorRegistry()
    registry.register(_Collector(tanks, data_dir))

    @routes.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
