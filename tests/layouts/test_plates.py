import cv2
import numpy as np
import pytest

from tests.footage import decode, video_of
from zfd.core.errors import ZfdError
from zfd.layouts.fitting import LayoutChoice
from zfd.sim.spec import TankSpec
from zfd.sim.tank import SimTank


def picture_of(**fields):
    tank = SimTank(TankSpec(**fields))
    return next(tank.frames())[0], tank.scenery.homes


def centres(layout):
    return np.array([np.mean(arena.outline(), axis=0) for arena in layout.arenas])


@pytest.mark.parametrize(("seed", "width", "height"), [(0, 640, 480), (5, 1280, 1024)])
@pytest.mark.parametrize("square", [False, True])
@pytest.mark.parametrize("size", ["6", "12", "24", "48", "96", "2x2", "4x4", "16x24"])
def test_wells_are_found_on_a_turned_plate(size, square, seed, width, height):
    plate = f"plate-{size}"
    picture, homes = picture_of(
        plate=plate, square_wells=square, seed=seed, width=width, height=height
    )
    layout = LayoutChoice(plate).fit(picture)
    assert np.abs(centres(layout) - homes).max() < 0.05 * np.linalg.norm(homes[1] - homes[0])
    assert (layout.arenas[0].circle is None) == square


@pytest.mark.parametrize("seed", range(7))
@pytest.mark.parametrize("plate", ["plate-6", "plate-2x2"])
def test_land_between_four_wells_is_not_taken_for_a_well(plate, seed):
    picture, homes = picture_of(plate=plate, seed=seed, width=480, height=320)
    layout = LayoutChoice(plate).fit(cv2.GaussianBlur(picture, (0, 0), 0.6))
    assert np.abs(centres(layout) - homes).max() < 5


def test_standard_plate_gives_names_and_a_scale():
    picture, homes = picture_of(plate="plate-96")
    layout = LayoutChoice("Plate-96").fit(picture)
    assert [layout.arenas[i].name for i in (0, 1, 12, 95)] == ["A1", "A2", "B1", "H12"]
    assert layout.px_per_cm == pytest.approx(np.linalg.norm(homes[1] - homes[0]) / 0.9, rel=0.01)


@pytest.mark.parametrize(
    ("shown", "asked"), [(None, "2x2"), (None, "96"), ("96", "24"), ("24", "96"), ("24", "12")]
)
def test_plate_that_is_not_in_the_picture_is_refused(shown, asked):
    picture, _ = picture_of(plate=shown and f"plate-{shown}")
    with pytest.raises(ZfdError, match=f"plate-{asked}"):
        LayoutChoice(f"plate-{asked}").fit(picture)


@pytest.mark.parametrize("frame", [0, 99])
def test_real_plate_gives_the_same_wells_when_turned_and_shrunk(frame, data):
    picture = decode(video_of(data / "clips" / "larvae-16-wells"))[frame]
    upright = centres(LayoutChoice("plate-4x4").fit(picture))
    turn = cv2.getRotationMatrix2D((720, 720), -6, 0.7)
    turned = centres(LayoutChoice("plate-4x4").fit(cv2.warpAffine(picture, turn, (1440, 1440))))
    assert np.abs(turned - (upright @ turn[:, :2].T + turn[:, 2])).max() < 15
