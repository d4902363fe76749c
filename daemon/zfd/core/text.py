"""Users' files as text."""

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
"""A table has too few words to choose among more: 10 µM would be read as Chinese."""


def text_of(content: bytes) -> str | None:
    """Return bytes as text, or None if they are none."""
    import charset_normalizer  # only when needed: it costs start-up 30 ms

    best = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS).best()
    return None if best is None else str(best)
