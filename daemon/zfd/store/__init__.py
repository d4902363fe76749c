"""Recordings on disk. `zfd.store.recording.Recording` reads one; docs/recordings.md has the format."""
