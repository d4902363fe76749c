"""The accounting against the table published with the FARM traces."""

import json
import zipfile

import numpy as np
import pandas as pd
from msgspec import structs

from zfd.layouts.accounting import Accountant
from zfd.layouts.file import read_layout

FPS = 59.9


def test_crossings_and_zone_times_equal_the_published_ones(data):
    layout = structs.replace(read_layout(data / "farm" / "layout.toml"), size_px=(800, 600))
    published = pd.read_csv(data / "farm" / "zebrafish_features.csv", index_col="name")
    crossings, times = [], []
    with zipfile.ZipFile(data / "farm" / "zebrafish_traces.zip") as traces:
        for name, row in published.iterrows():
            trace = np.array(json.loads(traces.read(f"{name}_trace.json")), float)
            frames, firsts = np.unique(trace[:, 0].astype(np.int64), return_index=True)
            accountant = Accountant(layout, raw=True)
            accountant.add(frames, frames / FPS, trace[firsts, 1:2], trace[firsts, 2:3])
            (total,) = accountant.totals()
            crossings += [
                sum(s.crossings.values()) == row[f"wall_hit_{n}"] for n, s in total.sensors.items()
            ]
            times += [abs(zone.time_s - row[f"time_{n}"]) <= 0.1 for n, zone in total.zones.items()]
    assert min(np.mean(crossings), np.mean(times)) >= 0.95, (np.mean(crossings), np.mean(times))
