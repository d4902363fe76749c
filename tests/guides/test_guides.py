"""Each guide's files are saved and its commands run, as a reader would."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from bench.measuring import ZFD, free_port

GUIDES = Path(__file__).parents[2] / "docs" / "guides"


def follow(guide, folder):
    """A block that is not `sh` is the file last named before it. Ports are changed to free ones."""
    text = (GUIDES / f"{guide}.md").read_text()
    for port in ("5556", "8080"):
        text = text.replace(f"127.0.0.1:{port}", f"127.0.0.1:{free_port()}")
    script = ""
    for before, kind, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", text, re.DOTALL):
        if kind == "sh":
            script += block
        else:
            (folder / re.findall(r"`(\w+\.\w+)`", before)[-1]).write_text(block)
    env = os.environ | {"PATH": f"{Path(ZFD).parent}{os.pathsep}{os.environ['PATH']}"}
    with (folder / "output.txt").open("w+") as output:
        command = ["bash", "-ex", "-c", script]
        shell = subprocess.Popen(
            command, cwd=folder, env=env, stdout=output, stderr=output, process_group=0
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                shell.wait(400)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = (folder / "output.txt").read_text()
    assert shell.wait() == 0, printed
    assert "Traceback" not in printed
    return printed


def test_named_fish_keep_their_names_through_a_retrain_and_a_restart(tmp_path):
    follow("named-fish", tmp_path)
    assert (tmp_path / "data" / "home" / "model" / "model-2.onnx").exists()
    assert sorted(pd.read_csv(tmp_path / "results" / "summary.csv").fish) == ["ada", "fish-2"]


def test_novel_tank_study_finds_that_the_treated_fish_freeze(tmp_path):
    follow("novel-tank", tmp_path)
    means = pd.read_csv(
        tmp_path / "statistics" / "group_means.csv", index_col=["endpoint", "group"]
    )
    assert means["mean"]["freezing_s", "treated"] == pytest.approx(5, abs=1)
    assert means["mean"]["freezing_s", "control"] < 2


def test_larval_plate_has_one_sleeper_and_a_plot_by_genotype(tmp_path):
    follow("larval-sleep", tmp_path)
    summary = pd.read_csv(tmp_path / "results" / "summary.csv")
    assert summary.sleep_s.tolist() == pytest.approx([90, 0, 0, 0, 0, 0], abs=2)
    assert summary.dark_sleep_s[0] == pytest.approx(60, abs=1)
    (plot,) = (tmp_path / "results" / "figures").glob("course*sleep_s.svg")
    assert "wild type" in plot.read_text()


def test_closed_loop_script_reacts_to_each_entry(tmp_path):
    from zfd.store.recording import Recording

    follow("closed-loop", tmp_path)
    for recording, reactions in (("run", "replayed.txt"), ("live", "live.txt")):
        entries = (
            Recording(tmp_path / recording).events().query("kind == 'enter' and zone == 'top'")
        )
        expected = [
            f"stimulus at {e.time_s:.2f} s for track {e.track}" for e in entries.itertuples()
        ]
        assert (tmp_path / reactions).read_text().splitlines() == expected != []
