"""Training, the daily step and the reports, on photos."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from bench.identity import photo_accuracy
from tests.commands import called, refusal, zfd
from zfd.core.errors import ZfdError
from zfd.identity.gallery import WINDOWS, read_gallery
from zfd.identity.model import read_card
from zfd.identity.photos import load_photos, photos_under
from zfd.identity.running import Model, best_names
from zfd.models import from_photos
from zfd.models.backbones import load_weights
from zfd.sim.portraits import write_photos
from zfd.sim.spec import TankSpec
from zfd.store.recording import Recording

STEP = from_photos.DailyStep(WINDOWS["photo"], effort=0.2)


def weights_at_hand(backbone):
    try:
        return load_weights(backbone, None)
    except ZfdError as error:
        pytest.skip(str(error))


def day_of_photos(folder, day, count=10, take=0):
    write_photos(TankSpec(fish=4, length_px=80, day=day, take=take), folder, count)
    return folder


def accuracy(model, folder):
    loaded, paths = Model(model), photos_under(folder)
    named = best_names(loaded, load_photos(paths, loaded.card.preparation.size_px, print)[1])
    return np.mean([name == path.parent.name for (name, _), path in zip(named, paths, strict=True)])


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    weights_at_hand("resnet18")
    folder = tmp_path_factory.mktemp("first-day")
    photos = day_of_photos(folder / "2027-01-01", 0, 12)
    (photos / "fish-1" / "broken.jpg").write_bytes(b"\xff\xd8")
    assert "Skipped" in called("train", photos, "--out", folder / "model", "--size", "128x72")
    return folder / "model"


@pytest.fixture
def model(first_day, tmp_path):
    return shutil.copytree(first_day, tmp_path / "model")


def test_real_photos_are_named_and_matched_on_a_later_stretch(data, tmp_path):
    weights_at_hand("resnet18")
    photos, model = data / "photos-5-side", tmp_path / "model"
    called("train", photos / "early", "--out", model)
    assert read_card(model).version.pictures == 242
    assert photo_accuracy(model, photos / "late", tmp_path / "names.csv") >= 0.84
    for fish, group in enumerate("cebad", 1):
        (new := tmp_path / "new" / group).mkdir(parents=True)
        for photo in photos_under(photos / "late" / f"fish{fish}")[::3]:
            shutil.copy(photo, new)
    printed = called("retrain", tmp_path / "new", "--model", model, "--effort", 0.3)
    assert all(f"{group} is fish{fish} " in printed for fish, group in enumerate("cebad", 1))
    assert read_card(model).version.number == 2


def test_window_holds_names_that_a_fixed_model_loses(model, first_day, tmp_path):
    for day in range(3, 19, 3):
        new = day_of_photos(tmp_path / f"2027-01-{day + 1:02}", day)
        for fish, group in zip(sorted(new.iterdir()), np.roll(list("abcd"), day), strict=True):
            fish.rename(new / group)
        from_photos.retrain(new, model, STEP, print)
    last = day_of_photos(tmp_path / "last", 18, 15, take=1)
    assert accuracy(model, last) >= 0.98 > 0.9 > accuracy(first_day, last)
    assert read_card(model).version.days == ("2027-01-01", "2027-01-19")
    assert len(read_gallery(model, 7).fish) == 4 * 15
    assert len(list(model.glob("*.onnx"))) == 4
    assert "Version 6 is in use" in called("model", "rollback", model)


@pytest.mark.parametrize("good_days", [0, 1])
def test_one_wrong_match_teaches_no_lasting_swap(good_days, model, tmp_path):
    for day in range(good_days):
        from_photos.retrain(day_of_photos(tmp_path / f"good-{day}", 1), model, STEP, print)
    # A version that has learnt two fish the wrong way round, as if it had got past every check.
    card = json.loads((model / "model.json").read_text())
    last = card["versions"][-1]
    card["versions"].append(last | {"number": 9, "outputs": [1, 0, 2, 3]})
    for name in ("model-{}.onnx", "data-{}.npz"):
        shutil.copy(model / name.format(last["number"]), model / name.format(9))
    (model / "model.json").write_text(json.dumps(card | {"last_number": 9}))
    new = day_of_photos(tmp_path / "new", 2)
    assert accuracy(model, new) < 0.6
    if not good_days:
        assert "conflict" in refusal("retrain", new, "--model", model)
        called("model", "rollback", model)
    from_photos.retrain(new, model, STEP, print)
    assert accuracy(model, day_of_photos(tmp_path / "later", 3)) >= 0.95


def test_model_that_would_lose_the_names_is_not_promoted(model, tmp_path):
    wrong = STEP._replace(matches=(("fish-1", "fish-2"), ("fish-2", "fish-1")))
    from_photos.retrain(day_of_photos(tmp_path / "new", 0, take=1), model, wrong, print)
    assert read_card(model).version.number == 1


@pytest.mark.parametrize("rule", ["optimal", "majority"])
def test_groups_that_cannot_be_told_apart_are_a_conflict(rule, model, tmp_path):
    new = day_of_photos(tmp_path / "new", 1)
    shutil.copytree(new / "fish-1", new / "fish-2", dirs_exist_ok=True)
    said = refusal("retrain", new, "--model", model, "--rule", rule)
    assert "fish-1, fish-2 cannot be told apart; add more photos" in said
    assert read_card(model).version.number == 1


def test_fish_can_be_retired_and_added(model, tmp_path):
    new = day_of_photos(tmp_path / "new", 1)
    called("fish", "retire", model, "fish-3")
    called("fish", "add", model, "bo", new / "fish-3")
    (later := day_of_photos(tmp_path / "later", 2) / "fish-3").rename(later.with_name("bo"))
    assert accuracy(model, later.parent) >= 0.95


def test_identify_writes_a_row_a_photo_that_no_spreadsheet_runs(first_day, tmp_path):
    day_of_photos(tmp_path / "=cmd", 0, 2, take=1)
    zfd("identify", "=cmd", "--model", first_day, "--out", "names.csv", cwd=tmp_path)
    table = pd.read_csv(tmp_path / "names.csv")
    assert table.columns.tolist() == ["path", "fish", "confidence"]
    assert table["path"].str.startswith("./=cmd/").sum() == 8
    assert table["confidence"].between(0.5, 1).all()


def test_model_of_photos_names_fish_in_a_video(first_day, tmp_path):
    called(
        "simulate", "--out", tmp_path / "clip", "--fish", 4, "--size", "1280x960", "--duration", 2
    )
    video = tmp_path / "clip" / "video.mp4"
    zfd("record", video, "--fish", 4, "--model", first_day, "--out", tmp_path / "run")
    pairs = pd.read_csv(tmp_path / "clip" / "reference.csv").merge(
        Recording(tmp_path / "run").tracks()
    )
    pairs = pairs[np.hypot(pairs["x"] - pairs["x_px"], pairs["y"] - pairs["y_px"]) < 5]
    named = pairs.dropna(subset="fish")
    assert len(named) >= len(pairs) / 2
    assert (named["fish"] == "fish-" + (named["id"] + 1).astype(str)).all()


def test_protocol_and_explanation_write_their_reports(first_day, tmp_path):
    for day in (0, 12):
        day_of_photos(tmp_path / "photos" / f"2027-01-{day + 1:02}", day, 12)
    called("protocol", tmp_path / "photos", "--out", tmp_path / "protocol", "--size", "96x54")
    found = json.loads((tmp_path / "protocol" / "protocol.json").read_text())
    assert found["rolling"]["forward"]["5"] > found["rolling"]["forward"]["0"]
    called("explain", first_day, "--out", tmp_path / "explained", "--effort", 0.2)
    for folder, figures in (("protocol", 4), ("explained", 5)):
        assert (tmp_path / folder / "report.html").read_text().count("<img") == figures


@pytest.mark.parametrize(
    ("backbone", "size_px"),
    [("cnn", (48, 28)), ("resnet18", (64, 36)), ("inception-v3", (139, 80)), ("vit-b32", (96, 54))],
)
def test_every_backbone_is_exported_and_names_later_photos(backbone, size_px, tmp_path):
    """InceptionV3 gets a head only: tracing its gradients alone would take half a minute."""
    from safetensors.numpy import save_file

    weights = weights_at_hand(backbone)
    shallow = {k: v for k, v in weights.items() if not k.startswith("encoder.") or ".layer.0." in k}
    save_file(shallow, tmp_path / "model.safetensors")
    choices = from_photos.Choices(
        backbone, backbone != "inception-v3", tmp_path, size_px, effort=0.04
    )
    from_photos.train(day_of_photos(tmp_path / "photos", 0), tmp_path / "model", choices, print)
    assert accuracy(tmp_path / "model", day_of_photos(tmp_path / "later", 0, take=1)) > 0.5
