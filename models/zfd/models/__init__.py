"""Training: networks, the rolling window, export to ONNX, and reports on a model."""
