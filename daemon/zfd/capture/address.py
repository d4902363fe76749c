"""Telling the kinds of source apart, and naming them without their secrets."""

import os
import re
from pathlib import Path, PurePath
from urllib.parse import unquote

SECRET = re.compile(r"((?:pass\w*|pwd|token|key|secret|auth\w*|sig\w*|credential)=)[^&]*", re.I)


def is_url(address: str) -> bool:
    """Say whether an address has a scheme, as in rtsp://."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", address) is not None


def is_camera(address: str) -> bool:
    """Say whether an address is a camera's number or device."""
    return re.fullmatch(r"[0-9]{1,2}|/dev/(video[0-9]+|v4l/.+)", address) is not None


def is_file(address: str) -> bool:
    """Say whether an address can only be a path."""
    return not (is_url(address) or is_camera(address) or address.startswith(("sim:", "basler:")))


def is_stored(path: Path) -> bool:
    """Say whether a path is a file or a folder, and so neither missing nor a device."""
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113 (these never raise)


def without_secrets(address: str) -> str:
    """Return an address with no user, password or token in it."""
    if not is_url(address):
        return address
    scheme, _, place = _split(address)
    return f"{scheme}://" + SECRET.sub(r"\1***", place)


def for_ffmpeg(url: str) -> str:
    """Escape the punctuation in a password that FFmpeg would take for the end of the host."""
    scheme, login, place = _split(url)
    login = re.sub(r"[/?#@ ]", lambda match: f"%{ord(match[0]):02X}", login)
    return f"{scheme}://{login}{'@' * bool(login)}{place}"


def _split(url: str) -> tuple[str, str, str]:
    """Return the scheme, the login and the rest. Users type passwords without escaping them."""
    scheme, _, rest = url.partition("://")
    login, _, place = rest.rpartition("@")
    if re.match(r"[^:/@]+(:[0-9]+)?/", login):  # a host and a path, so the @ is part of the query
        login, place = "", rest
    return scheme.lower(), login, place


def source_name(address: str) -> str:
    """Return a short name that can stand in a topic and a folder's name."""
    if is_url(address):
        address = unquote(re.split(r"[?&=]", without_secrets(address).partition("://")[2])[0])
        host, _, path = address.strip("/").partition("/")
        stem = PurePath(path).stem or host
    else:
        stem = f"camera{address}" if address.isdigit() else PurePath(address).stem
    return re.sub(r"[^\w.-]+", "-", stem).strip("-.")[:60] or "tank"
