"""Telling people, through Apprise, once when a condition starts and once when it clears."""

import logging
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path

import apprise
import msgspec

from zfd.core.errors import ZfdError
from zfd.core.files import write_json
from zfd.facility.config import expand

STATE_FILE = ".alerts.json"
QUEUED = 1000
RETRY_S = 1.0, 300.0

log = logging.getLogger("zfd")
logging.getLogger("apprise").disabled = True  # its messages can hold a URL's token


def receivers(urls: tuple[str, ...]) -> dict[str, apprise.Apprise]:
    """Return a sender for each URL, or refuse one by its place, since its text is secret."""
    senders = {}
    for index, text in enumerate(urls):
        url, key = expand(text, f"alerts.urls[{index}]")[0], f"alerts.urls[{index}]"
        senders[url] = apprise.Apprise()
        if not senders[url].add([url]):
            raise ZfdError(f"{key}: Apprise does not understand this URL")
    return senders


class Alerter:
    """`active` has each subject's alerts. It is kept on disk, so that a restart repeats none."""

    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / STATE_FILE
        self.active: dict[str, dict[str, str]] = {}
        with suppress(OSError, msgspec.DecodeError):
            self.active = msgspec.json.decode(
                self._path.read_bytes(), type=dict[str, dict[str, str]]
            )
        self._couriers: dict[str, _Courier] = {}

    def send_to(self, senders: dict[str, apprise.Apprise]) -> None:
        """Choose the receivers. One that stays keeps what it is still owed."""
        for url in self._couriers.keys() - senders.keys():
            self._couriers.pop(url).dismissed.set()
        for url, sender in senders.items():
            self._couriers[url] = self._couriers.get(url) or _Courier(sender)

    def update(self, subject: str, conditions: dict[str, str]) -> None:
        """Take conditions as their text, or '' for those that are known not to hold."""
        active = self.active.setdefault(subject, {})
        changed = {
            name: text for name, text in conditions.items() if bool(text) != (name in active)
        }
        for name, text in changed.items():
            if text:
                active[name] = text
            title = f"{subject}: {name}" + ("" if text else " has cleared")
            body = text or f"No longer: {active.pop(name)}"
            log.log(logging.WARNING if text else logging.INFO, "%s: %s", title, body)
            kind = apprise.NotifyType.FAILURE if text else apprise.NotifyType.SUCCESS
            for courier in self._couriers.values():
                with suppress(queue.Full):
                    courier.owed.put_nowait(
                        (title, f"{body} ({time.strftime('%d %b %H:%M')})", kind)
                    )
        if changed:
            with suppress(OSError):  # a full disk is one of the things to be told of
                write_json(self._path, self.active)


class _Courier:
    """Delivers to one receiver in order, trying again until it answers."""

    def __init__(self, sender: apprise.Apprise) -> None:
        self.owed: queue.Queue[tuple[str, str, apprise.NotifyType]] = queue.Queue(QUEUED)
        self.dismissed = threading.Event()
        threading.Thread(target=self._deliver, args=(sender,), daemon=True).start()

    def _deliver(self, sender: apprise.Apprise) -> None:
        while not self.dismissed.is_set():
            with suppress(queue.Empty):
                title, body, kind = self.owed.get(timeout=1)
                wait_s = RETRY_S[0]
                while not sender.notify(body, title, kind, apprise.NotifyFormat.TEXT):
                    if wait_s == RETRY_S[0]:
                        log.warning("an alert could not be delivered, and will be tried again")
                    if self.dismissed.wait(wait_s):
                        return
                    wait_s = min(2 * wait_s, RETRY_S[1])
