"""The browser page, and the JSON API behind it."""
