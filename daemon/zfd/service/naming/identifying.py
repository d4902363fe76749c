"""The identifier's work for one tank: naming, gathering footage to learn from, and new models."""

import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from zfd.capture.source import spread
from zfd.core.errors import ZfdError
from zfd.identity.crops import CROP, prepare_crops
from zfd.identity.glimpses import Glimpses, episode_files, join_glimpses, write_episode
from zfd.identity.model import CARD_FILE, read_card
from zfd.identity.naming import Namer
from zfd.identity.running import Model
from zfd.service.naming.album import keep_album
from zfd.service.naming.identity_wire import Answer, IdentityJob, Name, Notice
from zfd.service.naming.training import Trainer

FILE_CROPS, FIRST_CROPS, LATER_CROPS = 1500, 400, 150
"""An episode's crops a fish: of a file, of a live tank with no model, and of one with a model."""
EPISODE_S = 90.0
"""A live episode ends after this long even if its fish have kept still."""
EPISODES_A_TRAINING = 24
HELD_BYTES = 200_000_000
BUSY_S = 0.2
"""The most time that one live batch may take; crops beyond it are passed over."""
DEGRADED_SHARE, RECOVERED_SHARE = 0.75, 0.85
"""Of the accuracy with which the model was stored."""
RETRY_S = 600.0
FILE_ATTEMPTS = 3


