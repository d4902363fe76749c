"""The service's own process: starts the others, gathers their health, and tells people."""

import logging
import os
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec
from apprise import Apprise

from zfd.bus.messages import Status
from zfd.bus.proxy import Proxy
from zfd.bus.publisher import Publisher
from zfd.core.errors import ZfdError
from zfd.facility import systemd
from zfd.facility.alerts import Alerter, receivers
from zfd.facility.config import Config, read_config
from zfd.facility.hosting import service_site
from zfd.facility.jobs import Report, tank_job, tank_jobs
from zfd.facility.nursery import Nursery
from zfd.facility.supervised import Supervised
from zfd.service.children import SocketFolder
from zfd.service.reporting import STATUS_S, Progress
from zfd.store.folders import claim_folder, free_bytes
from zfd.web.site import Site, listen, page_address, read_address

TICK_S = 0.1
START_STEP_S = 0.04
"""The time between two starts, for each tank there is."""
FIXED_KEYS = "data_dir", "publish", "http"
DISK_CLEAR = 1.2
"""A disk alert clears at this multiple of its limit."""
SERVICE = "zfd service"

log = logging.getLogger("zfd")


class Supervisor:
    """Made ready by its constructor, which refuses a bad config before anything is started."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._config = path, read_config(path)
        config = self._config
        self._jobs, (senders, self._site) = tank_jobs(config, path), self._outlets(config)
        stack.callback(
            os.close, claim_folder(Path(config.data_dir), "another zfd is serving this folder")
        )
        sockets = stack.enter_context(closing(SocketFolder()))
        self._endpoints = sockets.endpoint("proxy"), sockets.endpoint("identity")
        keys = (config.curve.key, config.curve.clients) if config.curve else None
        self._proxy = stack.enter_context(closing(Proxy(self._endpoints[0], config.publish, keys)))
        self._publisher = stack.enter_context(closing(Publisher(self._endpoints[0], to_proxy=True)))
        self._web, self._address = None, ""
        if self._site:
            # The port stays open while the page's process starts again, so that requests wait.
            listener = stack.enter_context(listen(*read_address(config.http)))
            self._web = Supervised("web", "zfd.web.server", self._site, lent=(listener.fileno(),))
            self._address = page_address(listener)
        self._stamps: dict[str, tuple[int, int, int] | None] = {}
        self._nursery = stack.enter_context(closing(Nursery()))
        self._alerter = Alerter(Path(config.data_dir))
        self._alerter.send_to(senders)
        self._tanks: dict[str, Supervised] = {}
        self._identifier = Supervised(
            "identifier", "zfd.service.naming.identifier_process", self._endpoints[1]
        )
        self._down_s: dict[str, float] = {}
        self._logged: dict[str, str] = {}
        self._next_start_s = 0.0
        stack.callback(self._stop_children)

    def run(self, stop: threading.Event, reload: threading.Event) -> None:
        """Supervise until stopped."""
        log.info("serving %d tank(s) on %s", len(self._jobs), self._config.publish)
        if self._web:
            log.info("the page is at %s", self._address)
        systemd.notify("READY=1")
        status_s = time.monotonic()
        while not stop.is_set():
            if reload.is_set():
                reload.clear()
                self._reload()
            self._tend_children()
            if time.monotonic() >= status_s:
                status_s = max(status_s + STATUS_S, time.monotonic())
                self._take_stock()
                self._follow_layouts()
            time.sleep(TICK_S)
        systemd.notify("STOPPING=1")

    def _outlets(self, config: Config) -> tuple[dict[str, Apprise], Site | None]:
        """Return who is sent alerts, and the page."""
        try:
            return receivers(config.alerts.urls), service_site(config)
        except ZfdError as error:
            raise ZfdError(f"{self._path}: {error}") from None

    def _follow_layouts(self) -> None:
        """Take up layout files that have been saved, without reading the config again."""
        for tank in self._config.tanks:
            stamp = _stamp(self._config.layout_file(tank))
            if self._stamps.get(tank.name) != stamp:
                self._stamps[tank.name] = stamp
                try:
                    self._jobs[tank.name] = tank_job(self._config, tank)
                except ZfdError as error:
                    log.error(
                        "%s: the layout is refused, and the old one stays: %s", tank.name, error
                    )

    def _reload(self) -> None:
        systemd.notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            config = read_config(self._path)
            jobs, (senders, site) = tank_jobs(config, self._path), self._outlets(config)
            changed = [
                key for key in FIXED_KEYS if getattr(config, key) != getattr(self._config, key)
            ]
            changed += ["curve.key"] * (
                getattr(config.curve, "key", 0) != getattr(self._config.curve, "key", 0)
            )
            if changed:
                raise ZfdError(f"{self._path}: {changed[0]}: changing it needs a restart")
            if config.curve:
                self._proxy.allow(config.curve.clients)
        except ZfdError as error:
            log.error("the config is refused, and the old one stays: %s", error)
        else:
            self._config, self._jobs, self._site = config, jobs, site
            self._alerter.send_to(senders)
            log.info("reloaded: %d tank(s)", len(jobs))
        systemd.notify("READY=1")

    def _tend_children(self) -> None:
        for name, tank in list(self._tanks.items()):
            tank.watch()
            if tank.job != self._jobs.get(name):
                tank.ask_to_stop()
                if tank.pid is None:
                    del self._tanks[name]
        for name, job in self._jobs.items():
            if name not in self._tanks:
                self._tanks[name] = Supervised(
                    name, "zfd.facility.tank_process", job, *self._endpoints
                )
        # Calibrating costs far more than tracking, so tanks that start together take turns.
        if time.monotonic() >= self._next_start_s and any(
            tank.start_if_due(self._nursery) for tank in self._tanks.values()
        ):
            self._next_start_s = time.monotonic() + min(
                START_STEP_S * len(self._tanks), 2 / (os.cpu_count() or 1)
            )
        self._identifier.watch()
        if any(job.training for job in self._jobs.values()):
            self._identifier.start_if_due(self._nursery)
        else:
            self._identifier.ask_to_stop()
        if self._web:
            self._web.watch()
            if self._web.job != self._site:
                self._web.job = self._site
                self._web.ask_to_stop()
            self._web.start_if_due(self._nursery)

    def _take_stock(self) -> None:
        free_gb, least_gb = free_bytes(self._config.data_dir) / 1e9, self._config.alerts.disk_gb
        if free_gb < least_gb or free_gb >= DISK_CLEAR * least_gb:
            text = f"{free_gb:.1f} GB are free in {self._config.data_dir}"
            self._alerter.update(SERVICE, {"disk low": text * (free_gb < least_gb)})
        up = sum(self._status(name, self._tanks[name]).state != "down" for name in self._jobs)
        systemd.notify(f"WATCHDOG=1\nSTATUS={up} of {len(self._jobs)} tanks are up")

    def _status(self, name: str, tank: Supervised) -> Status:
        report = Report(Progress("down" if tank.failure else "starting"), tank.failure)
        if tank.beat:
            try:
                report = msgspec.json.decode(tank.beat, type=Report)
            except msgspec.DecodeError:  # cut short in a full pipe
                report = Report(Progress("stalled"))
        progress, conditions = report.progress, dict(report.conditions)
        if progress.fps > 0 and progress.state != "down":
            self._down_s.pop(name, None)
            conditions["camera down"] = ""
        elif (tank.beat or tank.failure) and time.monotonic() - self._down_s.setdefault(
            name, time.monotonic()
        ) >= self._config.alerts.camera_down:
            conditions["camera down"] = report.cause or "no frames are coming in"
        if progress.state in ("tracking", "down") and self._logged.get(name) != progress.state:
            self._logged[name] = progress.state
            log.info("%s: %s", name, ": ".join(filter(None, [progress.state, report.cause])))
        self._alerter.update(name, conditions)
        alerts = self._alerter.active.get(SERVICE, {}) | self._alerter.active[name]
        extra = {"cause": report.cause, "alerts": alerts, "restarts": tank.restarts}
        status = self._publisher.send("status", name, **progress._asdict(), **extra)
        assert isinstance(status, Status)
        return status

    def _stop_children(self) -> None:
        children = [*self._tanks.values(), self._identifier, *filter(None, [self._web])]
        for child in children:
            child.ask_to_stop()
        while any(child.pid for child in children):
            time.sleep(TICK_S / 2)
            for child in children:
                child.watch()


def _stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ino, status.st_size
