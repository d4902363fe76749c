from concurrent.futures import wait

from zfd.facility.turns import SharedTurn
from zfd.layouts.fitting import LayoutChoice
from zfd.service.preparing import prepare
from zfd.sim.spec import TankSpec
from zfd.sim.tank import SimTank
from zfd.tracking.recalibration import Recalibrator
from zfd.tracking.tracker import Tracker


def test_tank_refines_its_calibration_only_when_no_other_does(tmp_path):
    frames = [f for f, _ in SimTank(TankSpec(fish=3, width=320, height=240, duration_s=3)).frames()]
    layout, calibration, _ = prepare(LayoutChoice(fish=3), frames[::5])
    tracker, other = Tracker(layout, calibration), SharedTurn(tmp_path)
    recalibrator = Recalibrator(tracker, frames[::5], SharedTurn(tmp_path))
    assert other.take()
    for index, pixels in enumerate(frames):
        tracker.step(pixels, index, index / 30)
        recalibrator.offer(pixels, index / 30)
        assert recalibrator.job is None
    other.give_back()
    recalibrator.offer(frames[-1], 4.0)
    wait([recalibrator.job])
    recalibrator.close()
    assert other.take()
    other.give_back()
