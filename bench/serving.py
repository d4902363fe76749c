"""Starting a service and listening to it, for benchmarks and tests."""

import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil
import tomli_w

from bench.measuring import ZFD, free_endpoint, free_port
from zfd.bus.client import Subscriber
from zfd.bus.messages import EventMessage, Status
from zfd.store.recording import Recording


def wait_until(condition, timeout_s=60):
    end_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < end_s, "waited in vain"
        time.sleep(0.05)
    return value


class Service:
    """`statuses` and `frames` have each tank's latest message, and `events` all of those."""

    def __init__(
        self, folder, tanks, kinds=("status", "event", "tracks"), env=None, keys=None, **settings
    ):
        self.folder, self.path, self.env = folder, folder / "zfd.toml", env
        self.config = {
            "publish": free_endpoint(),
            "http": f"127.0.0.1:{free_port()}",
            "tank": tanks,
        }
        self.config |= settings
        self.statuses, self.frames, self.events, self.latencies_ms = {}, {}, [], []
        self._subscriber = Subscriber(self.config["publish"], kinds=kinds, keys=keys)
        self._listening = True
        self._thread = threading.Thread(target=self._listen)

    def start(self):
        self.path.write_text(tomli_w.dumps(self.config))
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen([ZFD, "serve", self.path], stderr=log, env=self.env)

    def reload(self, text=None):
        self.path.write_text(text or tomli_w.dumps(self.config))
        self.process.send_signal(signal.SIGHUP)

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def log(self):
        return (self.folder / "log").read_text()

    def recording(self, tank):
        return Recording(self.folder / "data" / tank)

    def state(self, tank):
        return self.statuses[tank].state if tank in self.statuses else None

    def await_frames(self, tank, timeout_s=60):
        """Wait for a frame that is captured from now on; return the seconds that it took."""
        start_ns = time.time_ns()
        wait_until(
            lambda: tank in self.frames and self.frames[tank].captured_ns > start_ns, timeout_s
        )
        return (time.time_ns() - start_ns) / 1e9

    def await_stored(self, tank):
        frame = self.frames[tank].frame
        wait_until(lambda: self.recording(tank).tracks()["frame"].max() >= frame)

    def family(self, word=""):
        found = []
        for member in [
            parent := psutil.Process(self.process.pid),
            *parent.children(recursive=True),
        ]:
            with suppress(psutil.Error):
                found += [member] * (word in " ".join([member.name(), *member.cmdline()]))
        return found

    def total(self, measure):
        values = []
        for member in self.family():
            with suppress(psutil.Error):
                values.append(measure(member))
        return sum(values)

    def memory_mb(self):
        return self.total(lambda member: member.memory_full_info().pss) / 1e6

    def _listen(self):
        while self._listening:
            tank, message = self._subscriber.receive(timeout_s=0.1) or (None, None)
            if isinstance(message, Status):
                self.statuses[tank] = message
            elif isinstance(message, EventMessage):
                self.events.append((tank, message))
            elif message:
                self.frames[tank] = message
                self.latencies_ms.append((time.time_ns() - message.captured_ns) / 1e6)

    def __enter__(self):
        self._thread.start()
        self.start()
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            self.process.kill()
            self._listening = False
            self._thread.join()
            self._subscriber.close()
