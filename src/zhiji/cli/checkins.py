"""`zhiji nudge`, `suggest`, `onboarding` and `checkins`."""

from typing import Annotated

import typer

from zhiji.cli.options import OWNER, Json, Store, UserId, open_user, stands_alone
from zhiji.cli.output import report, table
from zhiji.types import CheckInStatus

app = typer.Typer()
checkins = typer.Typer(name="checkins")
app.add_typer(checkins)


@app.command()
def nudge(
    now: Annotated[bool, typer.Option("--now", help="Ask something now, outside the limits.")] = False,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Print the check-in that is due, once. It prints nothing when there is none."""
    with open_user(store, user) as person:
        checkin = person.checkins.ask() if now else next(iter(person.checkins.collect()), None)
    if checkin or as_json:
        report(checkin, checkin.text if checkin else "", as_json)


@app.command()
def suggest(
    count: Annotated[int, typer.Option("--count", "-n", help="How many.")] = 1,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Suggest something to talk about."""
    with open_user(store, user) as person:
        found = person.interests.suggest(count)
    report(found, "\n".join(one.text for one in found) or "Every topic is banned or resting.", as_json)


@app.command()
def onboarding(user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Show how complete the profile is."""
    with open_user(store, user) as person:
        found = person.completeness()
    report(found, f"{found.share:.0%} complete.\n{table(['STEP', 'STATUS'], found.steps.items(), '')}", as_json)


@checkins.callback(invoke_without_command=True)
def status(context: typer.Context, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Show when the assistant may write first, or change it."""
    if stands_alone(context):
        with open_user(store, user) as person:
            _report_status(person.checkins.status(), as_json)


@checkins.command()
def on(
    timezone: Annotated[str | None, typer.Option("--timezone", help="Such as Asia/Shanghai or UTC+8.")] = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Turn check-ins on. They need a time zone."""
    with open_user(store, user) as person:
        _report_status(person.checkins.enable(timezone), as_json)


@checkins.command()
def off(user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Turn check-ins off."""
    with open_user(store, user) as person:
        _report_status(person.checkins.disable(), as_json)


@checkins.command("set")
def configure(
    quiet_from: Annotated[str | None, typer.Option("--quiet-from", help="Such as 22:00.")] = None,
    quiet_until: Annotated[str | None, typer.Option("--quiet-until", help="Such as 8:00.")] = None,
    daily_limit: Annotated[int | None, typer.Option("--daily-limit", help="From 1 to 3.")] = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Set quiet hours or the daily limit."""
    with open_user(store, user) as person:
        found = person.checkins.configure(quiet_from=quiet_from, quiet_until=quiet_until, daily_limit=daily_limit)
    _report_status(found, as_json)


@checkins.command()
def explain(user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Show every topic's score now."""
    with open_user(store, user) as person:
        scores = person.checkins.explain()
    rows = [
        (one.topic, f"{one.score:g}", ", ".join(f"{part} {points:+g}" for part, points in one.parts.items()), one.held)
        for one in scores
    ]
    report(scores, table(["TOPIC", "SCORE", "FROM", "HELD"], rows, "No topics."), as_json)


def _report_status(found: CheckInStatus, as_json: bool) -> None:
    lines = [
        f"Check-ins are {'on' if found.enabled else 'off'}.",
        f"Quiet hours: {found.quiet_from:%H:%M} to {found.quiet_until:%H:%M} ({found.timezone or 'no time zone'}).",
        f"Today: {found.sent_today} sent of {found.allowance}; never more than {found.daily_limit}.",
    ]
    report(found, "\n".join([*lines, f"Held: {found.held}"] if found.enabled and found.held else lines), as_json)
