"""The service's config file. The field names are its keys; docs/service.md explains them."""

import datetime
import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import quote

from msgspec import Meta, field, structs

from zfd.bus.messages import DEFAULT_ENDPOINT
from zfd.capture.address import is_file
from zfd.core.errors import ZfdError
from zfd.core.toml import parse_table, read_text, typed
from zfd.core.words import Name, Seconds, Table, check_unique
from zfd.layouts.model import MAX_FISH

MAX_TANKS = 256
VARIABLE = re.compile(r"\$\{(\w+)\}")
MIN_RETENTION_S = 3600


class TimeOfDay(int):
    """Minutes after local midnight."""

    @classmethod
    def read(cls, value: object) -> Self:
        """Read "8:30", or TOML's own 08:30:00."""
        if isinstance(value, datetime.time):
            return cls(60 * value.hour + value.minute)
        if match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(:00)?", str(value).strip()):
            return cls(60 * int(match[1]) + int(match[2]))
        raise ValueError('write a time of day on the 24-hour clock, in quotes: "08:30"')


class Rule(Table, frozen=True, kw_only=True):
    """An alert for when a fish has entered a zone, or the last has left it, `after` so long."""

    name: Name
    zone: str
    event: Literal["enter", "exit"] = "enter"
    after: Seconds = Seconds(0)


class Tank(Table, frozen=True, kw_only=True):
    """One source. `source` may hold ${VARIABLES}."""

    name: Name
    source: str
    fish: Annotated[int, Meta(ge=1, le=MAX_FISH)] | None = None
    layout: str | None = None
    fps: Annotated[float, Meta(gt=0, le=10_000)] | None = None
    identify: bool = False
    retrain: Seconds = Seconds(86_400)
    effort: Annotated[float, Meta(gt=0, le=1000)] = 1.0
    frozen_after: Seconds = Seconds(10)
    lights_on: TimeOfDay | None = None
    lights_off: TimeOfDay | None = None
    rules: Annotated[tuple[Rule, ...], Meta(max_length=16)] = field(default=(), name="rule")

    def has_layout_file(self) -> bool:
        """Say whether `layout` names a file, and not a preset."""
        return "." in (self.layout or "")

    def lights(self) -> tuple[int, int] | None:
        """Return the minutes of the day at which the lights go on and off."""
        return None if self.lights_on is None else (int(self.lights_on), int(self.lights_off or 0))


class Alerts(Table, frozen=True, kw_only=True):
    """Where alerts go, and how long each condition must last."""

    urls: tuple[str, ...] = ()
    camera_down: Seconds = Seconds(30)
    fish_missing: Seconds = Seconds(600)
    motionless: Seconds = Seconds(3600)
    lights: Seconds = Seconds(900)
    activity_ratio: Annotated[float, Meta(gt=1)] = 3.0
    disk_gb: Annotated[float, Meta(ge=0)] = 5.0


class Curve(Table, frozen=True, kw_only=True):
    """The service's secret key file, and the public key files of those who may subscribe."""

    key: str
    clients: Annotated[tuple[str, ...], Meta(min_length=1)]


class Config(Table, frozen=True, kw_only=True):
    """A whole file. Once read, its paths are absolute."""

    data_dir: str = "data"
    publish: str = DEFAULT_ENDPOINT
    http: str = "127.0.0.1:8080"
    http_token: str | None = None
    http_hosts: tuple[str, ...] = ()
    retention: Seconds | None = None
    curve: Curve | None = None
    alerts: Alerts = Alerts()
    tanks: Annotated[tuple[Tank, ...], Meta(max_length=MAX_TANKS)] = field(default=(), name="tank")

    def folder(self, tank: Tank) -> Path:
        """Return a tank's recording."""
        return Path(self.data_dir) / tank.name

    def layout_file(self, tank: Tank) -> Path:
        """Return a tank's layout file, or where the page saves one in place of its preset."""
        if tank.layout and tank.has_layout_file():
            return Path(tank.layout)
        return Path(self.data_dir) / f"{tank.name}.{tank.layout or 'layout'}.toml"

    def own_subscription(self) -> tuple[str, tuple[str, str] | None]:
        """Return the endpoint and the keys with which this machine hears the service."""
        endpoint = re.sub(r"//(\*|0\.0\.0\.0):", "//127.0.0.1:", self.publish)
        return endpoint, (self.curve.key, self.curve.key) if self.curve else None


def read_config(path: Path) -> Config:
    """Read a config, or refuse it with the file, the key and the reason."""
    try:
        config = typed(parse_table(read_text(path)), Config)
        _check(config)
    except ZfdError as error:
        raise ZfdError(f"{path}: {error}") from None
    home = path.absolute().parent

    def placed(name: str) -> str:
        return str(home / os.path.expanduser(name))  # noqa: PTH111 (this one never raises)

    tanks = tuple(
        structs.replace(
            tank,
            source=placed(tank.source)
            if is_file(tank.source) and "${" not in tank.source
            else tank.source,
            layout=placed(tank.layout or "") if tank.has_layout_file() else tank.layout,
        )
        for tank in config.tanks
    )
    curve = config.curve and Curve(
        key=placed(config.curve.key), clients=tuple(map(placed, config.curve.clients))
    )
    return structs.replace(config, data_dir=placed(config.data_dir), tanks=tanks, curve=curve)


def expand(text: str, key: str) -> tuple[str, list[str]]:
    """Fill in ${VARIABLES}; also return their values, which are secret.

    A value that is only a part of an address is escaped, so it may hold any punctuation.
    """
    secrets = []

    def value(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1])):
            raise ZfdError(f"{key}: the environment has no {match[1]}")
        secrets.extend([found, quote(found, safe="")])
        return found if match.start() == 0 else secrets[-1]

    return VARIABLE.sub(value, text), secrets


def _check(config: Config) -> None:
    if not config.tanks:
        raise ZfdError("tank: the config needs a [[tank]] table")
    check_unique("tank", (tank.name.casefold() for tank in config.tanks))
    if config.retention is not None and config.retention < MIN_RETENTION_S:
        raise ZfdError('retention: it must be an hour or more; "30d" is thirty days')
    for index, tank in enumerate(config.tanks):
        if (tank.lights_on is None) != (tank.lights_off is None):
            raise ZfdError(f"tank[{index}]: give both lights_on and lights_off, or neither")
        if min(tank.retrain, tank.frozen_after) < 1:
            raise ZfdError(f"tank[{index}]: retrain and frozen_after must be a second or more")
