import numpy as np
import pandas as pd

from tests.commands import refusal, zfd
from tests.footage import decode
from zfd.sim.spec import TankSpec
from zfd.sim.tank import SimTank


def film(**fields):
    frames, truth = zip(*SimTank(TankSpec(width=320, height=240, **fields)).frames(), strict=True)
    return np.array(frames), np.array(truth)


def test_seed_decides_every_pixel():
    first, again, other = (film(seed=seed, duration_s=1)[0] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).mean() > 0.5


def test_fish_burst_rest_and_cross():
    truth = film(duration_s=60)[1] / 20  # in body lengths
    speeds = np.linalg.norm(np.diff(truth, axis=0), axis=-1) * 30
    apart = np.linalg.norm(truth[:, 0, None] - truth[:, 1:], axis=-1)
    assert speeds.max() > 4
    assert (speeds < 0.1).mean() > 0.005
    assert apart.min() < 0.2


def test_simulate_writes_a_video_whose_fish_lie_on_its_truth(tmp_path):
    zfd("simulate", "--out", tmp_path, "--fish", 2, "--duration", 1, "--size", "320x240")
    frames, truth = (
        np.array(decode(tmp_path / "video.mp4")),
        pd.read_csv(tmp_path / "reference.csv"),
    )
    frame, x, y = truth[["frame", "x", "y"]].round().to_numpy(int).T
    assert len(truth) == 60
    assert (frames[frame, y, x] < 0.8 * np.median(frames)).all()
    assert "not empty" in refusal("simulate", "--out", tmp_path)
