"""zfd keys"""

from pathlib import Path
from typing import Annotated

import typer


def keys(
    name: Annotated[str, typer.Argument(help="Whose keys: the service's, or a subscriber's.")],
    out: Annotated[Path, typer.Option(help="The folder for the two files.")] = Path(),
) -> None:
    """Make a pair of CURVE keys, for publishing to other machines.

    Example: zfd keys service --out keys
    """
    from zfd.bus.keys import make_keys
    from zfd.core.words import checked_name

    public, secret = make_keys(out, checked_name(name))
    typer.echo(f"Wrote {public}, to share, and {secret}, to keep.")
