"""What the supervisor tells a tank's process, and what it hears back twice a second."""

import hashlib
from pathlib import Path

import msgspec

from zfd.core.errors import ZfdError
from zfd.facility.config import Config, Tank, expand
from zfd.identity.model import MODEL_FOLDER, require_training
from zfd.layouts.fitting import LayoutChoice
from zfd.layouts.model import Layout
from zfd.layouts.presets.catalogue import Preset
from zfd.service.reporting import Progress


class Limits(msgspec.Struct, frozen=True):
    """When a tank's own conditions are alerts. `lights` are minutes of the day, on and off."""

    missing_s: float
    motionless_s: float
    lights_s: float
    activity_ratio: float
    lights: tuple[int, int] | None
    rules: tuple[tuple[str, str, str, float], ...]


class TankJob(msgspec.Struct, frozen=True):
    """All that a tank runs on: a change to any of it restarts that tank.

    `shown_source` is the source as the config has it. `origin` stands for the layout's content.
    """

    name: str
    folder: str
    source: str
    shown_source: str
    secrets: tuple[str, ...]
    fish: int | None
    layout: str | None
    origin: str
    fps: float | None
    frozen_s: float
    retention_s: float | None
    training: tuple[str, ...]
    retrain_s: float
    limits: Limits


class Report(msgspec.Struct, frozen=True):
    """A tank's heartbeat. A condition is its text, '' when all is well, or absent when unknown."""

    progress: Progress
    cause: str | None = None
    conditions: dict[str, str] = {}


def tank_jobs(config: Config, path: Path) -> dict[str, TankJob]:
    """Return each tank's job, once its layout and secrets are found to be in order."""
    jobs = {}
    for index, tank in enumerate(config.tanks):
        try:
            jobs[tank.name] = tank_job(config, tank)
        except ZfdError as error:
            raise ZfdError(f"{path}: tank[{index}].{error}") from None
    return jobs


def tank_job(config: Config, tank: Tank) -> TankJob:
    """Return one tank's job. A layout drawn on the page takes the place of its preset."""
    file = config.layout_file(tank)
    chosen = str(file) if file.is_file() else tank.layout
    source, secrets = expand(tank.source, "source")
    key = "layout"
    try:
        layout = LayoutChoice(chosen).load()
        key = "identify"
        if tank.identify:
            require_training()
    except ZfdError as error:
        raise ZfdError(f"{key}: {error}") from None
    zones = [zone.name for zone in layout.zones] if isinstance(layout, Preset) else []
    if isinstance(layout, Layout):
        zones = [zone.name for arena in layout.arenas for zone in arena.zones]
    for number, rule in enumerate(tank.rules):
        if rule.zone not in zones:
            raise ZfdError(f"rule[{number}].zone: the layout has no zone named {rule.zone!r}")
    alerts = config.alerts
    limits = Limits(
        float(alerts.fish_missing), float(alerts.motionless), float(alerts.lights),
        alerts.activity_ratio, tank.lights(),
        tuple((rule.name, rule.zone, rule.event, float(rule.after)) for rule in tank.rules),
    )  # fmt: skip
    model = config.folder(tank) / MODEL_FOLDER
    training = "retrain", "--model", str(model), "--effort", str(tank.effort)
    return TankJob(
        tank.name, str(config.folder(tank)), source, tank.source, tuple(secrets), tank.fish,
        chosen, hashlib.sha256(msgspec.json.encode([layout, tank.fish])).hexdigest()[:16],
        tank.fps, float(tank.frozen_after), config.retention and float(config.retention),
        training if tank.identify else (),
        float(tank.retrain), limits,
    )  # fmt: skip
