"""Random changes that leave a fish the same fish."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array


class Augmentation(NamedTuple):
    """The largest changes. Shift and zoom are shares of the picture; flips are chances."""

    turn_deg: float = 0
    shear: float = 0
    zoom: float = 0
    shift: float = 0
    brightness: tuple[float, float] = 1, 1
    channel_levels: float = 0
    flip_x: float = 0
    flip_y: float = 0


Strength = Literal["light", "paper", "none"]
AUGMENTATIONS: dict[str, Augmentation] = {
    "none": Augmentation(),
    "light": Augmentation(10, 0.05, 0.1, 0.05, (0.9, 1.1), 2, 0.5, 0),
    "paper": Augmentation(180, 0.05, 0.1, 0.1, (0.3, 1.3), 5, 0.5, 0.5),
    # A tracked fish is already level and head-first, and its size is a mark of the individual.
    "crop": Augmentation(4, 0.03, 0.05, 0.03, (0.96, 1.04), 1, 0.02, 0.5),
}


def augment(pictures: Array, limits: Augmentation, rng: np.random.Generator) -> Array:
    """Return a changed copy of each picture, as floats."""
    count, height, width, _ = pictures.shape
    angle, shear, zoom, dx, dy = rng.uniform(-1, 1, (5, count))
    cos, sin = (f(np.radians(angle * limits.turn_deg)) for f in (np.cos, np.sin))
    flips = np.where(rng.random((count, 1, 2)) < (limits.flip_x, limits.flip_y), -1, 1)
    linear = np.array([[cos, limits.shear * shear - sin], [sin, cos]]).transpose(2, 0, 1) * flips
    linear *= 1 + limits.zoom * zoom[:, None, None]
    middle = np.array([width - 1, height - 1]) / 2
    offsets = middle * (1 + 2 * limits.shift * np.column_stack([dx, dy])) - linear @ middle
    changed = np.empty(pictures.shape, np.float32)
    for index, matrix in enumerate(np.concatenate([linear, offsets[..., None]], axis=2)):
        changed[index] = cv2.warpAffine(
            pictures[index], matrix, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
    changed *= rng.uniform(*limits.brightness, (count, 1, 1, 1)).astype(np.float32)
    changed += limits.channel_levels * rng.uniform(-1, 1, (count, 1, 1, 3)).astype(np.float32)
    return changed.clip(0, 255, out=changed)
