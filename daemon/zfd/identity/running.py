"""Running a model in ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.identity.model import Card, network_file, read_card

BATCH_PIXELS = 500_000
MAX_SURPRISE = 5.0
"""One bad crop counts no more than this against a fish, in natural logs."""
STRANGENESS = 12.0
"""The log odds of a stranger rise by this for a fall of 1 in the likeness to the nearest fish."""
PHOTO_STRANGER_ODDS = 0.1


def has_gpu() -> bool:
    """Say whether NVIDIA's driver is there, on Linux or under WSL."""
    return Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()


class Network:
    """An ONNX network, on CUDA if that works here. `provider` says where it runs."""

    def __init__(self, network: Path | bytes, threads: int = 0) -> None:
        onnxruntime.set_default_logger_severity(4)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads would otherwise spin on the core that the tracker needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers: list[object] = ["CPUExecutionProvider"]
        if has_gpu():
            onnxruntime.preload_dlls()
            providers.insert(0, ("CUDAExecutionProvider", {"use_tf32": 0}))
        try:
            self._session = onnxruntime.InferenceSession(network, options, providers)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ZfdError(f"the network cannot be loaded: {str(error).splitlines()[0]}") from None
        self.provider: str = self._session.get_providers()[0]
        self.shapes = {
            each.name: each.shape
            for each in self._session.get_inputs() + self._session.get_outputs()
        }

    def run(self, pictures: Array, *outputs: str) -> list[Array]:
        """Return outputs for (count, height, width, 3) blue-green-red pixels."""
        step = max(BATCH_PIXELS // (pictures.shape[1] * pictures.shape[2]), 1)
        batches = [
            self._session.run(
                outputs, {"pixels": pictures[start : start + step].astype(np.float32)}
            )
            for start in range(0, len(pictures), step)
        ]
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]


class Model:
    """One version of a model: by default the one in use."""

    def __init__(self, folder: Path, threads: int = 0, age: int = 0) -> None:
        self.card: Card = read_card(folder)
        self.version = self.card.versions[-1 - age]
        path = network_file(folder, self.version.number)
        try:
            self.network = Network(path, threads)
        except ZfdError as error:
            raise ZfdError(f"{path}: {error}") from None
        shapes, (width, height) = self.network.shapes, self.card.preparation.size_px
        expected = {"pixels": [height, width, 3], "scores": [len(self.version.outputs)]}
        if any(shapes.get(name, [])[1:] != shape for name, shape in expected.items()):
            raise ZfdError(f"{path} is not the network that model.json describes")

    def judge(self, pictures: Array, fish: list[int]) -> Array:
        """Return `crop_evidence` for prepared pictures and these fish's numbers."""
        scores, likeness = self.network.run(pictures, "scores", "likeness")
        if self.card.preparation.kind == "photo":
            mirrored = self.network.run(pictures[:, :, ::-1], "scores", "likeness")
            scores, likeness = (scores + mirrored[0]) / 2, (likeness + mirrored[1]) / 2
        return crop_evidence(scores, likeness, self.version.outputs, fish)

    def known_fish(self) -> list[int]:
        """Return the numbers of the fish that it can name."""
        return [number for number in self.version.outputs if number in self.card.names()]


def best_names(model: Model, pictures: Array) -> list[tuple[str, float]]:
    """Return each prepared picture's likeliest fish, and the chance that it is that one."""
    fish, names = model.known_fish(), model.card.names()
    if not fish:
        raise ZfdError("every fish of this model is retired")
    if not len(pictures):
        return []
    odds = np.exp(model.judge(pictures, fish)) * ([1.0] * len(fish) + [PHOTO_STRANGER_ODDS])
    chances = (odds / odds.sum(axis=1, keepdims=True))[:, :-1]
    return [(names[fish[row.argmax()]], round(float(row.max()), 4)) for row in chances]


def crop_evidence(
    scores: Array, likeness: Array, outputs: tuple[int, ...], fish: list[int]
) -> Array:
    """Return log likelihoods: a column for each fish, then one for a stranger.

    `likeness` is above 0 for a picture as like a fish as its own pictures are at the least. A fish
    that is not among `outputs` is as likely as a stranger.
    """
    scores = np.maximum(scores - scores.max(axis=1, keepdims=True), -MAX_SURPRISE)
    stranger = (-STRANGENESS * likeness.max(axis=1)).clip(-MAX_SURPRISE / 2, MAX_SURPRISE / 2)
    columns = [scores[:, outputs.index(n)] if n in outputs else stranger for n in fish]
    return np.column_stack([*columns, stranger]).astype(np.float64)
