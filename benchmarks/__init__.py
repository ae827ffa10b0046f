"""Measurements, run from the repository with `python -m benchmarks.NAME`."""
