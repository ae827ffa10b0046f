"""Kills a writer with SIGKILL at random points in turns, imports, forgetting and key rotation.

Each writer is forked from a warm parent. It reports over a pipe what it begins and what is acknowledged, and the
parent then opens the store and holds it to that report.
"""

import io
import json
import os
import random
import signal
import time
import traceback
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NoReturn

import sqlalchemy as sa

from tests.stress.carving import readable_records
from tests.stress.ground import Ground, rows_of
from zhiji import Zhiji
from zhiji.errors import ZhijiError
from zhiji.integrations.importing import import_history
from zhiji.user import User

_START = datetime(2025, 3, 1, tzinfo=UTC)
_ALLERGENS = ("peanuts", "shellfish", "sesame")
_SENTENCES = {allergen: f"I'm allergic to {allergen}" for allergen in _ALLERGENS}
_ROTATIONS = 3


def run(ground: Ground, *, kills: int = 200, imported: int = 300, seed: int = 0) -> None:
    store, chance = ground.new_store(), random.Random(seed)
    with _open(store) as z:
        _Turns("bystander").do_all(z)
        bystander = rows_of(z.user("bystander").export())
    kinds = [_Turns, lambda name: _Import(name, imported), _Forgetting, _Rotation]
    for make in kinds:  # Once here, so that every fork finds its rules compiled.
        with _open(store) as z:
            make("warming").do_all(z)
    spans = [_attempt(store, make(f"timing {number}"), None)[1] for number, make in enumerate(kinds)]
    faults, landed, attempts = [], Counter[str](), 0
    while landed.total() < kills and attempts < 10 * kills:
        attempts, kind = attempts + 1, landed.total() % len(kinds)
        work = kinds[kind](f"person {attempts}")
        done, took = _attempt(store, work, chance.uniform(0, spans[kind]))
        if done < work.length:
            landed[work.NAME] += 1
        else:
            spans[kind] = took
        faults += [f"{work.NAME}, attempt {attempts}: {fault}" for fault in _examine(store, work, done, bystander)]
    ground.check(landed.total() == kills, f"{landed.total()} kills landed in unfinished work: {dict(landed)}")
    ground.check_none(faults, "each time the store opened, with no acknowledged write lost and nothing half done")


def _open(store: str) -> Zhiji:
    return Zhiji(store, threads=1)  # A pool of threads would not survive a fork.


class _Work:
    NAME: str
    length: int

    def __init__(self, user_id: str) -> None:
        self.user_id = user_id

    def prepare(self, z: Zhiji) -> None:
        """What happens before the clock starts."""

    def step(self, z: Zhiji, number: int) -> None:
        raise NotImplementedError

    def faults(self, z: Zhiji, done: int) -> list[str]:
        """`done` steps were acknowledged, and the next may have happened, wholly or not at all."""
        raise NotImplementedError

    def do_all(self, z: Zhiji) -> None:
        self.prepare(z)
        for number in range(self.length):
            self.step(z, number)


class _Turns(_Work):
    NAME, length = "turns", len(_ALLERGENS)

    def step(self, z: Zhiji, number: int) -> None:
        z.user(self.user_id).turn(_SENTENCES[_ALLERGENS[number]])

    def faults(self, z: Zhiji, done: int) -> list[str]:
        return _allergy_faults(z.user(self.user_id), [_ALLERGENS[:done], _ALLERGENS[: done + 1]])


class _Forgetting(_Work):
    NAME, length = "forgetting", len(_ALLERGENS)

    def prepare(self, z: Zhiji) -> None:
        _Turns(self.user_id).do_all(z)

    def step(self, z: Zhiji, number: int) -> None:
        user = z.user(self.user_id)
        user.erase() if number == self.length - 1 else user.forget(_ALLERGENS[number])

    def faults(self, z: Zhiji, done: int) -> list[str]:
        user, database = z.user(self.user_id), z._parts.store.database
        faults = _allergy_faults(user, [_ALLERGENS[done:], _ALLERGENS[done + 1 :]])
        if database.is_sqlite:
            carved = b"".join(readable_records(database.path.parent, self.user_id, z._parts.store.keyring))
            gone = [allergen for allergen in _ALLERGENS if allergen not in _allergies(user)]
            faults += [f"{allergen} can still be carved out" for allergen in gone if allergen.encode() in carved]
        return faults


