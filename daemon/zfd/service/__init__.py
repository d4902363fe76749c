"""The process loops that join the parts."""
