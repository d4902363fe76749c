import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.footage import numbered_frames, write_video
from zfd.capture.address import source_name, without_secrets
from zfd.capture.clock import Clock
from zfd.capture.opening import open_source
from zfd.core.errors import ZfdError


def read(*paths, fps=None):
    """Return each frame's own number, its time, and the source's notes."""
    source = open_source(list(map(str, paths)), fps)
    pictures = list(source.pictures())
    numbers = [int(picture.grey()[48].argmax()) // 2 for picture in pictures]
    return numbers, [picture.time_s for picture in pictures], source.notes


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("b-frames.avi", "libx264", "yuv420p"),
        ("ten-bit.mkv", "libx264", "yuv420p10le"),
        ("grey.mkv", "ffv1", "gray"),
        ("deep.mkv", "ffv1", "gray16le"),
        ("rgb.avi", "rawvideo", "bgr24"),
        ("a.ts", "mpeg2video", "yuv420p"),
        ("a.mov", "mjpeg", "yuvj422p"),
        ("-рыба 鱼 %d: 1?.webm", "libvpx-vp9", "yuv420p"),
    ],
)
def test_video_gives_every_frame_in_order_at_its_time(name, codec, pixels, tmp_path):
    video = write_video(tmp_path / name, numbered_frames(40), codec, pixels)
    numbers, times_s, notes = read(video)
    assert numbers == list(range(40))
    assert times_s == pytest.approx(np.arange(40) / 20, abs=1e-3)
    assert notes == []
    assert 15 <= len(open_source([str(video)], None).survey(21, None)) <= 21


