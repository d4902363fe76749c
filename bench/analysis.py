"""`zfd analyze` on the published traces, a long plate, and ten times the usual input."""

import sys
import zipfile

import numpy as np
import pandas as pd

from bench.measuring import DATA, ZFD, run
from bench.positions import write_plate

FARM = DATA / "farm"
AS_PUBLISHED = "--layout", FARM / "layout.toml", "--fps", "59.9", "--raw"
READ_ALONE = (
    "import sys, pathlib, pyarrow.parquet as pq\n"
    "for path in pathlib.Path(sys.argv[1]).glob('segments/*'): pq.read_table(path)"
)


def traces(folder):
    """The 95 zebrafish traces with their report, and then ten copies of each."""
    archive = FARM / "zebrafish_traces.zip"
    run(ZFD, "analyze", archive, *AS_PUBLISHED, "--end", "1s", "--out", folder / "warm")
    yield (
        "95 traces",
        run(ZFD, "analyze", archive, *AS_PUBLISHED, "--out", folder / "a", memory=True),
    )
    published = pd.read_csv(FARM / "zebrafish_features.csv", index_col="name").iloc[:, 1:]
    found = pd.read_csv(folder / "a" / "features.csv", index_col="name").iloc[:, 3:]
    apart = abs(found.loc[published.index].to_numpy() - published)
    yield "crossings equal", f"{(apart.filter(like='wall_hit_') == 0).mean(axis=None):.1%}"
    yield "zone times within 0.1 s", f"{(apart.filter(like='time_') <= 0.1).mean(axis=None):.1%}"
    (folder / "many").mkdir()
    with zipfile.ZipFile(archive) as members:
        for name in members.namelist():
            for copy in range(10):
                (folder / "many" / f"{copy}-{name}").write_bytes(members.read(name))
    many = ZFD, "analyze", folder / "many", *AS_PUBLISHED, "--out", folder / "b"
    yield "950 traces", run(*many, memory=True)


def sleep(folder):
    """Simulated positions of 96 larvae at 25 frames/s, to a sleep report."""
    for hours in (6.5, 65):
        plate, out = folder / f"plate-{hours}", folder / f"out-{hours}"
        larvae = write_plate(plate, 8, 12, hours * 3600)
        yield f"{hours} h", run(ZFD, "analyze", plate, "--out", out, memory=True)
        yield "  reading its Parquet alone", run(sys.executable, "-c", READ_ALONE, plate)
        found_s = pd.read_csv(out / "summary.csv")["sleep_s"]
        worst = np.abs(found_s / [larva.sleep_s for larva in larvae] - 1).max()
        yield "  worst well's error in sleep", f"{worst:.2%}"
