"""Other programs' files, read and written, one module a format."""
