"""Installing as a user would, into a place that the user cannot write to, and recording there."""

import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

from bench.measuring import ADULTS, shared_score

CHECKOUT = Path(__file__).parents[1]
ROOTS = "daemon", "layouts", "models"
IS_ROOT = os.geteuid() == 0
# Root can write anywhere, so it runs zfd as nobody, with a Python that nobody can read.
USER = {"user": 65534, "group": 65534, "extra_groups": []} if IS_ROOT else {}
PYTHON = "/usr/bin/python3" if IS_ROOT else sys.executable
LOAD_ALL = """
import importlib, pkgutil, zfd
for module in pkgutil.walk_packages(zfd.__path__, "zfd."):
    if not module.name.startswith("zfd.models."):
        importlib.import_module(module.name)
"""


def _run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode or "Traceback" in done.stderr:
        raise SystemExit(f"failed: {command}\n{done.stdout}{done.stderr}")
    return done.stdout


def _pip_install(place, requirement):
    _run(sys.executable, "-m", "pip", "--python", place / "bin" / "python", "install", requirement)
    (site,) = place.glob("lib/*/site-packages")
    tracked = _run("git", "ls-files", *ROOTS, cwd=CHECKOUT).splitlines()
    if lacking := [name for name in tracked if not (site / name.partition("/")[2]).exists()]:
        raise SystemExit(f"not installed: {lacking}")


def _use(place, work, has_home, *more):
    """Load every module, and record real footage with a preset. Say how that went."""
    work.mkdir()
    work.chmod(0o777)
    video = shutil.copy(ADULTS, work)
    home = work if has_home else "/nonexistent"
    as_user = USER | {"cwd": work, "env": {"PATH": os.defpath, "HOME": str(home)}}
    zfd, start_s = place / "bin" / "zfd", time.perf_counter()
    _run("chmod", "-R", "a-w", place)
    try:
        _run(zfd, "record", video, "--fish", 8, "--out", "run", *more, **as_user)
        first_s = time.perf_counter() - start_s
        _run(zfd, "export", "run", "--out", "tracks.csv", **as_user)
        _run(place / "bin" / "python", "-c", LOAD_ALL, **as_user)
        kept = "cannot be kept" not in _run(zfd, "doctor", **as_user)
    finally:
        _run("chmod", "-R", "u+w", place)
    if kept != has_home:
        raise SystemExit(f"zfd doctor is wrong about the compiled code in {place}")
    recall = shared_score(work / "tracks.csv", ADULTS.parent)["recall"]
    return f"recall {recall:.3f}; first recording {first_s:.0f} s"


def install(folder):
    """pip into a read-only place, from a wheel and from git's last commit; adults-8-top"""
    folder.chmod(0o755)
    _run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = ",".join(project["optional-dependencies"])
    origins = {"wheel": next(folder.glob("*.whl")).as_uri(), "git": f"git+{CHECKOUT.as_uri()}"}
    for origin, url in origins.items():
        _run(PYTHON, "-m", "venv", "--without-pip", place := folder / origin)
        for plain in (True, False):
            _pip_install(place, f"zfd @ {url}" if plain else f"zfd[{extras}] @ {url}")
            has_home = plain == (origin == "wheel")
            more = ("--layout", "open-field") if plain else ("--identify", "--effort", 0.2)
            label = (
                f"{origin}, {'plain' if plain else 'all extras'}, {'a' if has_home else 'no'} home"
            )
            yield label, _use(place, folder / f"{origin}-{plain}", has_home, *more)
        shutil.rmtree(place)
