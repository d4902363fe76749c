import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from zfd.core.toml import parse_table
from zfd.web.rewriting import rewrite

WRITTEN = """\
# Rack 3, measured on Monday
PX_PER_CM = 12.5  # from the ruler

[[arena]]
name = "tank"
polygon = [
  [0, 0],  # behind the heater
  [90, 0],
  [90, 60],
]

# near the lamp
[[arena.zone]]  # bright
name = "top"
rect = [0, 0, 90, 30]  # a guess

# in the shade
[[arena.zone]]
name = "bottom"
rect = [0, 30, 90, 60]
"""


def test_unchanged_content_is_the_same_text():
    assert rewrite(WRITTEN, parse_table(WRITTEN)) == WRITTEN


def test_comments_go_with_their_table_through_a_deletion_and_a_rename():
    content = parse_table(WRITTEN)
    content["arena"][0]["zone"] = [{"name": "floor", "rect": [0.0, 30.0, 90.0, 60.0]}]
    expected = WRITTEN[: WRITTEN.index("# near")] + WRITTEN[WRITTEN.index("# in the") :]
    assert rewrite(WRITTEN, content) == expected.replace("bottom", "floor")


def test_changed_value_keeps_its_comment():
    content = parse_table(WRITTEN) | {"px_per_cm": 9.5}
    content["arena"][0]["zone"][0]["rect"][3] = 20.0
    assert rewrite(WRITTEN, content) == WRITTEN.replace("12.5", "9.5").replace("90, 30]", "90, 20]")


shapes = st.fixed_dictionaries({"rect": st.lists(st.integers(0, 2), min_size=4, max_size=4)})
names = {"name": st.sampled_from(["top", "bottom", "tank", 'a "b" #c', "é"])}
zones = st.lists(st.fixed_dictionaries(names, optional={"hole": shapes}), min_size=1, max_size=3)
arenas = st.lists(st.fixed_dictionaries(names, optional={"zone": zones}), min_size=1, max_size=2)
layouts = st.fixed_dictionaries({"arena": arenas}, optional={"tracking": shapes} | names)


@settings(max_examples=40)
@given(layouts, layouts, st.sampled_from([WRITTEN, "", 'arena = [{name = "tank"}]\r\n']))
def test_any_content_is_read_back(first, second, text):
    assert tomllib.loads(rewrite(rewrite(text, first), second)) == second
