"""The service's processes under faults."""

import json
import os
import resource
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from bench.measuring import ZFD
from bench.service import VICTIMS, kill_once
from bench.serving import Service, wait_until
from tests.commands import refusal, zfd
from tests.servers import http_server
from zfd.bus.client import Subscriber
from zfd.identity.model import read_card

SYSTEMD = Path(__file__).parents[2] / "systemd"
CAMERA = "sim:fish=2,width=320,height=240,duration_s=900"


def tank(name="t0", source=CAMERA, **more):
    return {"name": name, "source": str(source), "fish": 2} | more


def test_any_process_can_be_killed(clip, tmp_path):
    with Service(tmp_path, [tank(source=clip / "video.mp4", fish=3)]) as service:
        service.await_frames("t0")
        service.await_stored("t0")
        for victim in VICTIMS:
            assert kill_once(service, victim)[0] <= 2
        min(service.family("nursery"), key=lambda process: process.pid).kill()
        time.sleep(0.3)
        service.await_frames("t0")
        assert service.stop() == 0
    recording = service.recording("t0")
    assert len(recording.layouts) == 1
    assert recording.events()["kind"].tolist() == ["outage", "resumed"] * 4 + ["outage"]
    assert recording.tracks().groupby("tracklet")["track"].nunique().max() == 1


def test_hung_tank_is_restarted_alone_and_status_tells(tmp_path):
    with Service(tmp_path, [tank(), tank("t1"), tank("absent", tmp_path / "none.mp4")]) as service:
        wait_until(lambda: service.state("t0") == service.state("t1") == "tracking")
        assert "another zfd is serving" in refusal("serve", service.path)
        service.family("zfd t0")[0].suspend()
        wait_until(lambda: service.statuses["t0"].restarts)
        service.await_frames("t0")
        listed = json.loads(zfd("status", service.path, "--json"))["tanks"]
        assert [(each["tank"], each["restarts"]) for each in listed] == [
            ("t0", 1),
            ("t1", 0),
            ("absent", 0),
        ]
        assert "no such file" in zfd("status", service.config["publish"])
        metrics = urllib.request.urlopen(f"http://{service.config['http']}/metrics").read().decode()
        assert 'zfd_tank_up{tank="t1"} 1.0' in metrics
        assert 'zfd_tank_up{tank="absent"} 0.0' in metrics
    assert "outage" not in service.recording("t1").events()["kind"].tolist()[:-1]
    assert "no zfd is publishing" in refusal("status", service.path)


def test_reload_touches_only_what_changed_and_refuses_a_bad_config(tmp_path):
    with Service(tmp_path, [tank("kept"), tank("changed"), tank("removed")]) as service:
        for name in ("kept", "changed", "removed"):
            service.await_frames(name)
        runs = {name: message.run for name, message in service.frames.items()}
        service.reload(service.path.read_text().replace("fish = 2", "fihs = 2", 1))
        wait_until(lambda: "tank[0]: unknown key `fihs`" in service.log())
        service.config["tank"] = [tank("kept"), tank("changed", fish=1), tank("added")]
        service.reload()
        service.await_frames("added")
        wait_until(lambda: service.frames["changed"].run != runs["changed"])
        service.await_stored("changed")
        assert service.frames["kept"].run == runs["kept"]
        assert not service.family("zfd removed")
    assert service.recording("changed").tracks()["track"].unique().tolist() == [1, 2, 3]
    assert len(service.recording("removed").tracks()) > 0


