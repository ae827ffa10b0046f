"""Finds the messages and facts that bear on a query. `search.py` is the way in."""
