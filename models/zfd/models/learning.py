"""Fitting a model to a gallery, measuring it, and storing it as a new version."""

from datetime import UTC, datetime
from hashlib import sha1
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from msgspec import structs

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.files import whole_file
from zfd.identity.gallery import Gallery, write_gallery
from zfd.identity.model import (
    CARD_FILE,
    Card,
    Version,
    changing,
    network_file,
    read_card,
    write_card,
)
from zfd.identity.running import Network, crop_evidence
from zfd.models.augmenting import AUGMENTATIONS, augment
from zfd.models.backbones import load_weights
from zfd.models.heads import Head, fit_head, with_head

HEAD_PICTURES = 1500
MOST_COPIES = 8
"""A head is fitted to about this many pictures, made up with changed copies if there are fewer."""
CHUNK = 256
MAIN_SHARE, LAST_SHARE = 0.85, 0.15
"""Of the training steps: before the model is measured, and afterwards on all the pictures."""


class Measure(NamedTuple):
    """The share of held-back pictures that were named rightly, and their number."""

    accuracy: float | None = None
    held_back: int = 0


class Learner:
    """A trunk and its head. A trunk that is not fine-tuned runs in ONNX Runtime from the start."""

    def __init__(
        self,
        card: Card,
        folder: Path | None = None,
        weights: Path | None = None,
        effort: float = 1.0,
    ) -> None:
        """With the card's `folder`, a fixed trunk is taken from there, without TensorFlow."""
        self.card, self.outputs = card, tuple[int, ...]()
        self.head: Head
        self._effort, self._tuned = effort, None
        self._limits = AUGMENTATIONS[card.augmentation]
        self._rng = np.random.default_rng(0)
        self._features: dict[tuple[int, bytes], Array] = {}
        if folder and not card.fine_tuned:
            self._graph = onnx.load(
                network_file(folder, card.version.number), load_external_data=False
            )
        else:
            loaded = load_weights(card.backbone, weights)
            from zfd.models.tuning import GPUS, KerasTrunk

            trunk = KerasTrunk(card.backbone, card.preparation.size_px, loaded)
            if card.fine_tuned:
                self._tuned, self.place = trunk, "the GPU" if GPUS else "the CPU"
                return
            shape = 2, *card.preparation.size_px[::-1], 3
            self._graph = trunk.export(self._rng.integers(0, 256, shape, np.uint8))
        self._fixed = Network(self._graph.SerializeToString())
        self.place = self._fixed.provider

    def features(self, pictures: Array) -> Array:
        """Return a row of features for each prepared picture."""
        if self._tuned:
            return self._tuned.features(pictures)
        return self._fixed.run(pictures, "features")[0]

    def views(self, pictures: Array) -> Array:
        """Return the features from which pictures are named: with a photo's mirror image."""
        return self.copies(pictures, 1 if self.card.preparation.kind == "crop" else 2).mean(axis=0)

    def copies(self, pictures: Array, count: int) -> Array:
        """Return (count, pictures, features): as they are, mirrored, and then changed at random.

        A fixed trunk sees each copy of a picture once, however often a head is fitted to it.
        """
        known = {} if self._tuned else self._features
        digests = [sha1(picture.tobytes()).digest() for picture in pictures]
        for copy in range(count):
            new = [index for index, digest in enumerate(digests) if (copy, digest) not in known]
            for start in range(0, len(new), CHUNK):
                chunk = new[start : start + CHUNK]
                rows = self.features(self._changed(pictures[chunk], copy))
                known.update(zip([(copy, digests[index]) for index in chunk], rows, strict=True))
        return np.array([[known[copy, digest] for digest in digests] for copy in range(count)])

    def _changed(self, pictures: Array, copy: int) -> Array:
        if copy > 1:
            return augment(pictures, self._limits, self._rng)
        axis = 1 if self.card.preparation.kind == "crop" else 2
        return np.flip(pictures, axis) if copy else pictures

    def fit(self, gallery: Gallery, share: float) -> None:
        """Train the trunk, if it is fine-tuned, for a share of its steps; then fit the head."""
        numbers, columns = np.unique(gallery.fish, return_inverse=True)
        if self._tuned:
            self._tuned.learn(gallery.pictures, columns, self._limits, share * self._effort)
        wanted = round(
            self._effort * HEAD_PICTURES * (1 + (self.card.backbone == "cnn")) / len(columns)
        )
        count = min(max(wanted, 2), MOST_COPIES if self.card.augmentation != "none" else 2)
        features = self.copies(gallery.pictures, count)
        head = fit_head(np.concatenate(features), np.tile(columns, count))
        if self.outputs:
            head = head._replace(sharpness=self.head.sharpness, familiar=self.head.familiar)
        self.head, self.outputs = head, tuple(numbers.tolist())

    def judge(self, pictures: Array, fish: list[int]) -> Array:
        """Return `crop_evidence`, as the stored model will."""
        return crop_evidence(*self.head.run(self.views(pictures)), self.outputs, fish)

    def measure(self, held_back: Gallery) -> Measure:
        """Measure on pictures that were not fitted to, and calibrate the confidence by them."""
        if not len(held_back.fish):
            return Measure()
        features, columns = (
            self.views(held_back.pictures),
            np.searchsorted(self.outputs, held_back.fish),
        )
        self.head = self.head.calibrated(features, columns)
        right = self.head.run(features)[0].argmax(axis=1) == columns
        return Measure(round(float(right.mean()), 4), len(right))

    def store(self, folder: Path, gallery: Gallery, measure: Measure) -> Card:
        """Add a version to a model's folder, and switch to it."""
        graph = self._tuned.export(gallery.pictures[:4]) if self._tuned else self._graph
        content = with_head(graph, self.head).SerializeToString()
        folder.mkdir(parents=True, exist_ok=True)
        with changing(folder):
            card = self._as_now(folder)
            version = Version(
                number=card.last_number + 1, trained_utc=datetime.now(UTC), outputs=self.outputs,
                pictures=len(gallery.fish),
                days=tuple(np.unique(gallery.days).astype(str).tolist()),
                accuracy=measure.accuracy, held_back=measure.held_back,
            )  # fmt: skip
            with whole_file(network_file(folder, version.number)) as partial:
                partial.write_bytes(content)
            write_gallery(folder, version.number, gallery)
            card = structs.replace(
                card, versions=(*card.versions, version), last_number=version.number
            )
            write_card(folder, card)
        return card

    def _as_now(self, folder: Path) -> Card:
        """Return the card with any renaming that was done during the training."""
        if not (folder / CARD_FILE).exists():
            return self.card
        now = read_card(folder)
        if now.last_number != self.card.last_number:
            raise ZfdError(
                f"{folder} was trained by another process meanwhile; nothing was changed"
            )
        known = {fish.number for fish in now.fish}
        added = tuple(fish for fish in self.card.fish if fish.number not in known)
        return structs.replace(now, fish=now.fish + added, versions=self.card.versions)


def fit_and_measure(learner: Learner, gallery: Gallery) -> Measure:
    """Measure on each fish's latest pictures, and then fit to all."""
    latest = gallery.latest()
    learner.fit(gallery.take(~latest), MAIN_SHARE)
    measure = learner.measure(gallery.take(latest))
    learner.fit(gallery, LAST_SHARE)
    return measure
