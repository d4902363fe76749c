import cv2
import numpy as np
import pytest

from zfd.core.errors import ZfdError
from zfd.core.rows import TRACK_ROW
from zfd.identity.crops import CROP, GROUND_LEVEL, NO_CHROMA, Scenery, cut, prepare_crops
from zfd.identity.photos import grouped_photos
from zfd.identity.preparation import prepare_photo
from zfd.sim.drawing import draw_fish, make_looks

(LOOK,) = make_looks(1, 60, np.random.default_rng(0))


def filmed(*poses, light=200.0, size=(200, 300)):
    picture = np.full(size, light, np.float32)
    for x, y, heading in poses:
        draw_fish(picture, LOOK, float(x), float(y), float(heading), 0.0, 0.0, 1.0)
    return picture.astype(np.uint8)


def crop_of(*poses, light=200.0, chroma=NO_CHROMA):
    x, y, heading = poses[0]
    rows = np.array([(0, x, y, 0, -np.degrees(heading), 1)], TRACK_ROW)
    ground = np.full((200, 300), light, np.float32)
    scenery = Scenery(filmed(*poses, light=light), chroma, ground, 0, 0, 1.0, 0.6, 20.0, 1.0)
    return prepare_crops(cut(scenery, rows, 60.0, "crop"), CROP)[0].astype(int)


@pytest.mark.parametrize("heading", [0.7, 2.0, 3.5, 5.0])
def test_crop_is_the_same_wherever_the_fish_is_in_any_light_and_company(heading):
    level = crop_of((150, 100, 0))
    beside = 80 - 16 * np.sin(heading), 120 + 16 * np.cos(heading), heading
    assert np.abs(crop_of((80, 120, heading), beside, light=110.0) - level).mean() < 4
    assert level[12, 45, 1] < level[12, 8, 1] - 50
    assert (level[0] == GROUND_LEVEL).all()


def test_crop_keeps_the_fishs_colour_and_loses_the_lamps():
    chroma = np.full((2, 100, 150), 140, np.uint8)
    chroma[1][filmed((150, 100, 0))[::2, ::2] < 180] = 170
    blue, _, red = np.moveaxis(crop_of((150, 100, 0), chroma=chroma), 2, 0)
    assert red[12, 40] > blue[12, 40] + 30
    assert red[0, 0] == blue[0, 0]


@pytest.mark.parametrize(("x", "y", "turn"), [(60, 50, 0.5), (220, 140, -1.0)])
@pytest.mark.parametrize("scale", [1, 8])
def test_fish_is_found_in_a_photo_levelled_and_centred(x, y, turn, scale):
    def prepared(*pose):
        photo = cv2.resize(filmed(pose), None, fx=scale, fy=scale)
        return prepare_photo(cv2.cvtColor(photo, cv2.COLOR_GRAY2BGR), (192, 108)).astype(int)

    level = prepared(150, 100, 0)
    assert np.abs(prepared(x, y, turn) - level).mean() < 2.5
    assert 120 < np.ptp(np.nonzero(level[..., 0] < 150)[1]) < 185


def test_photo_with_no_fish_on_a_plain_ground_is_used_whole():
    fur = cv2.resize(np.random.default_rng(0).integers(0, 255, (9, 16, 3), np.uint8), (192, 108))
    assert np.abs(prepare_photo(fur, (192, 108)).astype(int) - fur).max() <= 1
    assert (prepare_photo(np.full((5, 5, 3), 9, np.uint8), (64, 36)) == 9).all()


def photos_at(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [(p.group, str(p.day), p.path.name) for p in grouped_photos(folder)]


def test_folders_as_people_name_them(tmp_path):
    names = (
        "2027_1_10/Ada/1.JPG",
        "20270102/ada/10.png",
        "20270102/ada/9.png",
        "20270102/ada/.x.png",
    )
    assert [photo[1:] for photo in photos_at(tmp_path, *names)] == [
        ("2027-01-02", "9.png"),
        ("2027-01-02", "10.png"),
        ("2027-01-10", "1.JPG"),
    ]
    assert len({photo.group for photo in grouped_photos(tmp_path)}) == 1


@pytest.mark.parametrize("name", ["01-02-2027/ada/1.png", "1.png", "a/b/c/1.png"])
def test_folders_that_could_be_misread_are_refused(name, tmp_path):
    with pytest.raises(ZfdError, match="YYYY-MM-DD"):
        photos_at(tmp_path, name)
