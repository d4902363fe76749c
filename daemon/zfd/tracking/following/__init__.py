"""Blobs to tracks."""