class Inbox(list):
    def __call__(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        refused = not hasattr(self, "opened")
        self.opened = True
        self += [] if refused else [body["title"]]
        request.send_response(500 if refused else 200)
        request.end_headers()


def test_each_alert_is_sent_once_at_its_start_and_once_at_its_end(clip, tmp_path):
    (tmp_path / "l.toml").write_text(
        '[[arena]]\nname = "a"\n[[arena.zone]]\nname = "all"\nrect = [0, 0, 320, 240]'
    )
    scene = "sim:fish=1,width=320,height=240,duration_s=12,troubles="
    tanks = [
        tank("hides", scene + "shelter", fish=1),
        tank(
            "rests", scene + "rest", fish=1, layout="l.toml", rule=[{"name": "home", "zone": "all"}]
        ),
        tank("late", "late.mp4", fish=3),
    ]
    inbox = Inbox()
    with http_server(inbox) as address:
        url = address.replace("http://", "json://lab:${TOKEN}@")
        alerts = {
            "urls": [url],
            "camera_down": "3s",
            "fish_missing": "2s",
            "motionless": "4s",
            "disk_gb": 1e9,
        }
        with Service(
            tmp_path, tanks, env=os.environ | {"TOKEN": "s3cr3t/@ #"}, alerts=alerts
        ) as service:
            wait_until(lambda: "late: camera down" in inbox)
            shutil.copy(clip / "video.mp4", tmp_path / "copy.mp4").rename(tmp_path / "late.mp4")
            wait_until(lambda: sum("cleared" in title for title in inbox) == 3)
            told = list(inbox)
            service.stop()
            alerts |= {"disk_gb": 0}
            service.start()
            wait_until(lambda: "zfd service: disk low has cleared" in inbox)
    starts = ["hides: fish missing", "late: camera down", "rests: fish motionless"]
    others = ["rests: home", "zfd service: disk low"]
    assert sorted(told) == sorted([*starts, *others, *(f"{title} has cleared" for title in starts)])
    assert inbox.count("zfd service: disk low") == 1
    assert "s3cr3t" not in service.log()


def test_full_disk_leaves_live_output_running_and_a_gap(tmp_path):
    with Service(tmp_path, [tank()]) as service:
        service.await_frames("t0")
        service.await_stored("t0")
        (process,) = service.family("zfd t0")
        process.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        wait_until(
            lambda: "t0" in service.statuses and "not recording" in service.statuses["t0"].alerts
        )
        service.await_frames("t0")
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        wait_until(lambda: "not recording has cleared" in service.log())
        assert service.statuses["t0"].restarts == 0
    gaps, frames = (
        service.recording("t0").events().query("kind == 'gap'"),
        service.recording("t0").activity()["frame"],
    )
    assert "disk" in gaps["cause"].tolist()
    assert len(frames) + gaps["frames"].sum() == frames.max() + 1


def test_tank_enrols_its_fish_retrains_and_keeps_their_names(tmp_path):
    source = "sim:fish=2,width=400,height=300,fps=60,duration_s=900"
    with Service(
        tmp_path, [tank(source=source, identify=True, retrain="5s", effort=0.1)]
    ) as service:

        def names():
            return {fish.fish for fish in service.frames["t0"].tracks}

        service.await_frames("t0")
        (trainer,) = wait_until(lambda: service.family("retrain"))
        assert str(service.path) not in trainer.cmdline()
        wait_until(lambda: trainer.nice() == 19)
        trainer.kill()
        wait_until(lambda: any("killed" in (event.cause or "") for _, event in service.events))
        model = tmp_path / "data" / "t0" / "model"
        service.stop()
        zfd("retrain", service.path, "--effort", 0.1)
        zfd("fish", "rename", model.parent, "fish-1", "ada")
        service.start()
        wait_until(lambda: names() == {"ada", "fish-2"})
        wait_until(lambda: service.family("retrain"))
        wait_until(
            lambda: any(
                "version 2" in (e.cause or "") and e.kind == "model" for _, e in service.events
            ),
            240,
        )
        run = service.frames["t0"].run
        service.family("identifier")[0].kill()
        wait_until(lambda: "identifier: its process" in service.log())
        wait_until(lambda: names() == {"ada", "fish-2"})
        assert service.frames["t0"].run == run
    assert read_card(model).version.number >= 2


def test_curve_admits_only_the_listed_keys(tmp_path):
    for name in ("service", "friend", "other"):
        zfd("keys", name, "--out", tmp_path)
    assert (tmp_path / "friend.key_secret").stat().st_mode & 0o077 == 0
    assert "exists" in refusal("keys", "friend", "--out", tmp_path)
    friend, other = (
        (str(tmp_path / "service.key"), str(tmp_path / f"{n}.key_secret"))
        for n in ("friend", "other")
    )
    curve = {"key": "service.key_secret", "clients": ["friend.key"]}
    with Service(tmp_path, [tank()], keys=friend, curve=curve) as service:
        service.await_frames("t0")
        for keys in (other, None):
            with Subscriber(service.config["publish"], keys=keys) as outsider:
                assert outsider.receive(timeout_s=1) is None
        assert "t0" in zfd("status", service.path)


def test_systemd_is_told_of_start_life_reload_and_stop(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := f"\0zfd-test-{time.time_ns()}")
        manager.settimeout(30)

        def hear(word):
            while not manager.recv(4096).decode().startswith(word):
                pass

        with Service(
            tmp_path, [tank()], env=os.environ | {"NOTIFY_SOCKET": "@" + address[1:]}
        ) as service:
            assert manager.recv(4096) == b"READY=1"
            hear("WATCHDOG=1")
            service.reload()
            hear("RELOADING=1\nMONOTONIC_USEC=")
            assert manager.recv(4096) == b"READY=1"
            assert service.stop() == 0
            hear("STOPPING=1")


def test_unit_file_verifies(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not on the PATH")
    unit = tmp_path / "zfd.service"
    unit.write_text((SYSTEMD / "zfd.service").read_text().replace("/opt/zfd/bin/zfd", ZFD))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "zfd.service" not in done.stderr
