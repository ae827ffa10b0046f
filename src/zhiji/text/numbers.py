"""Numbers in digits or in words."""

import re
from collections.abc import Iterable, Mapping

from zhiji.text.patterns import compiled


def any_of(words: Iterable[str]) -> str:
    """A pattern that tries the longest first."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"


def read_number(words: Mapping[str, int], text: str) -> int:
    """Adds the parts ("thirty-four"), except that a ten multiplies the digit before it (三十四). 0 if there is none."""
    if digits := re.search(r"\d{1,9}", text):
        return int(digits[0])
    values = [words[word] for word in compiled(any_of(words)).findall(text)]
    if all(value < 10 for value in values):  # Read digit by digit, as years are in Chinese.
        return int("".join(map(str, values)) or 0)
    total = 0
    for value in values:
        total = total * value if 0 < total < 10 <= value else total + value
    return total
