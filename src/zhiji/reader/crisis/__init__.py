"""Reads the risk of suicide or self-harm. The rules are in data/crisis/."""

from zhiji.reader.crisis.reader import CrisisReader, Risk

__all__ = ["CrisisReader", "Risk"]
