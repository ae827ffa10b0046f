"""Reads facts out of a message. The language knowledge is in data/facts/, one file a language."""

from zhiji.reader.facts.reader import FactReader

__all__ = ["FactReader"]
