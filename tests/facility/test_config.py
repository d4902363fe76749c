from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import refusal
from zfd.core.errors import ZfdError
from zfd.facility.config import expand, read_config
from zfd.facility.jobs import tank_jobs

GOOD = 'data_dir = "data"\n[[tank]]\nname = "a"\nsource = "a.mp4"\n'


def test_example_config_is_valid_with_every_option_turned_on(tmp_path, monkeypatch):
    monkeypatch.setenv("RACK1_PASSWORD", "x")
    lines = (Path(__file__).parents[2] / "systemd" / "zfd.toml").read_text().splitlines()
    options = [
        line[2:] if line.startswith("# [") or (" = " in line[:14] and line[0] == "#") else line
        for line in lines
    ]
    (tmp_path / "zfd.toml").write_text("\n".join(options), encoding="utf-16")
    config = read_config(tmp_path / "zfd.toml")
    assert (config.retention, config.tanks[0].rules[0].after) == (180 * 86_400, 6 * 3600)
    assert config.tanks[0].layout == str(tmp_path / "rack1-a.toml")
    assert (config.tanks[0].lights_on, config.alerts.motionless) == (480, 3600)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "needs a [[tank]]"),
        ("retention = 30\n" + GOOD, "retention: write a time with its unit"),
        ('retention = "30m"\n' + GOOD, "retention: it must be an hour or more"),
        (GOOD.replace('"a"', '"../a"'), "tank[0].name"),
        (GOOD + '[[tank]]\nname = "A"\nsource = "0"', "used 2 times"),
        (GOOD + 'layout = "none.toml"', "tank[0].layout"),
        (GOOD + 'lights_on = "8 pm"', "tank[0].lights_on"),
        (GOOD + '[[tank.rule]]\nname = "r"\nzone = "top"', "tank[0].rule[0].zone"),
        (GOOD + 'layout = "mirror"\n[[tank.rule]]\nname = "r"\nzone = "top"', "rule[0].zone"),
        (GOOD.replace("a.mp4", "${ZFD_UNSET}"), "tank[0].source: the environment has no ZFD_UNSET"),
    ],
)
def test_bad_config_is_refused_with_its_key(text, said, tmp_path):
    (path := tmp_path / "zfd.toml").write_text(text)
    with pytest.raises(ZfdError) as error:
        tank_jobs(read_config(path), path)
    assert str(error.value).startswith(str(path))
    assert said in str(error.value)


def test_bad_alert_url_is_refused_without_being_shown(tmp_path):
    (tmp_path / "zfd.toml").write_text(GOOD + '[alerts]\nurls = ["nosuch://s3cr3t"]')
    said = refusal("serve", tmp_path / "zfd.toml")
    assert "alerts.urls[0]" in said
    assert "s3cr3t" not in said


@given(st.text(st.characters(min_codepoint=32, max_codepoint=300), min_size=1))
def test_password_from_the_environment_may_hold_anything(password):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PW", password)
        parts = urlsplit(expand("rtsp://lab:${PW}@127.0.0.1/a", "source")[0])
    assert (unquote(parts.password), parts.hostname, parts.path) == (password, "127.0.0.1", "/a")
