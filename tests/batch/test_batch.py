"""zfd batch, on real processes and a real Slurm."""

import os
import shutil
import signal
import subprocess

import pandas as pd
import psutil
import pytest

from bench.measuring import repeat_video
from bench.serving import wait_until
from tests.batch.slurm import cluster
from tests.commands import running
from zfd.batch import folder
from zfd.batch.jobs import Outcome, Tracking, find_jobs
from zfd.batch.running import resume
from zfd.batch.tracking import track
from zfd.core.errors import ZfdError
from zfd.layouts.fitting import LayoutChoice
from zfd.store.recording import Recording

PLAIN = Tracking(LayoutChoice(fish=3), duration_s=0.5)


def names_in(place):
    return sorted(path.name for path in place.iterdir())


@pytest.fixture
def videos(clip, tmp_path):
    for name in ("ctl/a.mp4", "drug/a.mp4"):
        (tmp_path / "videos" / name).parent.mkdir(parents=True)
        shutil.copy(clip / "video.mp4", tmp_path / "videos" / name)
    (tmp_path / "videos" / "bad.avi").write_text("no video")
    return tmp_path / "videos"


def test_batch_survives_ctrl_c_a_kill_and_a_bad_video(clip, recorded, videos, tmp_path):
    repeat_video(clip / "video.mp4", 500, videos / "long.mp4")
    out = tmp_path / "out"
    command = "batch", videos, "--out", out, "--layout", clip / "layout.toml", "--jobs", 2
    for number in (signal.SIGINT, signal.SIGKILL):
        with running(*command) as process:
            next(line for line in process.stdout if "bad.avi failed" in line)
            wait_until(lambda: list(out.glob(".partial/*/recording.json")))
            workers = psutil.Process(process.pid).children()
            with pytest.raises(ZfdError, match="another zfd batch"), folder.claimed(out):
                pass
            process.send_signal(number)
            said = process.communicate(timeout=30)[1]  # its pipes close when its workers end
        assert workers
        assert names_in(out / "recordings") == ["ctl_a", "drug_a"]
        if number == signal.SIGINT:
            assert (process.returncode, said.count("\n"), "stopped" in said) == (130, 1, True)
    shutil.copy(clip / "video.mp4", videos / "long.mp4")
    with running(*command) as process:
        printed, said = process.communicate(timeout=300)
    assert "Tracking 2 video(s); 2 were done before" in printed
    assert (process.returncode, said.startswith("zfd: 1 of 4 videos failed")) == (1, True)
    listed = pd.read_csv(out / "videos.csv", index_col="video")
    assert listed.status.to_dict() == {
        "bad.avi": "failed", "ctl/a.mp4": "done", "drug/a.mp4": "done", "long.mp4": "done",
    }  # fmt: skip
    assert pd.read_csv(out / "summary.csv").input.tolist() == sorted(
        ["ctl_a", "drug_a", "long"] * 3
    )
    assert (out / "report.html").exists()
    assert not (out / ".partial").exists()
    ours, alone = (Recording(each).tracks() for each in (out / "recordings" / "long", recorded))
    pd.testing.assert_frame_equal(ours, alone)


def test_only_a_recording_of_the_same_video_and_settings_is_reused(clip, videos, tmp_path):
    out, drawn = tmp_path / "out", shutil.copy(clip / "layout.toml", tmp_path / "layout.toml")
    usual = PLAIN._replace(layout=LayoutChoice(str(drawn)))

    def reused(tracking):
        return [job.name for job in resume(find_jobs(videos, out, tracking), out).outcomes]

    with folder.claimed(out):
        _, job, other = find_jobs(videos, out, usual)
        assert track(job, usual, out, True) == Outcome()
        assert reused(usual) == ["ctl_a"]
        for tracking in (PLAIN, usual._replace(fps=10), usual._replace(duration_s=None)):
            assert reused(tracking) == []
            assert not names_in(out / "recordings")
        drawn.write_text("# A remark changes nothing.\n" + drawn.read_text())
        assert reused(usual) == ["ctl_a"]
        os.utime(job.video, (0, 0))
        assert reused(usual) == []
        assert len(names_in(out / "superseded")) == 1
        drawn.write_text("px_per_cm = 9\n" + drawn.read_text())
        assert "changed while the batch ran" in track(other, usual, out, True).error


def test_each_video_gets_a_name_of_its_own(tmp_path):
    names = {
        "one.MP4": "one", "a/f.mp4": "a_f.mp4", "a/f.avi": "a_f.avi", "b/F.mp4": "b_F",
        "b/f2.mkv": "f2", "new\nline.mov": "new_line", os.fsdecode(b"caf\xe9.mp4"): "caf_",
    }  # fmt: skip
    alike = ["x/y_z.mp4", "x_y/z.mp4", "z.mp4", "y_z.mp4", "l" * 210 + "1.mp4", "l" * 210 + "2.mp4"]
    for name in [*names, *alike, "._one.MP4", "notes.txt", "out/superseded/video.mp4"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    jobs = find_jobs(tmp_path, tmp_path / "out", PLAIN)
    found = {str(job.video.relative_to(tmp_path)): job.name for job in jobs}
    assert names.items() <= found.items()
    assert len({job.name.casefold() for job in jobs}) == len(jobs) == len(names) + len(alike)


def test_a_folder_of_other_things_is_left_alone(videos):
    with pytest.raises(ZfdError, match="holds other things"), folder.claimed(videos):
        pass
    assert names_in(videos) == ["bad.avi", "ctl", "drug"]


def test_new_results_replace_all_of_the_old_and_nothing_else(tmp_path):
    with folder.claimed(tmp_path):
        (tmp_path / "notes.txt").touch()
        for names in (["summary.csv", "tests.csv"], ["summary.csv"]):
            with folder.workplace(tmp_path) as made:
                for name in names:
                    (made / name).write_text(str(len(names)))
                folder.replace_results(tmp_path, made)
    kept = {
        str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*.[ct]??")
    }
    earlier = {f"superseded/results/{name}.csv": "2" for name in ("summary", "tests")}
    assert kept == {"notes.txt": "", "summary.csv": "1", **earlier}


def test_slurm_runs_the_same_jobs(clip, recorded, videos, tmp_path):
    out = tmp_path / "my results"
    shutil.rmtree(videos / "drug")
    command = "batch", videos, "--out", out, "--layout", clip / "layout.toml", "--slurm"
    with cluster() as env:
        with running(*command, "--sbatch", "partition=short", env=env) as process:
            said = process.communicate(timeout=300)[1]
        assert subprocess.check_output(["squeue", "--noheader"], env=env) == b""
    assert said.startswith("zfd: 1 of 2 videos failed")
    assert "not a video" in (out / "videos.csv").read_text()
    assert pd.read_csv(out / "summary.csv").input.tolist() == ["a"] * 3
    ours, alone = (Recording(each).tracks() for each in (out / "recordings" / "a", recorded))
    pd.testing.assert_frame_equal(ours, alone)
