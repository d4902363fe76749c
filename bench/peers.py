"""The baselines: what a lab would write with OpenCV, and decoding alone.

As a program: python -m bench.peers track|decode VIDEO
"""

import sys

import cv2
import numpy as np

THRESHOLD = 25
MIN_AREA_PX = 100


class OpenCvTracker:
    """Subtract, threshold, findContours, moments and Hungarian, tuned for adults-8-top."""

    def __init__(self, samples, fish):
        from scipy.optimize import linear_sum_assignment

        self.assign = linear_sum_assignment
        self.background = np.median(samples, axis=0).astype(np.uint8)
        self.positions = np.zeros((fish, 2))

    def foreground(self, grey):
        darker = cv2.subtract(self.background, grey)
        return cv2.threshold(darker, THRESHOLD, 255, cv2.THRESH_BINARY)[1]

    def step(self, grey):
        mask = self.foreground(grey)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        moments = (cv2.moments(contour) for contour in contours)
        found = [
            (m["m10"] / m["m00"], m["m01"] / m["m00"]) for m in moments if m["m00"] >= MIN_AREA_PX
        ]
        if found:
            centres = np.array(found)
            rows, columns = self.assign(np.linalg.norm(self.positions[:, None] - centres, axis=2))
            self.positions[rows] = centres[columns]
        return self.positions.copy()


class Mog2Tracker(OpenCvTracker):
    """The same, with OpenCV's usual background model."""

    def __init__(self, samples, fish):
        super().__init__(samples, fish)
        self.model = cv2.createBackgroundSubtractorMOG2(detectShadows=False)

    def foreground(self, grey):
        return self.model.apply(grey)


def track(path):
    video = cv2.VideoCapture(path)
    samples = []
    for frame in np.linspace(0, video.get(cv2.CAP_PROP_FRAME_COUNT) - 1, 21):
        video.set(cv2.CAP_PROP_POS_FRAMES, int(frame))
        samples.append(cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY))
    tracker = OpenCvTracker(samples, 8)
    video.set(cv2.CAP_PROP_POS_FRAMES, 0)
    rows = []
    while (frame := video.read()[1]) is not None:
        rows.append(tracker.step(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)))
    return rows


def decode(path):
    import av

    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


if __name__ == "__main__":
    {"track": track, "decode": decode}[sys.argv[1]](sys.argv[2])
