"""Kernels that turn pieces of positions into sums."""
