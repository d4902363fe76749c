import os

import pytest

from tests.footage import DATA

# Several test files run at once, so a pool of threads in any of them would only spin.
for library in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "TF_NUM_INTRAOP_THREADS"):
    os.environ.setdefault(library, "1")

LONGEST = (
    "recording_names",
    "photo_models",
    "serving",
    "guides",
    "troubles",
    "real_footage",
    "cameras",
    "browser",
    "analyze",
)


@pytest.fixture(scope="session")
def data():
    if not ((DATA / "clips").is_dir() and (DATA.parent / "tools" / "score.py").exists()):
        pytest.skip(f"no real footage in {DATA}, with ../tools/score.py; set ZFD_TEST_DATA")
    return DATA


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Three simulated fish for four seconds: video.mp4, reference.csv and layout.toml."""
    from zfd.sim.camera import write_clip
    from zfd.sim.spec import TankSpec

    folder = tmp_path_factory.mktemp("clip")
    write_clip(TankSpec(fish=3, width=400, height=300, duration_s=4), folder)
    return folder


@pytest.fixture(scope="session")
def recorded(clip, tmp_path_factory):
    """That clip's recording. Tests only read it."""
    from tests.commands import zfd

    out = tmp_path_factory.mktemp("recorded") / "run"
    zfd("record", clip / "video.mp4", "--layout", clip / "layout.toml", "--out", out)
    return out


def pytest_collection_modifyitems(items):
    """Start the longest files first, so that no core is left idle at the end."""
    ranks = {f"test_{name}": rank for rank, name in enumerate(LONGEST)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


def pytest_configure():
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
    settings.load_profile("seeded")
