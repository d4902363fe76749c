"""Recordings on disk. `recording.Recording` reads one; docs/recordings.md has the format."""
