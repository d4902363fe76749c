"""Finding real footage, and making small videos of every kind."""

from fractions import Fraction

import av
import numpy as np

from bench.measuring import DATA
from zfd.capture.opening import open_source

__all__ = ["DATA", "decode", "numbered_frames", "video_of", "write_video"]


def video_of(clip):
    return next(clip.glob("video.*"))


def decode(path):
    return [picture.grey().copy() for picture in open_source([str(path)], None).pictures()]


def numbered_frames(count, first=0):
    """Frames of 96×64 whose bright bar's place tells their number, with a dark top-left corner."""
    frames = np.full((count, 64, 96), 120, np.uint8)
    frames[:, :12, :12] = 20
    for index, frame in enumerate(frames):
        frame[40:56, 2 * (first + index) : 2 * (first + index) + 2] = 230
    return frames


def write_video(path, frames, codec="libx264", pixels="yuv420p", times_s=None, turn=0, **options):
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream(codec, rate=20, options=options)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pixels
        if times_s is not None:
            stream.codec_context.time_base = stream.time_base = Fraction(1, 1000)
        if turn:
            stream.set_display_rotation(turn)
        for index, frame in enumerate(frames):
            image = av.VideoFrame.from_ndarray(frame, "gray" if frame.ndim == 2 else "bgr24")
            image.pts = index if times_s is None else round(1000 * times_s[index])
            container.mux(stream.encode(image))
        container.mux(stream.encode(None))
    return path
