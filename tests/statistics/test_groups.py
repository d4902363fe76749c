import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.studies import plate_map
from zfd.core.errors import ZfdError
from zfd.statistics.groups import read_groups


def fish(*names):
    keys = [[*name.split("|"), "tank", "1"][:3] for name in names]
    return pd.DataFrame(keys, columns=["input", "arena", "fish"])


@pytest.fixture(scope="module")
def groups(tmp_path_factory):
    path = tmp_path_factory.mktemp("groups") / "groups.csv"

    def read(text):
        path.write_text(text)
        return read_groups(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "input,group\nrun1,wt\nrun2,mut",
        "My study\n\nGenotype;Video file;Notes\nwt;C:\\data\\RUN1.mp4;\n;;\nmut;day/run2.avi;late",
        "Fish ID,Treatment\nRun 01,wt\nrun_2,mut",
        "tank,group\nrun1,wt\nrun2,mut",
        "run1,wt\nrun2,mut",
    ],
)
def test_a_list_is_read_as_people_type_it(groups, text):
    assert groups(text).assign(fish("run1", "run2.mp4")) == (["wt", "mut"], [])


def test_the_exact_name_wins_over_a_loose_one(groups):
    listed = groups("input,group\na/1.mp4,wt\nb/1.mp4,mut\ndose0.5,low\ndose0.05,lower")
    rows = fish("b/1.mp4", "a/1.mp4", "dose0.05", "dose0.5")
    assert listed.assign(rows) == (["mut", "wt", "lower", "low"], [])


def test_keys_and_factors_combine(groups):
    listed = groups("plate,well,genotype,drug\np1,a01,wt,DMSO\np2,A1,wt,PTZ")
    assert listed.assign(fish("p2|A1", "p1|A1", "p1|A10"))[0] == ["wt PTZ", "wt DMSO", None]


def test_what_matches_nothing_is_reported(groups):
    assigned, warnings = groups("input,group\nrun1,wt\nrnu2,mut").assign(fish("run1", "run2"))
    assert assigned == ["wt", None]
    assert "match nothing: rnu2" in warnings[0]
    assert "no group to run2" in warnings[1]


def test_letter_case_joins_groups_but_not_genotypes(groups):
    listed = groups("input,group\n1,WT\n2,wt\n3,Aa\n4,aa")
    assigned, warnings = listed.assign(fish(*"1234"))
    assert assigned == ["WT", "WT", "Aa", "aa"]
    assert '"wt"' in warnings[0]


@settings(max_examples=30)
@given(st.data(), st.sampled_from([(2, 3), (4, 6), (8, 12)]), st.integers(0, 2))
def test_a_plate_map_is_found_wherever_it_lies(groups, data, shape, margin):
    wells = [f"{row}{n + 1}" for row in "ABCDEFGH"[: shape[0]] for n in range(shape[1])]
    contents = st.sampled_from(["A", "B", "1", "2", "3", "", "empty"])
    cells = ["A", *data.draw(st.lists(contents, min_size=len(wells) - 1, max_size=len(wells) - 1))]
    lines = [["", *map(str, range(1, shape[1] + 1))]]
    lines += [[wells[at][0], *cells[at : at + shape[1]]] for at in range(0, len(wells), shape[1])]
    text = "Plate map\n\n" * margin + "\n".join("," * margin + ",".join(line) for line in lines)
    expected = [None if cell in ("", "empty") else cell for cell in cells]
    assert groups(text).assign(fish(*(f"p|{well}" for well in wells))) == (expected, [])


def test_a_plate_map_needs_no_labels(groups):
    listed = groups("\n".join(",".join(row[1:]) for row in plate_map()[1:]))
    assert listed.assign(fish("p|A1", "p|H12", "p|C5"))[0] == ["wt", "hom", "het"]


def test_each_input_may_have_its_own_sheet_or_block(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Plate: monday"], *plate_map(["wt"]), [], ["friday"], *plate_map(["het"])]:
        book.active.append(row)
    sheet = book.create_sheet("Sunday")
    for row in plate_map(["hom"]):
        sheet.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(tmp_path / "plates.xlsx")
    rows = fish("sunday|B2", "monday|B2", "friday|B2", "tuesday|B2")
    assert read_groups(tmp_path / "plates.xlsx").assign(rows)[0] == ["hom", "wt", "het", None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("input,well,group\np,,wt\np,A01,mut", "two groups, wt and mut"),
        ("input,group\nother,wt", "matches no fish"),
        ("when,who,why\n1,2,3", "gives no groups"),
        (",1,2\nA,wt,wt\n,1,2\nA,mut,mut", "none is named after an input"),
    ],
)
def test_a_doubtful_file_is_refused(groups, text, cause):
    with pytest.raises(ZfdError, match=cause):
        groups(text).assign(fish("p|A1"))
