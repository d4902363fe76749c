"""Basler cameras through pypylon, with the settings that they hold. The address is
basler:SERIAL."""

import os
import time
from collections.abc import Iterator

import av

from zfd.capture.clock import Clock
from zfd.capture.decoding import TIMEOUT_S
from zfd.capture.source import Picture, SourceInfo
from zfd.core.errors import ZfdError
from zfd.core.extras import install_command


class BaslerCamera:
    """A live source, timed by arrival. With no serial number it is the first camera found."""

    def __init__(self, address: str, fps: float | None) -> None:
        try:
            from pypylon import genicam, pylon
        except ImportError:
            raise ZfdError(
                f"Basler cameras need pypylon; run: {install_command('basler')}"
            ) from None
        serial, factory = address.partition(":")[2], pylon.TlFactory.GetInstance()
        # With pylon's emulator turned on, the network is not searched for real cameras.
        finder = factory.CreateTl("BaslerCamEmu") if os.environ.get("PYLON_CAMEMU") else factory
        devices = {device.GetSerialNumber(): device for device in finder.EnumerateDevices()}
        if (serial or next(iter(devices), "")) not in devices:
            raise ZfdError(f"{address}: no such camera (found: {', '.join(devices) or 'none'})")
        try:
            self._camera = pylon.InstantCamera(
                factory.CreateDevice(devices[serial or min(devices)])
            )
            self._camera.Open()
        except genicam.GenericException as error:
            raise ZfdError(f"{address}: {str(error).splitlines()[0]}") from None
        self.notes: list[str] = []
        self.info = SourceInfo(f"basler-{serial}".strip("-"), (address,), True)
        self._fps = fps

    def pictures(self) -> Iterator[Picture]:
        """Yield frames as they arrive. One that the camera failed to deliver leaves a gap."""
        from pypylon import genicam, pylon

        converter, clock = pylon.ImageFormatConverter(), Clock()
        grey = self._camera.PixelFormat.Value.startswith("Mono")
        converter.OutputPixelFormat = pylon.PixelType_Mono8 if grey else pylon.PixelType_BGR8packed
        try:
            self._camera.StartGrabbing(pylon.GrabStrategy_OneByOne)
            while True:
                with self._camera.RetrieveResult(round(1000 * TIMEOUT_S[1])) as grab:
                    if not grab.GrabSucceeded():
                        continue
                    pixels, frame = converter.Convert(grab).GetArray(), grab.ImageNumber - 1
                time_s = frame / self._fps if self._fps else clock.time_s(time.monotonic())
                yield Picture(
                    frame, time_s, av.VideoFrame.from_ndarray(pixels, "gray" if grey else "bgr24")
                )
        except genicam.GenericException as error:
            self.notes.append(f"{self.info.addresses[0]} stopped: {str(error).splitlines()[0]}")
        finally:
            self._camera.Close()

    def survey(self, count: int, duration_s: float | None) -> list[Picture]:
        """Return nothing."""
        return []
