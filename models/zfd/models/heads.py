"""The linear head that turns a trunk's features into scores, and its place in the ONNX graph."""

from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper
from scipy.special import log_softmax
from sklearn.linear_model import Ridge

from zfd.core.arrays import Array

RIDGE = 0.1
"""For each feature, once they are standardised."""
SHARPNESSES = np.geomspace(3, 16, 15)
USUAL_SHARPNESS = 7.0
FAMILIAR_SHARE = 0.72
"""A picture is strange when its likeness to every fish is below this share of the usual."""
PREFIX = "head/"


class Head(NamedTuple):
    """Scores are standardised features × `weights` + `bias`, times `sharpness`.

    Likeness is their cosine with each fish's `prototypes`, less what is still `familiar`.
    """

    mean: Array
    scale: Array
    weights: Array
    bias: Array
    prototypes: Array
    sharpness: float = USUAL_SHARPNESS
    familiar: float = 0.0

    def run(self, features: Array) -> tuple[Array, Array]:
        """Return the scores and the likeness, as the exported graph does."""
        standard = (features - self.mean) * self.scale
        scores = (standard @ self.weights + self.bias) * self.sharpness
        return scores, _unit(standard) @ self.prototypes - self.familiar

    def calibrated(self, features: Array, columns: Array) -> "Head":
        """Return the head with the confidence that pictures it has not seen bear out."""
        scores, likeness = self._replace(sharpness=1.0, familiar=0.0).run(features)
        right = np.arange(len(columns)), columns
        fits = [log_softmax(scores * each, axis=1)[right].sum() for each in SHARPNESSES]
        familiar = FAMILIAR_SHARE * float(np.median(likeness[right]))
        familiar = familiar if scores.shape[1] > 1 else -1.0
        return self._replace(sharpness=float(SHARPNESSES[np.argmax(fits)]), familiar=familiar)


def fit_head(features: Array, columns: Array) -> Head:
    """Fit a ridge classifier in which every fish weighs the same. Columns count from 0."""
    counts = np.bincount(columns)
    weights = 1 / counts[columns] / len(counts)
    mean, deviation = weights.astype(np.float32) @ features, features.std(axis=0)
    scale = 1 / (deviation + 0.3 * deviation.mean() + 1e-6)  # a near-dead feature is only noise
    standard, targets = (features - mean) * scale, np.eye(len(counts), dtype=np.float32)[columns]
    ridge = Ridge(RIDGE * features.shape[1], solver="cholesky", copy_X=True)
    ridge.fit(standard, targets, weights * len(columns))
    slopes = ridge.coef_.reshape(len(counts), -1).T
    return Head(mean, scale, slopes, np.ravel(ridge.intercept_), _unit(targets.T @ standard).T)


def with_head(network: onnx.ModelProto, head: Head) -> onnx.ModelProto:
    """Put a head on a trunk, in place of any that it has."""
    graph = network.graph
    for items in (graph.node, graph.initializer, graph.output):
        for item in [
            i for i in items if i.name.startswith(PREFIX) or i.name in ("scores", "likeness")
        ]:
            items.remove(item)
    for name, value in head._asdict().items():
        graph.initializer.append(
            numpy_helper.from_array(np.asarray(value, np.float32), PREFIX + name)
        )
    steps = [
        ("Sub", "features", "mean", "centred"),
        ("Mul", "centred", "scale", "standard"),
        ("MatMul", "standard", "weights", "product"),
        ("Add", "product", "bias", "fitted"),
        ("Mul", "fitted", "sharpness", "scores"),
        ("LpNormalization", "standard", "unit"),
        ("MatMul", "unit", "prototypes", "cosines"),
        ("Sub", "cosines", "familiar", "likeness"),
    ]
    for operation, *names in steps:
        *inputs, output = (
            n if n in ("features", "scores", "likeness") else PREFIX + n for n in names
        )
        graph.node.append(helper.make_node(operation, inputs, [output], PREFIX + names[-1]))
    for name in ("scores", "likeness"):
        shape = "count", len(head.bias)
        graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
    return network


def head_of(network: onnx.ModelProto) -> Head:
    """Read a head back."""
    values = {item.name: item for item in network.graph.initializer}
    return Head(*(numpy_helper.to_array(values[PREFIX + name]) for name in Head._fields))  # type: ignore[arg-type]


def pooling_matrix(shape: tuple[int, int], grid: tuple[int, int]) -> Array:
    """Return (cells, places): the share of each place of a feature map in each cell's average."""
    sides = []
    for size, cells in zip(shape, grid, strict=True):
        parts = np.array_split(np.eye(size, dtype=np.float32), min(cells, size))
        sides.append([part.mean(axis=0) for part in parts])
    return np.kron(*sides)


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
