"""Finds out whether Zhiji helps: by replaying conversations, by blind rating, and from real use."""

from zhiji.evaluation.judge import summarise
from zhiji.evaluation.replay import conversations_in, replay
from zhiji.evaluation.sheets import read_sheets, write_sheet
from zhiji.evaluation.usage import best_and_worst, compare_variants

__all__ = [
    "best_and_worst",
    "compare_variants",
    "conversations_in",
    "read_sheets",
    "replay",
    "summarise",
    "write_sheet",
]
