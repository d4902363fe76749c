"""Names for a recording's fish: the identifier's process, the link to it, and training."""
