"""Timings beside their baselines. Run `make bench`, or `make bench ONLY="step record"`."""
