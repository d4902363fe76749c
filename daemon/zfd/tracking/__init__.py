"""Frames to positions: background, segmentation and linking. Nothing here does I/O."""
