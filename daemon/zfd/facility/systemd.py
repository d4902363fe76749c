"""Telling systemd how the service is, when it runs under systemd."""

import os
import re
import socket
from contextlib import suppress


def notify(state: str) -> None:
    """Send lines of sd_notify(3)."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(state.encode(), socket.MSG_DONTWAIT, re.sub("^@", "\0", address))
