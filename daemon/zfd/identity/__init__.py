"""Crops to names: models, evidence and assignment. Nothing here needs TensorFlow."""
