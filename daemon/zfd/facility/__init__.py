"""`zfd serve`: many tanks under a supervisor, with their config, health and alerts."""
