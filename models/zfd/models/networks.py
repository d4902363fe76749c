"""The backbones as Keras trunks: blue-green-red levels in, a map of features out."""

from collections.abc import Mapping
from typing import Any

import cv2
import keras
import numpy as np
from keras import layers, ops

from zfd.core.arrays import Array

Weights = Mapping[str, Array]
IMAGENET_MEAN, IMAGENET_DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
VIT_PATCH_PX, VIT_HEAD_WIDTH = 32, 64


def small_cnn(size_px: tuple[int, int], _: Weights) -> keras.Model:
    """Four convolutions, to be trained from scratch."""
    pixels = keras.Input((*size_px[::-1], 3))
    maps = layers.Rescaling(1 / 64, -2.5)(pixels)
    for filters, kernel, stride in ((16, 5, 2), (32, 3, 1), (64, 3, 2), (96, 3, 1)):
        maps = layers.Conv2D(filters, kernel, stride, "same", use_bias=False)(maps)
        maps = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(maps))
    return keras.Model(pixels, maps)


def resnet18(size_px: tuple[int, int], weights: Weights) -> keras.Model:
    """ResNet-18 into its third stage; deeper layers know species, and no longer individuals."""

    def unit(maps: Any, conv: str, norm: str, stride: int = 1) -> Any:
        kernel = weights[f"{conv}.weight"].transpose(2, 3, 1, 0)
        maps = layers.ZeroPadding2D(len(kernel) // 2)(maps)
        maps = _loaded(
            layers.Conv2D(kernel.shape[3], len(kernel), stride, use_bias=False), maps, kernel
        )
        parts = (
            weights[f"{norm}.{key}"] for key in ("weight", "bias", "running_mean", "running_var")
        )
        return _loaded(layers.BatchNormalization(epsilon=1e-5), maps, *parts)

    pixels, maps = _standardised(size_px, IMAGENET_MEAN, IMAGENET_DEVIATION)
    maps = layers.ZeroPadding2D(1)(ops.relu(unit(maps, "conv1", "bn1", 2)))
    maps = layers.MaxPooling2D(3, 2)(maps)
    for block in ("1.0", "1.1", "2.0", "2.1", "3.0"):
        name, stride = f"layer{block}", 2 if block in ("2.0", "3.0") else 1
        inner = ops.relu(unit(maps, f"{name}.conv1", f"{name}.bn1", stride))
        if stride == 2:
            maps = unit(maps, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        maps = ops.relu(maps + unit(inner, f"{name}.conv2", f"{name}.bn2"))
    return keras.Model(pixels, maps)


def inception_v3(size_px: tuple[int, int], weights: Weights) -> keras.Model:
    """Keras' InceptionV3 with timm's weights, whose names sort into Keras' order of creation."""
    pixels, levels = _standardised(size_px, (127.5,) * 3, (127.5,) * 3)
    trunk = keras.applications.InceptionV3(include_top=False, weights=None, input_tensor=levels)
    units = sorted(
        (key.removesuffix(".conv.weight") for key in weights if key.endswith(".conv.weight")),
        key=lambda name: name.replace("branch_pool", "branchz").replace("branch5x5", "branch2"),
    )

    def created(kind: type) -> list[Any]:
        found = (layer for layer in trunk.layers if isinstance(layer, kind))
        return sorted(found, key=lambda layer: (len(layer.name), layer.name))

    convs, norms = created(layers.Conv2D), created(layers.BatchNormalization)
    for name, conv, norm in zip([u for u in units if "Aux" not in u], convs, norms, strict=True):
        scale, bias, mean, variance = (
            weights[f"{name}.bn.{key}"] for key in ("weight", "bias", "running_mean", "running_var")
        )
        # Keras' normalisation has no scale here, so the convolution takes it.
        conv.set_weights([weights[f"{name}.conv.weight"].transpose(2, 3, 1, 0) * scale])
        norm.set_weights([bias, mean * scale, variance])
    return keras.Model(pixels, trunk.output)


def vit_b32(size_px: tuple[int, int], weights: Weights) -> keras.Model:
    """ViT-B/32, with its position embeddings stretched to the picture's grid of patches."""

    def dense(tokens: Any, name: str) -> Any:
        kernel, bias = weights[f"{name}.weight"].T, weights[f"{name}.bias"]
        return _loaded(layers.Dense(len(bias)), tokens, kernel, bias)

    def norm(tokens: Any, name: str) -> Any:
        parts = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return _loaded(layers.LayerNormalization(epsilon=1e-12), tokens, *parts)

    pixels, levels = _standardised(size_px, (127.5,) * 3, (127.5,) * 3)
    kernel, bias = (
        weights[f"embeddings.patch_embeddings.projection.{k}"] for k in ("weight", "bias")
    )
    patching = layers.Conv2D(len(bias), VIT_PATCH_PX, VIT_PATCH_PX, "same")
    patches = _loaded(patching, levels, kernel.transpose(2, 3, 1, 0), bias)
    _, rows, columns, width = patches.shape
    positions = weights["embeddings.position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    grid = positions[1:].T.reshape(width, side, side)
    grid = np.stack([cv2.resize(plane, (columns, rows)) for plane in grid], axis=-1)
    first = weights["embeddings.cls_token"].reshape(1, width) + positions[0]
    tokens = ops.pad(ops.reshape(patches, (-1, rows * columns, width)), ((0, 0), (1, 0), (0, 0)))
    tokens += np.concatenate([first, grid.reshape(-1, width)])[None]
    split = -1, rows * columns + 1, width // VIT_HEAD_WIDTH, VIT_HEAD_WIDTH
    for depth in range(sum(key.endswith("layernorm_before.bias") for key in weights)):
        name = f"encoder.layer.{depth}"
        normed = norm(tokens, f"{name}.layernorm_before")
        query, key, value = (
            ops.transpose(
                ops.reshape(dense(normed, f"{name}.attention.attention.{role}"), split), axes
            )
            for role, axes in (
                ("query", (0, 2, 1, 3)),
                ("key", (0, 2, 3, 1)),
                ("value", (0, 2, 1, 3)),
            )
        )
        attended = ops.matmul(ops.softmax(ops.matmul(query, key) / VIT_HEAD_WIDTH**0.5), value)
        attended = ops.reshape(ops.transpose(attended, (0, 2, 1, 3)), (*split[:2], width))
        tokens += dense(attended, f"{name}.attention.output.dense")
        inner = dense(norm(tokens, f"{name}.layernorm_after"), f"{name}.intermediate.dense")
        # GELU by erf, which ONNX has; Keras' own uses erfc, which it lacks.
        tokens += dense(inner * 0.5 * (1 + ops.erf(inner / 2**0.5)), f"{name}.output.dense")
    maps = ops.reshape(norm(tokens, "layernorm")[:, 1:], (-1, rows, columns, width))
    return keras.Model(pixels, maps)


def _standardised(
    size_px: tuple[int, int], mean: tuple[float, ...], deviation: tuple[float, ...]
) -> tuple[Any, Any]:
    """Return the input, and its red, green and blue as the weights expect them."""
    pixels = keras.Input((*size_px[::-1], 3))
    mixing = np.diag(1 / np.array(deviation))[::-1], -np.divide(mean, deviation)
    return pixels, _loaded(layers.Dense(3, trainable=False), pixels, *mixing)


def _loaded(layer: Any, inputs: Any, *weights: Array) -> Any:
    outputs = layer(inputs)
    layer.set_weights(weights)
    return outputs
