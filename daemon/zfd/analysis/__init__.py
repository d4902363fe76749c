"""Positions to measures."""
