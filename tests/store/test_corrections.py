import numpy as np
import pytest

from tests.web.scenes import write_lanes, write_named
from zfd.core.errors import ZfdError
from zfd.core.events import Event
from zfd.service.naming.renaming import rename
from zfd.store.correcting import list_corrections, swap, undo
from zfd.store.recording import Recording


def lanes(recording, by):
    """Return each track's or fish's lane, 0 to 2, in each frame."""
    table = recording.tracks().pivot(index="frame", columns=by, values="y_px") // 100
    return {key: column.tolist() for key, column in table.items()}


def test_swap_of_tracks_cuts_their_tracklets_and_is_undone(tmp_path):
    recording = Recording(write_lanes(tmp_path, events=[Event("enter", 70, 7.0, "tank", 1, "top")]))
    before, files = recording.tracks(), [p.read_bytes() for p in tmp_path.glob("segments/*")]
    number = swap(recording, 5.0, 1, 2)
    assert lanes(recording, "track") == {
        1: [0] * 50 + [1] * 50,
        2: [1] * 50 + [0] * 50,
        3: [2] * 100,
    }
    assert recording.tracks().groupby("tracklet")["track"].nunique().max() == 1
    assert recording.tracks(7, 8)["y_px"].tolist() == [150, 50, 250] * 10
    assert recording.events()["track"].tolist() == [2]
    assert [p.read_bytes() for p in tmp_path.glob("segments/*")] == files
    undo(tmp_path, number)
    assert recording.tracks().equals(before)
    assert list_corrections(recording) == []


@pytest.mark.parametrize("seed", range(3))
def test_each_swap_exchanges_what_was_shown_in_whatever_order_they_are_made(seed, tmp_path):
    recording, rng = Recording(write_lanes(tmp_path)), np.random.default_rng(seed)
    expected = np.tile(range(3), (100, 1))
    for frame in rng.permutation(100)[:6].tolist():
        pair = rng.permutation(3)[:2]
        swap(recording, frame / 10, *(pair + 1).tolist())
        expected[frame:, pair] = expected[frame:, pair[::-1]]
    assert np.array_equal(np.transpose(list(lanes(recording, "track").values())), expected)
    assert recording.tracks().groupby("tracklet")["track"].nunique().max() == 1


def test_names_are_exchanged_until_the_model_has_them_right_again(tmp_path):
    recording = Recording(write_named(tmp_path))
    swap(recording, 4.0, 1, 2)
    assert lanes(recording, "fish") == {"ada": [0] * 100, "bo": [1] * 100, "cy": [2] * 100}
    assert lanes(recording, "track")[1] == [0] * 100
    assert list_corrections(recording)[0].last_s == 7.9


def test_names_swap_in_mid_tracklet_follow_a_rename_and_unwind_in_order(tmp_path):
    recording = Recording(write_named(tmp_path))
    before = lanes(recording, "fish")
    first, second = swap(recording, 5.0, 1, 3), swap(recording, 7.0, 2, 3)
    rename(tmp_path, "bo", "bea")
    assert lanes(recording, "fish")["bea"] == [1] * 40 + [0] * 10 + [2] * 20 + [1] * 30
    assert list_corrections(recording)[0].fish_a == "bea"
    with pytest.raises(ZfdError, match=f"correction {second} builds on"):
        undo(tmp_path, first)
    undo(tmp_path, second)
    undo(tmp_path, first)
    assert lanes(recording, "fish")["bea"] == before["bo"]


def test_name_moves_to_an_unnamed_fish_for_that_tracklet_only(tmp_path):
    recording = Recording(write_lanes(tmp_path, {0: "ada", 10: "ada", 20: "ada"}))
    swap(recording, 5.0, 1, 2)
    named = recording.tracks().dropna(subset="fish")
    assert (named["y_px"] // 100).tolist() == [0] * 50 + [1] * 30 + [0] * 20


@pytest.mark.parametrize(
    ("asked", "said"),
    [((1, 1, 1), "two different"), ((1, 1, 4), "1 to 3"), ((99, 1, 2), "no frame")],
)
def test_impossible_swap_is_refused(asked, said, tmp_path):
    with pytest.raises(ZfdError, match=said):
        swap(Recording(write_lanes(tmp_path)), *asked)
