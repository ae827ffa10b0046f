"""Conversations, turns, summaries and ratings."""
