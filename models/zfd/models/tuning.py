"""A trunk in Keras: training it, on a GPU if TensorFlow sees one, and exporting it."""

import gc
import logging
import math
import os
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from typing import Any

import numpy as np
import onnx

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.identity.model import Backbone
from zfd.identity.running import BATCH_PIXELS, Network
from zfd.models.augmenting import Augmentation, augment
from zfd.models.backbones import RECIPES
from zfd.models.heads import pooling_matrix

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ["KERAS_BACKEND"] = "tensorflow"
# To catch an optimiser's errors, tf2onnx would copy the whole network before each of its passes.
os.environ["TF2ONNX_CATCH_ERRORS"] = "FALSE"
# TensorFlow's libraries write notices to standard error before any setting can stop them.
_terminal = os.dup(2)
with open(os.devnull, "w") as _nowhere:  # noqa: PTH123
    os.dup2(_nowhere.fileno(), 2)
    gc.disable()  # collecting among TensorFlow's new objects takes a third of its import time
    try:
        import keras
        import tensorflow as tf
        import tf2onnx

        from zfd.models import networks

        GPUS = len(tf.config.list_physical_devices("GPU"))
        tf.config.experimental.enable_tensor_float_32_execution(False)
        tf.constant(0)
    finally:
        os.dup2(_terminal, 2)
        gc.freeze()
        gc.enable()
logging.getLogger("tensorflow").setLevel(logging.ERROR)
logging.getLogger("tf2onnx").setLevel(logging.ERROR)

BUILDERS = {
    "cnn": networks.small_cnn,
    "resnet18": networks.resnet18,
    "inception-v3": networks.inception_v3,
    "vit-b32": networks.vit_b32,
}
OPSET = 17
EXPORT_TOLERANCE = 2e-3
"""Of the largest feature."""
USUAL_FISH = 8
"""A recipe's steps are for this many fish, and grow with the root of a larger number."""


class KerasTrunk:
    """A backbone whose weights can be trained."""

    def __init__(
        self, backbone: Backbone, size_px: tuple[int, int], weights: dict[str, Array]
    ) -> None:
        keras.utils.set_random_seed(0)
        self._recipe = RECIPES[backbone]
        try:
            trunk = BUILDERS[backbone](size_px, weights)
        except (KeyError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise ZfdError(
                f"no {backbone} of {size_px} px can be made of these weights: {reason}"
            ) from None
        _, rows, columns, channels = trunk.output.shape
        pooling = pooling_matrix((rows, columns), self._recipe.grid)
        places = keras.ops.transpose(
            keras.ops.reshape(trunk.output, (-1, rows * columns, channels)), (0, 2, 1)
        )
        features = keras.layers.Flatten()(keras.ops.matmul(places, pooling.T))
        self._model = keras.Model(trunk.input, [trunk.output, features])
        if self._recipe.repository:
            # A few small batches would only spoil the statistics of ImageNet.
            for layer in trunk.layers:
                layer.trainable &= not isinstance(layer, keras.layers.BatchNormalization)
        self._signature = [tf.TensorSpec((None, *size_px[::-1], 3), tf.float32, "pixels")]
        self._infer = tf.function(self._outputs, input_signature=self._signature)
        self._rng = np.random.default_rng(0)
        self._step: Any = None

    def features(self, pictures: Array) -> Array:
        """Return a row of features for each picture."""
        step = max(BATCH_PIXELS // (pictures.shape[1] * pictures.shape[2]), 1)
        batches = (
            pictures[at : at + step].astype(np.float32) for at in range(0, len(pictures), step)
        )
        return np.concatenate([self._infer(batch)["features"].numpy() for batch in batches])

    def learn(self, pictures: Array, columns: Array, limits: Augmentation, share: float) -> None:
        """Train for a share of the recipe's steps. Every call must have the same fish."""
        recipe, counts = self._recipe, np.bincount(columns)
        self._step = self._step or self._compile_step(len(counts))
        steps = math.ceil(share * recipe.steps * max(len(counts) / USUAL_FISH, 1) ** 0.5)
        chances = 1 / counts[columns]
        batches = self._rng.choice(len(columns), (steps, recipe.batch), p=chances / chances.sum())
        for step, batch in enumerate(batches):
            warming, cooling = (step + 1) / (0.1 * steps), 2 * (1 - step / steps)
            rate = np.float32(recipe.learning_rate * min(warming, cooling, 1))
            self._step(augment(pictures[batch], limits, self._rng), columns[batch], rate)

    def export(self, pictures: Array) -> onnx.ModelProto:
        """Return the trunk as ONNX, once ONNX Runtime agrees with Keras on some pictures."""
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            network, _ = tf2onnx.convert.from_function(self._infer, self._signature, opset=OPSET)
        expected = self.features(pictures)
        (found,) = Network(network.SerializeToString()).run(pictures, "features")
        error = np.abs(found - expected).max() / max(np.abs(expected).max(), 1e-9)
        if not error < EXPORT_TOLERANCE:
            raise ZfdError(f"the exported network differs from the trained one by {error:.2%}")
        return network

    def _outputs(self, pixels: Any) -> dict[str, Any]:
        return dict(zip(("maps", "features"), self._model(pixels, training=False), strict=True))

    def _compile_step(self, fish: int) -> Any:
        head = keras.layers.Dense(fish, kernel_initializer="zeros")
        normed = keras.layers.LayerNormalization(center=False, scale=False)(self._model.output[1])
        # Without the factor, a wide trunk's first steps would throw its head far off.
        normed *= min(16 / normed.shape[1] ** 0.5, 1.0)
        model = keras.Model(self._model.input, head(keras.layers.Dropout(0.2)(normed)))
        loss = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.1)
        # A new head learns at the pace of a network trained from scratch, whatever the trunk's.
        pace = RECIPES["cnn"].learning_rate / self._recipe.learning_rate
        parts = [
            (keras.optimizers.AdamW(weight_decay=0.05), variables, factor)
            for variables, factor in (
                (self._model.trainable_weights, 1),
                (head.trainable_weights, pace),
            )
        ]
        for optimizer, variables, _ in parts:
            optimizer.build(variables)

        @tf.function  # type: ignore[untyped-decorator]
        def step(pixels: Any, columns: Any, rate: Any) -> None:
            with tf.GradientTape() as tape:
                value = loss(tf.one_hot(columns, fish), model(pixels, training=True))
            slopes = tape.gradient(value, [variables for _, variables, _ in parts])
            for (optimizer, variables, factor), own in zip(parts, slopes, strict=True):
                optimizer.learning_rate.assign(rate * factor)
                optimizer.apply(own, variables)

        return step
