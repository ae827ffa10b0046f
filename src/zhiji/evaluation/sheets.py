"""The blind sheet: a CSV file for raters, and a key that says which variant wrote each row."""

import csv
import hashlib
import io
import json
import os
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.evaluation.results import Figure, Replay, figure
from zhiji.storage.records import ASPECTS
from zhiji.text.spelling import fold

SHEET, KEY = "sheet.csv", "key.json"
MAX_SHEET_BYTES = 200_000_000

_HEADINGS = ("id", "known about the person", "conversation so far", "message", "reply", *ASPECTS)
_CELL_CHARACTERS = 16_000  # Excel holds 32,767 UTF-16 units
_BULLET = re.compile(r"^( *)[-+] ", re.MULTILINE)
# Where the list separator is a semicolon, Excel also starts a cell after one, and a row after a line break.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])""")
_SCORE = re.compile(r"'?([1-5])(?:[.,]0*)?(?: ?/ ?5)?")
_UNRATED = ("", "-", "–", "—", "n/a", "na", "#n/a", "null", "none", "nan")


@dataclass(frozen=True, slots=True)
class _Key:
    variants: dict[str, str]  # by row id


def write_sheet(replay: Replay, folder: Path, seed: int = 0) -> None:
    """Writes `SHEET` and `KEY`, readable only by their owner. The key also holds every reply's measures."""
    order = random.Random(seed)
    rows: list[list[str]] = []
    variants = {}
    for trial in order.sample(replay.trials, len(replay.trials)):
        earlier = "\n".join(f"{role}: {text}" for role, text in trial.earlier)
        for answer in order.sample(trial.answers, len(trial.answers)):
            # The letter stops a spreadsheet reading a number or a date; the hash stops another run's key fitting.
            row_id = "r" + hashlib.sha256(repr((seed, len(rows), trial)).encode()).hexdigest()[:10]
            variants[row_id] = answer.variant
            texts = ("\n".join(trial.known), earlier, trial.message, answer.reply)
            rows.append([row_id, *map(_as_text, texts), *[""] * len(ASPECTS)])
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _create(folder / KEY, "utf-8") as file:
        file.write(msgspec.json.format(msgspec.json.encode({"variants": variants, "replay": replay})).decode())
    with _create(folder / SHEET, "utf-8-sig") as file:  # Without the byte order mark, Excel garbles Chinese.
        csv.writer(file).writerows([_HEADINGS, *rows])


def read_sheets(sheets: Sequence[Path], key: Path) -> dict[str, dict[str, Figure]]:
    """The mean scores by variant and aspect. Each sheet is one rater's copy."""
    try:
        variants = msgspec.json.decode(_text_of(key), type=_Key).variants
    except msgspec.DecodeError as error:
        raise InvalidInputError(f"{key} is not the {KEY} that was written with the sheet: {error}.") from None
    rated = [(variants[row_id], scores) for sheet in sheets for row_id, scores in _scores_in(sheet, variants).items()]
    if not any(scores for _, scores in rated):
        raise InvalidInputError(f"Nothing is rated yet. Put 1 to 5 under {', '.join(ASPECTS)}, and save as CSV.")
    return {
        variant: {aspect: figure(scores.get(aspect) for by, scores in rated if by == variant) for aspect in ASPECTS}
        for variant in sorted(set(variants.values()))
    }


def _create(path: Path, encoding: str) -> IO[str]:
    return open(path, "x", encoding=encoding, newline="", opener=partial(os.open, mode=0o600))


def _as_text(text: str) -> str:
    """Nothing in a cell may be taken for a formula."""
    cut = text if len(text) <= _CELL_CHARACTERS else f"{text[:_CELL_CHARACTERS]}…"
    return _FORMULA.sub(r"\1'", _BULLET.sub(r"\1• ", cut))


def _text_of(path: Path) -> str:
    """Only ids, headings and digits are read, so it does no harm that a legacy code page garbles the rest."""
    try:
        if path.stat().st_size > MAX_SHEET_BYTES:
            raise TooLargeError(f"{path} is past the limit of {MAX_SHEET_BYTES:,} bytes.")
        data = path.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror or error}.") from None
    return data.decode(json.detect_encoding(data), errors="replace")


def _scores_in(sheet: Path, variants: dict[str, str]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {}
    for number, cells in _rows(sheet):
        row_id, place = cells.pop("id"), f"{sheet}, row {number}"
        given = {aspect: cell for aspect, cell in cells.items() if cell not in _UNRATED}
        if not given:
            continue
        if row_id not in variants:
            raise InvalidInputError(
                f"{place} has scores, but its id {row_id!r:.40} is not in the key. "
                "Delete the row if it is a total, or use the key that was written with this sheet."
            )
        if row_id in found:
            raise InvalidInputError(f"{place} rates {row_id} a second time. Give each rater a sheet of their own.")
        found[row_id] = {aspect: _score(cell, f"{place}, {aspect}") for aspect, cell in given.items()}
    return found


def _score(cell: str, place: str) -> int:
    if match := _SCORE.fullmatch(cell):
        return int(match[1])
    raise InvalidInputError(f"{place}: {cell!r:.40} is not a whole number from 1 to 5. Correct it or leave it empty.")


def _rows(sheet: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The id and score cells of each row under the headings, with the row's number."""
    rows, columns = _under_headings(sheet, _text_of(sheet))
    try:
        for number, row in rows:
            if _columns(row) != columns:  # The headings may be repeated further down.
                yield number, {name: _plain(row[at]) if at < len(row) else "" for name, at in columns.items()}
    except csv.Error as error:
        raise InvalidInputError(f"{sheet} is not sound CSV ({error}). Save it again from the spreadsheet.") from None


def _under_headings(sheet: Path, text: str) -> tuple[Iterator[tuple[int, list[str]]], dict[str, int]]:
    """Spreadsheets separate cells as their locale says, and people put titles above the headings."""
    for number, line in enumerate(lines := io.StringIO(text, newline=None), 1):
        for delimiter in ",;\t|":
            headings = [cell.strip(' "') for cell in line.strip("\n").split(delimiter)]
            if "id" in (columns := _columns(headings)) and len(columns) > 1:
                if sum(_heading(cell) in columns for cell in headings) > len(columns):
                    raise InvalidInputError(f"{sheet} has a heading twice. Give each rater a sheet of their own.")
                reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
                return enumerate(reader, number + 1), columns
    raise InvalidInputError(f"{sheet} has no row of headings with id and {ASPECTS[0]}. Save the sheet as CSV.")


def _columns(row: list[str]) -> dict[str, int]:
    return {name: at for at, cell in enumerate(row) if (name := _heading(cell)) in ("id", *ASPECTS)}


def _heading(cell: str) -> str:
    return _plain(cell).replace("ization", "isation")


def _plain(cell: str) -> str:
    return fold(cell.strip()[:100]).strip()
