"""What the service's page shows, from its config."""

import re

from zfd.core.errors import ZfdError
from zfd.facility.config import Config, expand
from zfd.web.site import (
    MIN_TOKEN_LENGTH,
    Access,
    Drawing,
    Place,
    Service,
    Site,
    is_exposed,
    read_address,
)


def service_site(config: Config) -> Site | None:
    """Return the page's job, or None for a service without one."""
    if not config.http:
        return None
    try:
        host, _ = read_address(config.http)
    except ZfdError as error:
        raise ZfdError(f'http: {error}, or "" for none') from None
    token = config.http_token and expand(config.http_token, "http_token")[0]
    access = Access(host, token or None, config.http_hosts)
    if is_exposed(access) and not token:
        raise ZfdError(
            "http: other machines could reach the page; set http_token, or use 127.0.0.1"
        )
    if token and not re.fullmatch(f"[!-~]{{{MIN_TOKEN_LENGTH},256}}", token):
        raise ZfdError(
            f"http_token: give {MIN_TOKEN_LENGTH} to 256 ASCII characters, with no spaces"
        )
    places = []
    for tank in config.tanks:
        zones = tuple(rule.zone for rule in tank.rules)
        start = None if tank.has_layout_file() else tank.layout
        drawing = Drawing(str(config.layout_file(tank)), start, tank.fish, zones)
        places.append(Place(tank.name, str(config.folder(tank)), drawing, tank.lights()))
    return Site(tuple(places), access, Service(*config.own_subscription(), config.data_dir))
