"""Fish that swim in bursts, shoal, cross and rest."""

import numpy as np

from zfd.core.arrays import Array

BURSTS_PER_S = 2.5
BURST_LENGTHS_PER_S = 5.0
GLIDE_S = 0.35
TURN_S = 0.08
RESTS_PER_S = 0.02
REST_S = 2.0
SHOALING = 0.35


class Shoal:
    """Positions and headings of fish, each kept within a box or a disc."""

    def __init__(
        self, homes: Array, reach: Array, is_round: bool, length_px: float, rng: np.random.Generator
    ) -> None:
        """`homes` has each fish's arena centre, shaped (fish, 2); `reach` is its half size."""
        count = len(homes)
        self._homes, self._reach, self._is_round = homes, reach, is_round
        self._length_px, self._rng = length_px, rng
        self._together = count > 1 and not np.ptp(homes, axis=0).any()
        self.position = homes + rng.uniform(-0.65, 0.65, (count, 2)) * reach
        self.heading = rng.uniform(0, 2 * np.pi, count)
        self.tail_phase = rng.uniform(0, 2 * np.pi, count)
        self.speed = rng.uniform(0.3, 1, count) * BURST_LENGTHS_PER_S
        self._turn = np.zeros(count)
        self._rest_s = np.zeros(count)

    def swim(self, elapsed_s: float, held: Array) -> None:
        """Move on in time. Fish marked in `held` stay exactly as they are."""
        rng, count = self._rng, len(self.heading)
        self._rest_s[rng.random(count) < RESTS_PER_S * elapsed_s] = REST_S
        self._rest_s -= elapsed_s
        bursting = (rng.random(count) < BURSTS_PER_S * elapsed_s) & (self._rest_s <= 0)
        offset = (self.position - self._homes) / self._reach
        outward = np.hypot(*offset.T) if self._is_round else np.abs(offset).max(axis=1)
        turn = rng.normal(0, 0.5, count) + (outward > 0.8) * 0.6 * self._bearing(self._homes)
        if self._together:
            turn += SHOALING * self._bearing(self._neighbours()) * (outward <= 0.8)
        self._turn = np.where(bursting, turn, self._turn)
        kick = rng.uniform(0.5, 1.3, count) * BURST_LENGTHS_PER_S
        self.speed = np.where(bursting, kick, self.speed * np.exp(-elapsed_s / GLIDE_S)) * ~held
        turned = self._turn * (1 - np.exp(-elapsed_s / TURN_S)) * ~held
        self.heading += turned
        self._turn -= turned
        self.tail_phase += 7 * self.speed * elapsed_s
        self.advance(self.speed * elapsed_s)

    def advance(self, lengths: Array) -> None:
        """Move each fish forward by a number of body lengths, as far as its wall allows."""
        forward = np.column_stack([np.cos(self.heading), np.sin(self.heading)])
        moved = self.position + forward * lengths[:, None] * self._length_px
        offset = (moved - self._homes) / self._reach
        if self._is_round:
            offset /= np.maximum(np.hypot(*offset.T), 1)[:, None]
        self.position = self._homes + offset.clip(-1, 1) * self._reach

    def face_home(self, fish: int) -> None:
        """Turn one fish to the middle of its arena."""
        self.heading[fish] += self._bearing(self._homes)[fish]

    def _bearing(self, targets: Array) -> Array:
        dx, dy = (targets - self.position).T
        return (np.arctan2(dy, dx) - self.heading + np.pi) % (2 * np.pi) - np.pi

    def _neighbours(self) -> Array:
        """Return where each fish is drawn to: towards those a few lengths off, away from nearer."""
        apart = self.position[None] - self.position[:, None]
        lengths = np.hypot(apart[..., 0], apart[..., 1]) / self._length_px
        pull = np.where(lengths < 1.5, -3.0, 1 / (1 + lengths**2))
        return self.position + (apart * pull[..., None]).sum(axis=1)
