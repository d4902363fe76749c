"""Renaming a fish in a model and in the recording that it belongs to."""

from pathlib import Path

from zfd.core.errors import ZfdError
from zfd.core.words import checked_name
from zfd.identity.model import CARD_FILE, model_folder, rename_fish
from zfd.store import journal
from zfd.store.header import HEADER_FILE


def rename(folder: Path, name: str, new_name: str) -> None:
    """Take a model's folder, or a recording's with or without a model."""
    name, new_name, model = checked_name(name), checked_name(new_name), model_folder(folder)
    if not (folder / HEADER_FILE).exists():
        rename_fish(model, name, new_name)
        return
    with journal.editing(folder) as connection:
        stored = {fish for (fish,) in connection.execute("SELECT DISTINCT fish FROM all_names")}
        if new_name in stored:
            raise ZfdError(f"{folder} already has a fish named {new_name}")
        journal.rename(connection, name, new_name)
        if (model / CARD_FILE).exists():
            rename_fish(model, name, new_name)
        elif name not in stored:
            raise ZfdError(f"{folder} has no fish named {name}")
