"""`zhiji interests`."""

from typing import Annotated

import typer

from zhiji.cli.options import OWNER, Json, Store, UserId, open_user, stands_alone
from zhiji.cli.output import report, table
from zhiji.types import Interest

app = typer.Typer()
interests = typer.Typer(name="interests")
app.add_typer(interests)

Topic = Annotated[str, typer.Argument(help="A topic, in either language.")]


@interests.callback(invoke_without_command=True)
def list_interests(context: typer.Context, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Show what the person likes to talk about, or change it."""
    if stands_alone(context):
        with open_user(store, user) as person:
            found = person.interests.all()
        report(found, _interest_table(*found), as_json)


@interests.command("set")
def set_interest(
    topic: Topic,
    score: Annotated[float, typer.Argument(help="From 0 to 1; above 0.7 is a known interest.")] = 0.8,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Add an interest or set its score."""
    with open_user(store, user) as person:
        _report_interest(person.interests.set(topic, score), as_json)


@interests.command()
def ban(topic: Topic, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Never raise a topic again."""
    with open_user(store, user) as person:
        _report_interest(person.interests.ban(topic), as_json)


@interests.command()
def rest(topic: Topic, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Leave a topic alone for 90 days."""
    with open_user(store, user) as person:
        _report_interest(person.interests.rest(topic), as_json)


@interests.command()
def allow(topic: Topic, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Lift a ban or a rest."""
    with open_user(store, user) as person:
        allowed = person.interests.allow(topic)
    report(allowed, f"{allowed.topic} may be raised again.", as_json)


@interests.command()
def remove(topic: Topic, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Drop an interest. A ban or a rest stays."""
    with open_user(store, user) as person:
        person.interests.remove(topic)
    report({"removed": topic}, f"Removed {topic}.", as_json)


def _report_interest(interest: Interest, as_json: bool) -> None:
    report(interest, _interest_table(interest), as_json)


def _interest_table(*found: Interest) -> str:
    rows = [(one.topic, one.category, f"{one.score:.2f}", _standing(one)) for one in found]
    return table(["TOPIC", "CATEGORY", "SCORE", "STATUS"], rows, "No interests yet.")


def _standing(interest: Interest) -> str:
    if interest.retry_after and not interest.banned:
        return f"resting until {interest.retry_after}"
    return "banned" if interest.banned else "known" if interest.known else "exploring"
