import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zfd.core.errors import ZfdError
from zfd.layouts.file import layout_text, parse_layout, read_layout
from zfd.layouts.fitting import LayoutChoice

GOOD = """\
px_per_cm = 12.5
[[arena]]
name = "Tänk 1"
fish = 2
rect = [0, 0, 100, 80]
[[arena.zone]]
name = "top"
rect = [0, 0, 100, 40]
[[arena.zone]]
name = "bottom"
polygon = [[0, 40], [100, 40], [100, 80], [0, 80]]
[[arena.sensor]]
name = "wall"
between = ["top", "bottom"]
"""


def test_layout_survives_being_written():
    layout = parse_layout(GOOD)
    assert layout.arenas[0].zones[1].area_px() == 4000
    assert parse_layout(layout_text(layout)) == layout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_file_as_an_editor_saves_it_reads_the_same(encoding, tmp_path):
    text = GOOD.replace("rect", "Rect").replace("\n", " \r\n\r\n")
    (tmp_path / "a.toml").write_bytes(text.encode(encoding))
    assert read_layout(tmp_path / "a.toml") == parse_layout(GOOD)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("px_per_cm = 12.5", "px_per_cm = 12,5", "not valid TOML"),
        ("px_per_cm = 12.5", "px_per_cm = nan", "px_per_cm"),
        ("px_per_cm = 12.5", "format_version = 2", "format_version"),
        ("px_per_cm = 12.5", "size_px = [640, 480]", "drawn for 640×480"),
        ("px_per_cm = 12.5", "a = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("fish = 2", "fishes = 2", "arena[0]: unknown key `fishes`"),
        ("fish = 2", "fish = -1", "arena[0].fish"),
        ('name = "top"', 'name = "=SUM(A1)"', "arena[0].zone[0].name: a name starts"),
        ('name = "top"', 'name = "bottom"', "bottom is used 2 times"),
        ("[0, 0, 100, 40]", "[100, 0, 0, 40]", "arena[0].zone[0].rect"),
        ("[0, 0, 100, 40]", "[0, 0, 100, 10]", "share no wall"),
        ("[0, 0, 100, 40]", "[200, 0, 300, 40]", "top lies outside its arena"),
        ("[100, 40], [100, 80]", "[100, 80], [100, 40]", "its edges cross"),
        ('"top", "bottom"]', '"top", "floor"]', "no zone is named 'floor'"),
        ("[0, 0, 100, 80]", "[500, 0, 600, 80]", "outside the 100×80 picture"),
        ("[[arena]]", '[[arena]]\nname = "b"\ncircle = [9, 9, 5]\n[[arena]]', "overlaps"),
        (GOOD, "", "empty"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_layout_is_refused_with_file_key_and_reason(old, new, said, tmp_path):
    path = tmp_path / "bad.toml"
    path.write_text(GOOD.replace(old, new), encoding="utf-8")
    with pytest.raises(ZfdError) as refusal:
        LayoutChoice(str(path)).fit(np.zeros((80, 100), np.uint8))
    assert str(refusal.value).startswith(f"{path}: ")
    assert said in str(refusal.value)


@given(st.integers(0, len(GOOD)), st.integers(0, 12), st.text('[]=",.-0129e\nnamerct', max_size=6))
def test_mistyped_layout_is_read_back_whole_or_refused(start, length, typed):
    try:
        layout = parse_layout(GOOD[:start] + typed + GOOD[start + length :])
    except ZfdError:
        return
    assert parse_layout(layout_text(layout)) == layout
