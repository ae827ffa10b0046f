"""Reads how the speaker feels. The words are in data/mood/, and the fitted heads in data/heads/."""

from zhiji.reader.mood.fusion import fuse
from zhiji.reader.mood.reader import MoodReader

__all__ = ["MoodReader", "fuse"]
