"""Short ways to hold a conversation and look at what came of it."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

START = datetime(2026, 5, 4, 6, tzinfo=UTC)


class Reply(str):
    """A step that the assistant says."""


def later(**span):
    return START + timedelta(**span)


def talk(user, *steps, at=START, session=None):
    """One step a minute. Returns the last brief."""
    brief = None
    for minute, step in enumerate(steps):
        when = at + timedelta(minutes=minute)
        if isinstance(step, Reply):
            user.replied(step, at=when, session=session)
        else:
            brief = user.turn(step, at=when, session=session)
    return brief


def believed(user, attribute, subject="user"):
    facts = [fact for fact in user.facts() if fact.subject == subject and not fact.needs_confirmation]
    return [fact.value for fact in facts if fact.attribute == attribute]


def fact_about(user, words):
    (fact,) = [fact for fact in user.facts() if words in fact.value]
    return fact


def stored(user):
    return json.dumps(user.export(), ensure_ascii=False)


def sections(brief):
    return [part.section for part in brief.parts]


def file_bytes(store):
    return b"".join(path.read_bytes() for path in sorted(Path(store).rglob("*")) if path.is_file())


def rows(z, query):
    with z._parts.store.database.reading() as connection:
        return connection.execute(sa.text(query)).all()
