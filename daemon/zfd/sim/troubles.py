"""What gets between a camera and its fish. Each function changes a float picture in place."""

import cv2
import numpy as np

from zfd.core.arrays import Array


def add_bubbles(picture: Array, time_s: float, length_px: float) -> None:
    """Draw a rising stream of dark rings with bright middles."""
    height, width = picture.shape
    radius = max(round(length_px / 12), 1)
    for bubble in range(10):
        risen = (bubble * 0.618 + time_s * (0.25 + 0.02 * bubble)) % 1
        centre = (
            round(0.25 * width + length_px * np.sin(9 * risen + bubble)),
            round(height * (1 - risen)),
        )
        cv2.circle(picture, centre, radius, 90, 1)
        cv2.circle(picture, centre, radius // 2, 240, -1)


def add_food(picture: Array, since_s: float, length_px: float) -> None:
    """Draw flakes that spread out from the middle and come to rest."""
    rng = np.random.default_rng(1)
    size = np.array(picture.shape[::-1])
    places = size / 2 + rng.normal(0, 0.15, (30, 2)) * size * (1.2 - np.exp(-since_s / 2))
    for (x, y), share in zip(places.astype(int).tolist(), rng.uniform(0.02, 0.07, 30), strict=True):
        cv2.circle(picture, (x, y), max(round(share * length_px), 1), 80, -1)


def add_ripples(picture: Array, time_s: float, length_px: float) -> None:
    """Modulate the light with rings that spread from one point."""
    height, width = picture.shape
    y, x = np.ogrid[:height, :width]
    lengths = (np.hypot(x - 0.3 * width, y - 0.4 * height) / length_px).astype(np.float32)
    picture *= 1 + 0.18 * np.exp(-lengths / 3) * np.sin(9 * lengths - np.float32(14 * time_s))


def add_shadow(picture: Array, progress: float) -> None:
    """Darken a soft band that crosses the picture."""
    across = np.linspace(0, 1, picture.shape[1], dtype=np.float32)
    picture *= 1 - 0.35 * np.exp(-(((across - 1.6 * progress + 0.3) / 0.1) ** 2))


def add_hand(picture: Array, progress: float) -> Array:
    """Draw an arm that reaches in from the top and leaves again; return the pixels it hides."""
    height, width = picture.shape
    size = height // 8
    x = round(width * (0.4 + 0.2 * progress))
    y = round(height * 0.75 * np.sin(np.pi * progress) ** 0.5) - 2 * size
    hand = np.zeros(picture.shape, np.uint8)
    cv2.line(hand, (x + size, -4 * size), (x, y), 1, size)
    cv2.circle(hand, (x, y), size * 3 // 4, 1, -1)
    for finger in range(-2, 3):
        tip = x + finger * size * 2 // 5, y + size * 3 // 2 - abs(finger) * size // 5
        cv2.line(hand, (x + finger * size // 4, y), tip, 1, max(size // 5, 1))
    picture[hand > 0] = 70
    return hand