class _Import(_Work):
    NAME, length = "imports", 1

    def __init__(self, user_id: str, messages: int) -> None:
        super().__init__(user_id)
        self._texts = [_SENTENCES["sesame"], *(str(number) for number in range(1, messages))]

    def step(self, z: Zhiji, number: int) -> None:
        rows = [
            {"role": "assistant" if place else "user", "content": text, "at": str(_START + timedelta(minutes=place))}
            for place, text in enumerate(self._texts)
        ]
        import_history(z.user(self.user_id), io.BytesIO(json.dumps(rows).encode()))

    def faults(self, z: Zhiji, done: int) -> list[str]:
        user = z.user(self.user_id)
        kept, faults = _texts(user), []
        if kept != self._texts[: None if done else len(kept)] or bool(kept) != bool(_allergies(user)):
            faults.append(f"{len(kept)} messages and {_allergies(user)} are stored")
        self.step(z, 0)
        return faults + ([] if _texts(user) == self._texts else ["importing again did not complete it exactly"])


class _Rotation(_Work):
    NAME, length = "key rotation", _ROTATIONS

    def step(self, z: Zhiji, number: int) -> None:
        z.rotate_key()

    def faults(self, z: Zhiji, done: int) -> list[str]:
        z.rotate_key()
        newest = Path(z.key_origin).read_text(encoding="utf-8").split()[0]
        with Zhiji(z.settings.store, key=newest) as alone:
            for user_id in alone.users():
                alone.user(user_id).standing()  # It raises unless the newest key alone opens them.
        return []


def _texts(user: User) -> list[str]:
    return [message.text for message in user.history.messages()]


def _allergies(user: User) -> list[str]:
    return [fact.value for fact in user.facts() if fact.attribute == "allergy"]


def _allergy_faults(user: User, allowed: list[tuple[str, ...]]) -> list[str]:
    found = _texts(user), _allergies(user)
    is_whole = any(found == ([_SENTENCES[one] for one in state], list(state)) for state in allowed)
    return [] if is_whole else [f"found {found}, instead of one of {allowed}"]


def _attempt(store: str, work: _Work, delay: float | None) -> tuple[int, float]:
    """Returns how many steps were acknowledged, and the seconds until the writer's end."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        _write(store, work, writing)
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as reports:
        reports.read(1)
        began = time.monotonic()
        if delay is not None:
            time.sleep(delay)
            os.kill(child, signal.SIGKILL)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) > 0:
            raise RuntimeError("A writer failed by itself.")
        return len(reports.readall()), time.monotonic() - began


def _write(store: str, work: _Work, reports: int) -> NoReturn:
    try:
        z = _open(store)
        work.prepare(z)
        os.write(reports, b".")
        for number in range(work.length):
            work.step(z, number)
            os.write(reports, b".")
    except BaseException:  # noqa: BLE001 (a fork must never return into its parent's code)
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _examine(store: str, work: _Work, done: int, bystander: set[str]) -> list[str]:
    try:
        with _open(store) as z:
            faults = work.faults(z, done)
            if rows_of(z.user("bystander").export()) != bystander:
                faults.append("another person's records changed")
            if z._parts.store.database.is_sqlite:
                with z._parts.store.database.reading() as connection:
                    faults += [line for line in connection.scalars(sa.text("PRAGMA quick_check")) if line != "ok"]
            return faults
    except ZhijiError as error:
        return [str(error)]
