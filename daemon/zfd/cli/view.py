"""zfd view"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import paging


def view(
    recordings: Annotated[list[Path], typer.Argument(help="Recordings' folders.")],
    http: paging.Http = None,
    browser: paging.Browser = True,
) -> None:
    """Open a recording in the browser: watch it, name its fish and correct swaps.

    Example: zfd view run1
    """
    from zfd.store.header import read_header
    from zfd.web.site import Place

    places: dict[str, Place] = {}
    for folder in dict.fromkeys(each.resolve() for each in recordings):
        read_header(folder)
        name = folder.name if folder.name not in places else f"{folder.name} ({len(places) + 1})"
        places[name] = Place(name, str(folder))
    paging.show_page(list(places.values()), paging.claim_page(http), browser)
