"""The parts that a plain install lacks."""

import re
import shlex
import sys
from collections.abc import Iterable
from importlib import metadata


def extras() -> dict[str, list[str]]:
    """Return the packages of each extra."""
    found: dict[str, list[str]] = {}
    for requirement in metadata.requires("zfd") or []:
        if match := re.match(r"([\w.-]+).*extra == .([\w-]+)", requirement):
            found.setdefault(match[2], []).append(match[1])
    return found


def missing_packages(packages: Iterable[str]) -> list[str]:
    """Return those that are not installed."""
    return [name for name in packages if not any(metadata.distributions(name=name))]


def install_command(extra: str) -> str:
    """Return the command that adds an extra to this very installation."""
    return shlex.join([sys.executable, "-m", "pip", "install", f"zfd[{extra}]"])
