import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zfd.identity.assignment import UNNAMED, assign_fish
from zfd.identity.gallery import Gallery, Window
from zfd.identity.glimpses import TRACKLET, Glimpses
from zfd.identity.matching import CONFLICT, match_by_majority, match_optimally, window_size
from zfd.identity.naming import OPEN_TRACKLETS, Namer

SURE = 20.0


def tracklets(*spans, stay=0.95):
    """Each span is a track and its first and last frame."""
    return np.array([(n, *span, stay) for n, span in enumerate(spans)], TRACKLET)


def evidence(*favoured, columns=3):
    """The last column is the stranger's; None is a tracklet with no crops."""
    return np.array(
        [[0 if f in (None, c) else -SURE for c in range(columns)] for f in favoured], float
    )


def test_names_follow_the_evidence_through_a_swap():
    rows = tracklets((0, 0, 9), (1, 0, 9), (0, 10, 19), (1, 10, 19))
    assert assign_fish(rows, evidence(0, 1, 1, 0), 2)[0].tolist() == [0, 1, 1, 0]


def test_crossing_with_no_crops_takes_the_name_from_either_side():
    rows = tracklets((0, 0, 9), (0, 10, 12), (0, 13, 20))
    assert assign_fish(rows, evidence(1, None, 1), 2)[0].tolist() == [1, 1, 1]


def test_last_fish_is_named_by_elimination():
    assert assign_fish(tracklets((0, 0, 9), (1, 0, 9)), evidence(0, None), 2)[0].tolist() == [0, 1]


def test_unsure_fish_strangers_and_equal_rivals_have_no_name():
    rows = tracklets((0, 0, 9), (1, 0, 9))
    for favoured in ((None, None), (2, 2), (0, 0)):
        assert assign_fish(rows, evidence(*favoured), 2)[0].tolist() == [UNNAMED] * 2


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(1, 6))
def test_fish_seen_together_never_share_a_name_whatever_the_evidence(seed, tracks, fish):
    rng, namer, names = np.random.default_rng(seed), Namer(list(range(fish)), tracks), {}
    current, spans = [None] * tracks, []
    for frame in range(4 * OPEN_TRACKLETS):
        for track in range(tracks):
            if current[track] is None or rng.random() < 0.6 / (1 + track):
                current[track] = len(spans)
                spans.append([track, frame, frame])
            spans[current[track]][2] = frame
        rows = tracklets(*spans)[current]
        glimpses = Glimpses(rows, rows["tracklet"], np.zeros(tracks))
        names |= {
            new.tracklet: new.fish
            for new in namer.add(glimpses, rng.normal(0, 4, (tracks, fish + 1)))
        }
    for frame in range(4 * OPEN_TRACKLETS):
        seen = [names.get(n) for n, (_, first, last) in enumerate(spans) if first <= frame <= last]
        assert len({name for name in seen if name is not None}) == len(seen) - seen.count(None)


def test_later_evidence_corrects_an_earlier_name():
    namer, rows = Namer([7, 9], 2), tracklets((0, 0, 9), (1, 0, 9))

    def add(*favoured, crops):
        glimpses = Glimpses(rows, np.tile([0, 1], crops), np.zeros(2 * crops))
        return namer.add(glimpses, np.tile(evidence(*favoured) / 4, (crops, 1)))

    assert [(new.fish, new.corrects) for new in add(0, 1, crops=2)] == [(7, None), (9, None)]
    assert [(new.fish, new.corrects) for new in add(1, 0, crops=20)] == [(9, 7), (7, 9)]


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ([[0, 3, 2], [5, 0, 0], [1, 0, 4]], [1, 0, 2]),
        ([[2, 2, 1], [5, 0, 0], [1, 0, 4]], [1, 0, 2]),
        ([[2, 2, 1], [2, 2, 1], [1, 0, 4]], [CONFLICT, CONFLICT, 2]),
        ([[3, 2, 0], [5, 0, 0], [1, 0, 4]], [CONFLICT, CONFLICT, 2]),
    ],
    ids=["clear", "lone tie", "two ties", "one fish twice"],
)
def test_majority_rule(votes, expected):
    assert match_by_majority(np.array(votes)).tolist() == expected


def test_optimal_matching_settles_rivals_but_never_guesses():
    assert match_optimally(np.array([[0, -1.0], [0, -9]])).tolist() == [1, 0]
    assert match_optimally(np.array([[0, -1.0], [0, -2]])).tolist() == [CONFLICT] * 2


def test_monte_carlo_gives_the_papers_window():
    assert window_size(5, 0.82) == 5


@given(st.lists(st.integers(1, 30), min_size=2, max_size=8), st.booleans())
def test_window_keeps_the_same_anchors_and_the_newest(counts, one_day):
    def pictures(day, first, count):
        days = np.full(count, 0 if one_day else day, "datetime64[D]")
        return Gallery(np.arange(first, first + count), np.zeros(count, int), days)

    gallery, first, anchors = pictures(0, 0, 40), 40, None
    for day, count in enumerate(counts, 1):
        gallery, first = gallery.rolled(pictures(day, first, count), Window(10, 5)), first + count
        anchors = anchors or gallery.pictures[:10].tolist()
        assert gallery.pictures[:10].tolist() == anchors
        assert len(gallery.pictures) == 15
        assert gallery.pictures[-1] == first - 1
    assert anchors[0] == 0
    assert 30 < anchors[-1] < 40


def test_late_crop_of_a_tracklet_whose_name_is_final_changes_nothing():
    rows, namer = tracklets(*[(0, n, n) for n in range(OPEN_TRACKLETS + 1)]), Namer([0, 1], 1)
    namer.add(Glimpses(rows, rows["tracklet"], np.zeros(0)), evidence(*[0] * len(rows)))
    assert namer.add(Glimpses(rows[-1:], np.array([0]), np.zeros(0)), evidence(1)) == []
