"""Stores that hold one person with a long, made-up history."""

import hashlib
import random
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

import zhiji
from zhiji import Message, Zhiji
from zhiji.cli.output import progress_bar
from zhiji.types import OWNER

_WORDING = Path(__file__).with_name("everyday.toml")
_CONVERSATION = 20
_BETWEEN_CONVERSATIONS = timedelta(hours=6)
_END = datetime(2026, 1, 1, tzinfo=UTC)
# What decides the stored form of a message. A store is filled again when any of it changes.
_SHAPING = (
    "models/conversion.py",
    "models/encoder.py",
    "models/vocabulary.py",
    "recall/data/recall/subjects/*",
    "recall/data/recall/wording/*",
    "recall/subjects.py",
    "recall/terms.py",
    "recall/trace.py",
    "storage/migrations/versions/*.py",
    "storage/records.py",
    "text/spelling.py",
)


def history(count: int, seed: str = "stored") -> Iterator[Message]:
    """Conversations in Chinese and English by turns, with the person and the assistant alternating."""
    languages, chance = list(tomllib.loads(_WORDING.read_text(encoding="utf-8")).values()), random.Random(seed)
    for number in range(count):
        conversation, line = divmod(number, _CONVERSATION)
        language, role = languages[conversation % len(languages)], "assistant" if line % 2 else "user"
        words = {slot: chance.choice(choices) for slot, choices in language["words"].items()}
        text = chance.choice(language[role]).format(number=chance.randint(2, 99), **words)
        at = _END - (count // _CONVERSATION + 1 - conversation) * _BETWEEN_CONVERSATIONS + timedelta(minutes=line)
        yield Message(role, text, at, f"{seed} {conversation}", id=f"{seed} {number}")


def new_texts(count: int, seed: str = "new") -> list[str]:
    return [message.text for message in history(2 * count, seed) if message.role == "user"]


def _shaping_files() -> Iterator[Path]:
    for pattern in _SHAPING:
        if not (paths := sorted(Path(zhiji.__file__).parent.glob(pattern))):
            raise FileNotFoundError(f"The package has no {pattern}, so a stale store could be measured.")
        yield from paths


def filled_store(cache: Path, count: int) -> Path:
    """Kept in `cache`. An interrupted fill resumes, since `observe` skips the ids that it has."""
    code = hashlib.sha256(b"".join(path.read_bytes() for path in [_WORDING, *_shaping_files()])).hexdigest()[:12]
    store, partial = cache / f"store-{count}-{code}", cache / f"store-{count}-{code}.partial"
    with FileLock(f"{store}.lock"):
        if not store.exists():
            with Zhiji(partial) as z, progress_bar(f"Storing {count:,} messages") as progress:
                z.user(OWNER).observe(history(count), progress=progress)
            partial.rename(store)
    return store


@contextmanager
def copy_of(store: str | Path) -> Iterator[Path]:
    """Measuring writes, and the next run must find the store as this one did."""
    with tempfile.TemporaryDirectory() as folder:
        yield shutil.copytree(store, Path(folder) / "store")
