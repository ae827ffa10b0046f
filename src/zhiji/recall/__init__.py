"""Finds the messages and facts that bear on a query. `searching.py` is the way in."""
