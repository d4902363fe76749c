"""A lock that the tanks' processes share, and that a killed one lets go of."""

import os
from pathlib import Path

from zfd.core.errors import ZfdError
from zfd.store.folders import claim_folder


class SharedTurn:
    """Held by one tank at a time. Nobody waits for it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, -1

    def take(self) -> bool:
        """Say whether the turn was free, and so is now ours."""
        try:
            self._lock = claim_folder(self._folder, "")
        except ZfdError:
            return False
        return True

    def give_back(self) -> None:
        """End the turn."""
        os.close(self._lock)