def test_variable_rate_keeps_its_timestamps_unless_a_rate_is_given(tmp_path):
    stamps_s = np.cumsum([0] + [0.02, 0.1, 0.04] * 10)
    video = write_video(tmp_path / "a.mkv", numbered_frames(31), times_s=stamps_s)
    assert read(video)[1:] == (pytest.approx(stamps_s, abs=1e-3), [])
    assert read(video, fps=100)[1] == pytest.approx(np.arange(31) / 100)


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_rotation_tag_is_applied_as_a_player_does(turn, tmp_path):
    frames = numbered_frames(3)
    video = write_video(tmp_path / "phone.mp4", frames, turn=turn, crf="1")
    shown = next(open_source([str(video)], None).pictures()).grey()
    expected = cv2.VideoCapture(str(video)).read()[1][..., 0]
    assert shown.shape == expected.shape == np.rot90(frames[0], turn // 90).shape
    assert np.corrcoef(shown.ravel(), expected.ravel())[0, 1] > 0.99


def test_parts_join_in_natural_order_with_time_running_on(tmp_path):
    parts = [
        write_video(tmp_path / name, numbered_frames(10, first))
        for name, first in (("part10.mp4", 20), ("Part2.mp4", 10), ("part1.mp4", 0))
    ]
    assert read(*parts) == (list(range(30)), pytest.approx(np.arange(30) / 20), [])


def test_parts_of_different_sizes_are_refused(tmp_path):
    frames = numbered_frames(3)
    parts = write_video(tmp_path / "1.mp4", frames), write_video(tmp_path / "2.mp4", frames[:, :48])
    with pytest.raises(ZfdError, match="one size"):
        read(*parts)


@pytest.mark.parametrize(("suffix", "scale"), [(".png", 1), (".JPG", 1), (".tif", 16)])
def test_images_go_in_natural_order_and_have_times_only_with_a_rate(suffix, scale, tmp_path):
    for index, frame in enumerate(numbered_frames(12)):
        pixels = frame if scale == 1 else frame.astype(np.uint16) * scale
        cv2.imencode(suffix, pixels)[1].tofile(tmp_path / f"图 {index}{suffix}")
    (tmp_path / f"._1{suffix}").write_bytes(b"left by macOS")
    (tmp_path / "notes.txt").write_text("tank 3")
    assert read(tmp_path) == (list(range(12)), [None] * 12, [])
    assert read(tmp_path, fps=4)[1][-1] == 2.75


def test_unreadable_image_is_named_and_leaves_a_gap(tmp_path):
    for index, frame in enumerate(numbered_frames(3)):
        cv2.imwrite(str(tmp_path / f"{index}.png"), frame)
    (tmp_path / "1.png").write_bytes(b"")
    assert read(tmp_path, fps=1) == ([0, 2], [0, 2], ["skipped 1 unreadable image(s): 1.png"])


@pytest.mark.parametrize("kind", ["u1", "<u2", ">u2", "f4", "rgb"])
def test_tiff_stacks_give_every_page(kind, tmp_path):
    for name, first in (("a1.tif", 0), ("a2.TIFF", 9)):
        frames = numbered_frames(9, first)
        frames = np.stack([frames] * 3, -1) if kind == "rgb" else frames.astype(kind)
        one, *rest = map(Image.fromarray, frames)
        pages, packing = [*rest, one.resize((24, 16))], "tiff_lzw" if kind == "u1" else None
        one.save(tmp_path / name, save_all=True, append_images=pages, compression=packing)
    assert read(tmp_path, fps=1) == (list(range(18)), list(range(18)), [])


def test_truncated_stack_keeps_its_pages_and_says_so(tmp_path):
    cv2.imwritemulti(str(stack := tmp_path / "a.tif"), list(numbered_frames(20)))
    os.truncate(stack, stack.stat().st_size // 2)
    numbers, _, (note,) = read(stack)
    assert numbers[:9] == list(range(9))
    assert f"a.tif page {len(numbers) + 1}" in note


def test_stack_that_hides_its_later_images_is_refused(tmp_path):
    first = Image.fromarray(numbered_frames(1)[0])
    first.save(tmp_path / "a.tif", description="ImageJ=1.54f\nimages=9000\nframes=9000\n")
    with pytest.raises(ZfdError, match="only 1 of its 9000 images"):
        read(tmp_path / "a.tif")


def test_pixel_that_is_not_a_number_spoils_no_other(tmp_path):
    for index, frame in enumerate(numbered_frames(3).astype(np.float32) / 255):
        frame[0, 0] = np.nan
        cv2.imwrite(str(tmp_path / f"{index}.tif"), frame)
    assert read(tmp_path)[0] == [0, 1, 2]


def test_odd_file_among_images_is_refused_or_skipped_by_name(tmp_path):
    for index, frame in enumerate(numbered_frames(3)):
        cv2.imwrite(str(tmp_path / f"{index}.png"), frame)
    os.mkfifo(tmp_path / "pipe.png")
    odd, content = tmp_path / "1.png", (tmp_path / "1.png").read_bytes()
    os.truncate(odd, 20 << 30)
    assert read(tmp_path)[::2] == ([0, 2], ["skipped 1 unreadable image(s): 1.png"])
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + content[24:29]
    odd.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(ZfdError, match=r"1\.png: the picture is 30000×30000"):
        read(tmp_path)
    cv2.imwrite(str(odd), numbered_frames(1)[0, :48])
    with pytest.raises(ZfdError, match=r"1\.png is 96×48, but the first image is 96×64"):
        read(tmp_path)


def test_unfinished_playlist_is_not_waited_for(tmp_path):
    (tmp_path / "a.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:100\n#EXTINF:2,\nnone.ts\n")
    with pytest.raises(ZfdError, match=r"a\.m3u8"):
        read(tmp_path / "a.m3u8")


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "mjpeg"), ("a.mkv", "ffv1")])
def test_truncated_video_keeps_what_is_readable_and_says_so(name, codec, tmp_path):
    frames = numbered_frames(40) + np.random.default_rng(0).integers(0, 20, (40, 64, 96), np.uint8)
    video = write_video(tmp_path / name, frames, codec, "yuvj420p" if codec == "mjpeg" else "gray")
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    numbers, _, notes = read(video)
    assert numbers[:15] == list(range(15))
    assert "truncated" in notes[0]


@given(st.lists(st.none() | st.floats(-1e4, 1e4), min_size=1, max_size=40))
def test_time_starts_at_zero_and_rises_whatever_the_timestamps(stamps_s):
    clock = Clock(0.04)
    times_s = [clock.time_s(stamp_s) for stamp_s in stamps_s]
    assert times_s[0] == 0
    assert (np.diff(times_s) > 0).all()


@given(st.text("abc@:/?#&=%", max_size=8), st.text("abc@:/?#&=%", max_size=8))
def test_no_part_of_a_password_is_kept(before, after):
    address = f"rtsp://admin:{before}XYZ{after}@127.0.0.1:8554/tank"
    assert without_secrets(address) == "rtsp://127.0.0.1:8554/tank"
    assert source_name(address) == "tank"


@pytest.mark.parametrize(
    "address",
    [
        "http://127.0.0.1/video.cgi?user=admin&pwd=XYZ",
        "http://127.0.0.1/video?Token=XYZ&size=1",
        "http://127.0.0.1/video?password=a@XYZ",
        "rtsp://127.0.0.1/user=admin_password=XYZ_channel=1",
    ],
)
def test_no_secret_in_a_query_is_kept(address):
    assert "XYZ" not in without_secrets(address) + source_name(address)
    assert "127.0.0.1" in without_secrets(address)
