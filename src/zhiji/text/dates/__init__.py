"""Reads dates and birthdays. The words are in data/dates/."""

from zhiji.text.dates.birthdays import next_birthday, read_birthday
from zhiji.text.dates.spans import DateMention, find_dates

__all__ = ["DateMention", "find_dates", "next_birthday", "read_birthday"]
