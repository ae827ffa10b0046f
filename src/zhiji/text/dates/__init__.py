"""Reads dates, times and birthdays. The words are in data/dates/ and data/times/."""

from zhiji.text.dates.birthdays import next_birthday, read_birthday
from zhiji.text.dates.clock import REPEAT, Clock, read_clock, read_length
from zhiji.text.dates.moments import When, first_moment, next_moment, read_day, read_when
from zhiji.text.dates.spans import DateMention, Preference, find_dates

__all__ = [
    "REPEAT",
    "Clock",
    "DateMention",
    "Preference",
    "When",
    "find_dates",
    "first_moment",
    "next_birthday",
    "next_moment",
    "read_birthday",
    "read_clock",
    "read_day",
    "read_length",
    "read_when",
]
