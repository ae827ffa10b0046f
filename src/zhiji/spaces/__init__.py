"""Spaces within a person, and speakers within a group."""
