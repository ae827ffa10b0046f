"""A skill for OpenClaw, and the files of the profile skill that it replaces."""
