import shutil

import typer

from bench.measuring import free_port
from tests.commands import called, refusal, zfd
from zfd.cli.main import app
from zfd.service import checkup


def test_doctor_tries_a_source_and_reports_each_part(clip):
    printed = called("doctor", clip / "video.mp4")
    for words in ("400×300 at 30.0 frames/s", "GB free", "names fish on C", "Extra train", "kept"):
        assert words in printed


def test_doctor_fails_for_a_dead_stream_or_a_bad_folder_and_keeps_the_password(clip):
    address = f"rtsp://lab:s3cr3t@127.0.0.1:{free_port()}/a"
    said = refusal("doctor", address, "--out", clip / "video.mp4" / "run")
    assert "cannot write" in said
    assert "refused" in said
    assert "s3cr3t" not in said


def test_doctor_names_a_library_that_does_not_load(tmp_path):
    (tmp_path / "av.py").write_text("raise OSError('libavcodec is damaged')")
    assert "av does not load" in refusal("doctor", env={"PYTHONPATH": str(tmp_path)})


def test_each_lack_comes_with_advice(tmp_path, monkeypatch):
    for number, index in ((97, 0), (98, 1)):
        (device := tmp_path / f"video{number}").mkdir()
        (device / "index").write_text(f"{index}\n")
        (device / "name").write_text("Tank camera\n")
    monkeypatch.setattr(checkup, "CAMERAS", tmp_path)
    monkeypatch.setattr(checkup, "LOW_DISK_GB", shutil.disk_usage(tmp_path).total)
    monkeypatch.setattr(checkup, "extras", lambda: {"train": ["numpy", "no-such-package"]})
    advice = [(f.topic, f.advice) for f in checkup.check_up([], tmp_path) if f.grade != "ok"]
    assert [topic for topic, _ in advice] == ["Extra train", "Disk", "Camera"]
    for (_, text), words in zip(advice, ("zfd[train]", "Make room", "video"), strict=True):
        assert words in text


def commands(command, path="zfd"):
    children = getattr(command, "commands", {})
    leaves = [leaf for name, each in children.items() for leaf in commands(each, f"{path} {name}")]
    return leaves or [path]


def test_help_of_every_command_has_an_example_of_it():
    def help_of(path):
        return " ".join(called(*path.split()[1:], "--help").split())

    paths = commands(typer.main.get_command(app))
    assert "zfd fish rename" in paths
    assert [path for path in paths if path not in help_of(path).partition("Example")[2]] == []


def test_shell_completes_commands_and_options():
    for typed, offered in (("rec", "record"), ("record --fi", "--fish"), ("fish ren", "rename")):
        words = {"COMP_WORDS": f"zfd {typed}", "COMP_CWORD": str(len(typed.split()))}
        assert zfd(env=words | {"_ZFD_COMPLETE": "complete_bash"}).split() == [offered]
