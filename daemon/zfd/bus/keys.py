"""CURVE keys, in ZeroMQ's certificate files."""

import os
from pathlib import Path

import zmq.auth

from zfd.core.errors import ZfdError


def make_keys(folder: Path, name: str) -> tuple[str, str]:
    """Write NAME.key, which may be shared, and NAME.key_secret, which only its owner can read."""
    for suffix in (".key", ".key_secret"):
        if (folder / f"{name}{suffix}").exists():
            raise ZfdError(f"{folder / name}{suffix} exists; choose another name")
    folder.mkdir(parents=True, exist_ok=True)
    os.close(os.open(folder / f"{name}.key_secret", os.O_CREAT | os.O_EXCL, 0o600))
    return zmq.auth.create_certificates(folder, name)


def read_keys(path: str | os.PathLike[str], secret: bool = False) -> tuple[bytes, bytes]:
    """Return a file's public key and, if it must have one, its secret key."""
    try:
        public, private = zmq.auth.load_certificate(path)
    except (OSError, ValueError):
        raise ZfdError(f"{path}: not a key file that can be read; `zfd keys` makes them") from None
    if len(public) != 40 or (secret and len(private or b"") != 40):
        raise ZfdError(f"{path}: it holds no {'secret' if secret else 'public'} key")
    return public, private or b""
