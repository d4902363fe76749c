"""Arenas, zones and sensors, and the accounting of time and passages in them."""
