"""The one error that users are meant to read."""


class ZfdError(Exception):
    """Bad input or a failed resource. The message names the cause and, if known, the remedy."""
