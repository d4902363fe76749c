"""The kernels that read a frame: probes, landmarks, runs of foreground, and their blobs."""
