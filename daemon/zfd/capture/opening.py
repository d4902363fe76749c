"""From what the user typed to an open source."""

import os
from pathlib import Path

from natsort import natsorted, ns

from zfd.capture.address import is_camera, is_stored, is_url, without_secrets
from zfd.capture.basler import BaslerCamera
from zfd.capture.source import Source
from zfd.capture.streams import Stream, open_camera, open_url
from zfd.capture.videos import VideoFiles
from zfd.core.errors import ZfdError

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".webp"}


def open_source(addresses: list[str], fps: float | None, paced: bool = False) -> Source:
    """Open a camera, a stream, a folder of images, or files that are parts of one recording."""
    if len(addresses) == 1 and addresses[0].startswith("basler:"):
        return BaslerCamera(addresses[0], fps)
    live = [a for a in addresses if is_url(a) or (is_camera(a) and not is_stored(Path(a)))]
    if live and len(addresses) > 1:
        raise ZfdError(f"{without_secrets(live[0])}: a camera or stream must be the only source")
    if live:
        return _open_live(live[0], fps)
    paths = in_natural_order([Path(address).absolute() for address in addresses])
    for path in paths:
        if not is_stored(path):
            reason = (
                "a pipe or device cannot be read"
                if os.access(path, os.F_OK)
                else "no such file or folder"
            )
            raise ZfdError(f"{path}: {reason}")
    if len({path.resolve() for path in paths}) < len(paths):
        raise ZfdError("the same file is given twice")
    images = [image for path in paths for image in _images_in(path)]
    videos = [path for path in paths if path.is_file() and not _is_image(path)]
    if images and videos:
        raise ZfdError(f"{videos[0]}: videos and images cannot be parts of one recording")
    for path in videos:
        if path.stat().st_size == 0:
            raise ZfdError(f"{path}: the file is empty")
    if videos:
        return VideoFiles([str(path) for path in videos], fps, paced)
    from zfd.capture.images import ImageFiles  # only images need OpenCV in the capture process

    return ImageFiles(images, [str(path) for path in paths], fps)


def in_natural_order(paths: list[Path]) -> list[Path]:
    """Sort paths so that part2 comes before Part10."""
    return natsorted(paths, alg=ns.PATH | ns.IGNORECASE)


def _open_live(address: str, fps: float | None) -> Source:
    video = open_url(address) if is_url(address) else open_camera(address)
    if address.lower().startswith(("http", "file")) and video.duration_s():
        video.container.close()
        return VideoFiles([address], fps)
    return Stream(video, address, fps)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def _images_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if _is_image(path) else []
    named = (file for file in path.iterdir() if _is_image(file) and file.name[0] != ".")
    images = [file for file in named if file.is_file() or not file.exists()]  # a dead link is a gap
    if not images:
        raise ZfdError(f"{path}: the folder holds no images; give videos as files, not by folder")
    return in_natural_order(images)
