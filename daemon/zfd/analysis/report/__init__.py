"""A study's report: its sections, figures and methods."""
