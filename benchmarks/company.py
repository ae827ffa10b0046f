"""People, follow-ups and reminders over whole lives: `python -m benchmarks.company LIFE...`.

Check-ins are on, `nudge` is polled every ten minutes, and the person never answers one.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.lives import Life, Mark
from benchmarks.reading import shares
from zhiji import User, Zhiji

_POLL = timedelta(minutes=10)

Said = list[tuple[datetime, str]]


def live(user: User, life: Life) -> tuple[Said, Said]:
    """The check-ins that went out, and the openings that briefs offered."""
    checkins, openings, times = [], [], [life.time(turn.at) for turn in life.turns]
    user.checkins.enable(life.cast.zone, at=times[0] - _POLL)
    for (_, brief), at, until in zip(life.play(user), times, [*times[1:], times[-1]], strict=True):
        openings += [(at, part.text) for part in brief.parts if part.section == "opening"]
        while (at := at + _POLL) < until:
            checkins += [(at, sent.text)] if (sent := user.nudge(at=at)) else []
    return checkins, openings


def judge(user: User, life: Life, checkins: Said, openings: Said) -> Iterator[Mark]:
    def raised(said: Said, about: str, start: datetime, end: datetime | None = None) -> bool:
        return any(start <= at <= (end or at) and re.search(about, text, re.I) for at, text in said)

    known = [f"{person.name or ''} {person.relationship or ''}" for person in user.people.all()]
    for pattern in life.cast.people.values():
        yield "people found", any(re.search(pattern, person, re.I) for person in known)
    for one in life.cast.events:
        yield "events raised", raised(checkins + openings, one["about"], life.time(one["from"]), life.time(one["to"]))
    for one in life.cast.called_off:
        yield "called off but raised", raised(checkins, one["about"], life.time(one["from"]))
    for one in life.cast.reminders:
        yield "reminders on time", raised(checkins, one["about"], life.time(one["at"]), life.time(one["at"]) + _POLL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lives", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="print every check-in")
    options, marks = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as store, Zhiji(store) as z:
        for path in options.lives:
            checkins, openings = live(user := z.user(path.stem), life := Life(path))
            marks += judge(user, life, checkins, openings)
            for at, text in checkins if options.show else ():
                print(f"{path.stem} {at:%m-%d %H:%M} {text}")
    for name, (mean, count) in shares(marks).items():
        print(f"{name}: {mean:.3f} over {count}")


if __name__ == "__main__":
    main()
