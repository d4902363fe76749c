"""Other tools' files, one module a format, and what their readers share."""
