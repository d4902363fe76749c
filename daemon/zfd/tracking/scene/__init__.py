"""The tank from frame to frame: its light, its place, and what gets into it."""
