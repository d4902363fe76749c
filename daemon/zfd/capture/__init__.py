"""Sources to timestamped pictures."""
