"""The people in someone's life."""
