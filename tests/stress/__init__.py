"""Trials of what must hold in production. Run one with `python -m tests.stress NAME`."""
