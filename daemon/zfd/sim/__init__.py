"""A simulated tank with known truth."""