class TankIdentifier:
    """Turns a tank's glimpses into answers."""

    def __init__(self, job: IdentityJob, trainer: Trainer) -> None:
        self.job, self._trainer, self._folder = job, trainer, Path(job.model)
        self._model: Model | None = None
        self._namer = Namer([], job.tracks)
        self._answer = Answer()
        self._stamp: tuple[int, int] | None = None
        self._failure: str | None = None
        self._trouble: str | None = None
        self._failures = 0
        self._degraded = self._awaited = False
        # A file is named only once it has been learnt from, and so are fish not yet known.
        self._learn_first = bool(job.training) and not job.live
        self._backlog: deque[Glimpses] = deque()
        self._episode: list[Glimpses] = []
        self._backlog_bytes = self._episode_bytes = self._episode_crops = 0
        self._episode_s = self._train_s = self._judge_s = self._crop_s = 0.0

    def handle(self, glimpses: Glimpses, last: bool) -> Answer:
        """Take the next glimpses, whose crops are as they were cut."""
        self._follow_folder()
        glimpses, start_s = self._affordable(glimpses), time.monotonic()
        if len(glimpses.crops):
            preparation = self._model.card.preparation if self._model else CROP
            glimpses = glimpses._replace(crops=prepare_crops(glimpses.crops, preparation))
        self._hold(glimpses)
        if self.job.training:
            self._learn(glimpses, last)
        if self._model and not self._learn_first:
            self._name(self._model)
            if len(glimpses.crops) and not self._answer.notices:
                self._crop_s += (
                    (time.monotonic() - start_s) / len(glimpses.crops) - self._crop_s
                ) / 4
        answer, self._answer = self._answer, Answer()
        answer.eager, answer.done = self._is_gathering(), last
        answer.failure = None if self._model else self._failure
        answer.trouble = answer.failure or self._trouble
        return answer

    def _affordable(self, glimpses: Glimpses) -> Glimpses:
        if not self.job.live or self._crop_s * len(glimpses.crops) <= BUSY_S:
            return glimpses
        by_owner = np.argsort(glimpses.owners, kind="stable")
        count = max(int(BUSY_S / self._crop_s), 1)
        kept = np.sort(np.roll(by_owner, time.monotonic_ns() % 997)[spread(len(by_owner), count)])
        return glimpses._replace(owners=glimpses.owners[kept], crops=glimpses.crops[kept])

    def _hold(self, glimpses: Glimpses) -> None:
        self._backlog.append(glimpses)
        self._backlog_bytes += glimpses.crops.nbytes + 1000
        while self._backlog_bytes > 2 * HELD_BYTES:
            self._backlog_bytes -= self._backlog.popleft().crops.nbytes + 1000

    def _name(self, model: Model) -> None:
        names: dict[int | None, str] = {fish.number: fish.name for fish in model.card.fish}
        while self._backlog:
            count = 1 if len(self._backlog) < 20 or not self.job.live else 10
            glimpses = join_glimpses([self._backlog.popleft() for _ in range(count)])
            fish = self._namer.fish
            evidence = model.judge(glimpses.crops, fish) if len(glimpses.crops) else np.zeros(0)
            self._answer.names += [
                Name(*new[:3], names.get(new.fish), new.confidence, names.get(new.corrects))
                for new in self._namer.add(glimpses, evidence)
            ]
        self._backlog_bytes = 0
        if time.monotonic() >= self._judge_s or not self.job.live:
            self._judge_s = time.monotonic() + 1
            self._judge(model.version.accuracy or 1.0)

    def _judge(self, expected: float) -> None:
        accuracy = self._namer.accuracy()
        least = expected * (RECOVERED_SHARE if self._degraded else DEGRADED_SHARE)
        if accuracy is None:
            return
        cause = f"{accuracy:.0%} of crops are recognised, where {expected:.0%} were at first"
        self._trouble = cause if accuracy < least else ""
        if (accuracy < least) != self._degraded:
            self._degraded = not self._degraded
            self._answer.notices.append(
                Notice("degraded" if self._degraded else "recovered", cause)
            )

    def _follow_folder(self) -> None:
        """Take up a new version, new names or a rollback. A damaged model leaves the old in use."""
        try:
            status = (self._folder / CARD_FILE).stat()
            if (status.st_mtime_ns, status.st_ino) == self._stamp:
                return
            self._stamp, old = (status.st_mtime_ns, status.st_ino), self._model
            old_names, card = old.card.names() if old else {}, read_card(self._folder)
            model = (
                old
                if old and old.version == card.version
                else Model(self._folder, int(self.job.live))
            )
        except FileNotFoundError:
            return
        except (ZfdError, OSError) as error:
            self._failure = str(error)
            self._answer.notices.append(Notice("training", self._failure))
            return
        self._model, model.card = model, card
        self._namer.switch(model.known_fish())
        if model is not old:
            cause = f"version {model.version.number}, on {model.network.provider}"
            self._answer.notices.append(Notice("model", cause))
            if self.job.training:
                with suppress(OSError, ZfdError):  # names matter more than keepsakes
                    keep_album(self._folder, model.version.number)
        for number, name in card.names().items():
            if old_names.get(number, name) != name:
                self._answer.notices.append(Notice("rename", fish=name, was=old_names[number]))

    def _is_gathering(self) -> bool:
        given_up = not self.job.live and self._failures >= FILE_ATTEMPTS
        if not self.job.training or self._awaited or given_up:
            return False
        if self._learn_first or self._episode:
            return True
        now_s = time.monotonic()
        wanted = (self._model is None or self._degraded) and now_s >= self._train_s
        return wanted or (self.job.live and now_s >= self._episode_s)

    def _learn(self, glimpses: Glimpses, last: bool) -> None:
        stored = self._is_gathering() and self._gather(glimpses, last)
        if stored and (self._learn_first or self._is_due()):
            self._awaited = True
        if self._awaited and not (last and self._model and self.job.live):
            outcome = self._trainer.advance(self.job, wait=last or not self.job.live)
            if outcome is not None:
                self._awaited = False
                self._failures = 0 if outcome.succeeded else self._failures + 1
                retry_s = (
                    RETRY_S
                    if self._model or outcome.succeeded
                    else min(self._failures**3, 200) * RETRY_S / 20
                )
                self._train_s = time.monotonic() + min(retry_s, self.job.retrain_s)
                self._failure = outcome.message
                self._answer.notices.append(Notice("training", outcome.message))
                self._follow_folder()
                self._learn_first &= self._model is None

    def _is_due(self) -> bool:
        if time.monotonic() < self._train_s:
            return False
        if self._model is None or self._degraded:
            return True
        age = datetime.now(UTC) - self._model.version.trained_utc
        unlearnt = len(self._model.card.names()) > len(self._model.known_fish())
        return (unlearnt or age.total_seconds() >= self.job.retrain_s) and bool(
            episode_files(self._folder)
        )

    def _gather(self, glimpses: Glimpses, last: bool) -> bool:
        """Add to the episode, and say whether that completed it."""
        now_s = time.monotonic()
        self._episode_s = self._episode_s if self._episode else now_s
        self._episode.append(glimpses)
        self._episode_crops += len(glimpses.crops)
        self._episode_bytes += glimpses.crops.nbytes + 1000
        live_crops = LATER_CROPS if self._model and not self._degraded else FIRST_CROPS
        enough = self._episode_crops >= self.job.tracks * (
            live_crops if self.job.live else FILE_CROPS
        )
        overdue = self.job.live and now_s - self._episode_s > EPISODE_S
        if not (enough or overdue or last or self._episode_bytes > HELD_BYTES):
            return False
        episode, self._episode = join_glimpses(self._episode), []
        self._episode_crops = self._episode_bytes = 0
        self._episode_s = now_s + self.job.retrain_s / EPISODES_A_TRAINING
        if not len(episode.crops):
            self._failure = "no fish was seen to learn from"
            return False
        try:
            write_episode(self._folder, f"{datetime.now(UTC):%Y-%m-%dT%H%M%S.%f}", episode)
        except OSError as error:
            self._failure = f"cannot write to {self._folder}: {error.strerror}"
            self._train_s = now_s + RETRY_S
            return False
        return True
