"""Hosts and ports, as users write them."""

import ipaddress
import re


def split_address(address: str) -> tuple[str, int] | None:
    """Return the parts of HOST:PORT or [HOST]:PORT, or None for anything else."""
    match = re.fullmatch(r"\[?([^/]+?)\]?:([0-9]{1,5})", address)
    return (match[1], int(match[2])) if match and 0 < int(match[2]) < 2**16 else None


def is_loopback(host: str) -> bool:
    """Say whether a host name or address can be reached from this machine only."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
