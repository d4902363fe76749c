"""What each backbone needs, known without loading TensorFlow."""

import logging
from pathlib import Path
from typing import NamedTuple

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.identity.model import Backbone

WEIGHTS_FILE = "model.safetensors"
MANY_PHOTOS = 300
"""With this many a fish, the small CNN learns more from them than a fixed backbone can."""


class Recipe(NamedTuple):
    """`grid` is the rows and columns in which features are averaged. The rest paces training."""

    repository: str | None
    size_px: tuple[int, int]
    grid: tuple[int, int]
    steps: int
    batch: int
    learning_rate: float


RECIPES: dict[Backbone, Recipe] = {
    "cnn": Recipe(None, (80, 44), (1, 4), 1000, 48, 4e-3),
    "resnet18": Recipe("timm/resnet18.a1_in1k", (192, 108), (3, 3), 100, 24, 3e-4),
    "inception-v3": Recipe("timm/inception_v3.tv_in1k", (320, 180), (2, 2), 80, 10, 1e-4),
    "vit-b32": Recipe("google/vit-base-patch32-224-in21k", (320, 180), (3, 3), 80, 10, 2e-5),
}


def default_backbone(photos_a_fish: float) -> Backbone:
    """Pick the backbone that does best in about half a minute."""
    return "cnn" if photos_a_fish >= MANY_PHOTOS else "resnet18"


def load_weights(backbone: Backbone, folder: Path | None) -> dict[str, Array]:
    """Return ImageNet weights from a folder, or from Hugging Face's cache or hub."""
    from huggingface_hub import hf_hub_download
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    repository = RECIPES[backbone].repository
    if repository is None:
        return {}
    if folder is None:
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            folder = Path(hf_hub_download(repository, WEIGHTS_FILE)).parent
        except Exception as error:  # its errors are those of the network library too
            raise ZfdError(
                f"cannot download {repository} ({type(error).__name__}); put its {WEIGHTS_FILE} in"
                " a folder and give --weights, or use --backbone cnn"
            ) from None
    try:
        return load_file(folder if folder.is_file() else folder / WEIGHTS_FILE)
    except (OSError, SafetensorError) as error:
        raise ZfdError(f"{folder}: no usable {WEIGHTS_FILE} ({error})") from None
