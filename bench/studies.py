"""Simulated results of an analysis, whose true group differences are known."""

import numpy as np
import pandas as pd


def shoals(random, shifts, tanks=4, fish=5, endpoints=3, tank_sd=1.0):
    """A summary of tanks of fish. `shifts` maps each group to its true mean, in fish SDs."""
    keys = [
        (f"{group}-{tank}.mp4", "tank", str(number), group)
        for group in shifts
        for tank in range(1, tanks + 1)
        for number in range(1, fish + 1)
    ]
    table = pd.DataFrame(keys, columns=["input", "arena", "fish", "group"])
    means = np.array([np.broadcast_to(shift, endpoints) for shift in shifts.values()])
    of_tank = means.repeat(tanks, 0) + random.normal(0, tank_sd, (len(shifts) * tanks, endpoints))
    values = 20 + of_tank.repeat(fish, 0) + random.normal(size=(len(table), endpoints))
    columns = [f"time_s_zone{number}" for number in range(endpoints)]
    return table.assign(duration_s=600.0, missing_s=0.0).join(pd.DataFrame(values, columns=columns))


def plate(random, hours=65, bin_s=600, endpoints=12):
    """A summary and bins of 96 larvae by day and night; those in columns 9 to 12 sleep less."""
    wells = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
    starts_s = np.arange(0, hours * 3600, bin_s)
    dark = starts_s / 3600 % 24 >= 14
    need = np.tile(np.repeat([1, 0.95, 0.6], 4), 8) * random.normal(1, 0.12, 96)
    asleep = need[:, None] * np.where(dark, 0.6, 0.1) + random.normal(0, 0.1, (96, len(dark)))
    asleep = asleep.clip(0, 1).ravel()
    bins = pd.DataFrame(
        {
            "input": "plate1",
            "arena": np.repeat(wells, len(dark)),
            "fish": np.repeat(np.arange(1, 97), len(dark)),
            "bin": np.tile(np.arange(len(dark)), 96),
            "start_s": np.tile(starts_s, 96),
            "end_s": np.tile(starts_s + bin_s, 96),
            "missing_s": 0.0,
            "distance_cm": ((1 - asleep) * random.gamma(20, bin_s / 200, len(asleep))).round(2),
            "sleep_s": (asleep * bin_s).round(2),
        }
        | {f"other_{n}": random.gamma(4, size=len(asleep)).round(3) for n in range(endpoints - 2)}
    )
    totals = bins.drop(columns=["bin", "start_s", "end_s"]).groupby(
        ["input", "arena", "fish"], sort=False, as_index=False
    )
    return totals.sum().assign(duration_s=hours * 3600.0), bins


def plate_map(groups=("wt", "het", "hom")):
    """The rows of a map with a block of columns for each group."""
    cells = np.repeat(groups, 12 // len(groups)).tolist()
    return [["", *map(str, range(1, 13))], *([row, *cells] for row in "ABCDEFGH")]
