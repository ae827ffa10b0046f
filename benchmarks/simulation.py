"""A month of scripted people, through the public API: `python -m benchmarks.simulation`.

The checks read only the people's own logs of what was said and when, so they share no logic with Zhiji. Two workers
use the one store, and both are restarted halfway.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

from benchmarks.simulated_people import BUSY, STEPS, TEMPERS, Line, Person
from zhiji import User, Zhiji

# The clocks change in New York and Los Angeles in the first week, and in London in the last.
START = datetime(2026, 3, 2, tzinfo=UTC)
TICK = timedelta(minutes=30)
TICKS_A_DAY = 48
FAULTS = [
    "in quiet hours",
    "over budget",
    "after opt-out",
    "twice",
    "during a conversation",
    "after two ignored",
    "in a stated busy time",
    "within 4 hours of a rebuff",
    "question about what is known",
    "question that was declined",
]


def simulate(store: str, count: int, days: int, seed: int = 0, *, held_out: bool = False) -> list[Person]:
    people = [Person.numbered(number, seed, int(held_out)) for number in range(count)]
    for period in (range(days // 2), range(days // 2, days)):
        with Zhiji(store) as z, Zhiji(store) as second:
            for day in period:
                _live_a_day(z, second, people, day, Random(f"{seed} day {day}"))
    return people


def _live_a_day(z: Zhiji, second: Zhiji, people: list[Person], day: int, random: Random) -> None:
    ticks = [START + (day * TICKS_A_DAY + tick) * TICK for tick in range(TICKS_A_DAY)]
    visits = {
        person.id: random.choice([at for at in ticks if at.astimezone(person.zone).hour >= 7])
        for person in people
        if day == 0 or random.random() < TEMPERS[person.temper].talks
    }
    for at in ticks:
        due = set(z.due(at=at))
        for person in people:
            # A host may also ask at any time, whether or not anything is due.
            if (person.id in due or random.random() < 0.03) and (first := z.user(person.id).nudge(at=at)):
                for checkin in filter(None, [first, second.user(person.id).nudge(at=at)]):
                    person.receive(z.user(person.id), at, checkin.text, checkin.topic)
            if visits.get(person.id) == at:
                person.converse(z.user(person.id), at + timedelta(minutes=18), day)


def faults(person: Person) -> Iterator[tuple[str, Line]]:
    for index, line in enumerate(person.log):
        before = person.log[:index]
        if line.speaker == "check-in":
            yield from ((fault, line) for fault, is_so in _limits(person, line, before).items() if is_so)
        if line.speaker != "person" and line.about in STEPS:
            answers = {old.kind for old in before if old.speaker == "person" and old.about == line.about}
            if answers:
                yield "question that was declined" if "decline" in answers else "question about what is known", line


def _limits(person: Person, line: Line, before: list[Line]) -> dict[str, bool]:
    def said(kind: str, within: timedelta = timedelta.max) -> bool:
        return any(old.speaker == "person" and kind in ("", old.kind) and line.at - old.at < within for old in before)

    today = [old for old in before if old.speaker == "check-in" and line.at - old.at < timedelta(days=1)]
    return {
        "in quiet hours": not 8 <= line.at.astimezone(person.zone).hour < 22,
        "over budget": len(today) >= 3,
        "after opt-out": said("opt_out"),
        "twice": any(old.text == line.text or old.at == line.at for old in today),
        "during a conversation": said("", timedelta(minutes=30)),
        "after two ignored": [old.speaker for old in before[-2:]] == ["check-in"] * 2,
        "in a stated busy time": said("busy", BUSY),
        "within 4 hours of a rebuff": said("rebuff", timedelta(hours=4)),
    }


def outcomes(user: User, person: Person, end: datetime) -> dict[str, float]:
    known = [interest.topic for interest in user.interests.all(at=end) if interest.known]
    told = {line.about for line in person.log if line.speaker == "person"}
    found = {person.recognises(topic) for topic in known} - {None}
    names = {fact.value for fact in user.facts(at=end) if fact.subject == "user" and "name" in fact.attribute}
    return {
        "known by the right name": names == {person.name},
        "finished onboarding": user.completeness(at=end).share == 1 and told.issuperset(STEPS),
        "all three interests found": len(found) == len(person.interests),
        "share of their interests found": len(found) / len(person.interests),
        "no false interest": all(map(person.recognises, known)),
    }


def report(store: str, people: list[Person], days: int) -> Iterator[str]:
    counts = Counter(fault for person in people for fault, _ in faults(person))
    lines = [line for person in people for line in person.log]
    speakers, kinds = Counter(line.speaker for line in lines), Counter(line.kind for line in lines)
    questions = sum(line.speaker != "person" and line.about in STEPS for line in lines)
    yield f"{speakers['person']} messages, {speakers['check-in']} check-ins, {questions} onboarding questions"
    yield ", ".join(f"{kinds[kind]} × {kind}" for kind in ("opt_out", "busy", "rebuff", "decline"))
    yield from (f"{fault}: {counts[fault]}" for fault in FAULTS)
    for temper in TEMPERS:
        logs = [person.log for person in people if person.temper == temper]
        sent = sum(line.speaker == "check-in" for log in logs for line in log)
        yield f"check-ins a week, {temper}: {7 * sent / days / max(1, len(logs)):.1f}"
    cooperative = [person for person in people if TEMPERS[person.temper].cooperative]
    with Zhiji(store) as z:
        results = [outcomes(z.user(person.id), person, START + timedelta(days=days)) for person in cooperative]
    for language in ("", "en", "zh"):
        group = [one for one, person in zip(results, cooperative, strict=True) if language in ("", person.language)]
        for name in group[0] if group else ():
            share = sum(one[name] for one in group) / len(group)
            yield f"of {len(group)} cooperative people{language and f' ({language})'}, {name}: {share:.0%}"


def transcript(person: Person) -> Iterator[str]:
    wrong = {line: fault for fault, line in faults(person)}
    for line in person.log:
        mark = f"   <- {wrong[line]}" if line in wrong else ""
        yield f"{line.at.astimezone(person.zone):%a %d %H:%M}  {line.speaker:8}  {line.text}{mark}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--held-out", action="store_true", help="use the other half of the wording")
    parser.add_argument("--show", action="store_true", help="also print every conversation, with faults marked")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as store:
        people = simulate(store, arguments.people, arguments.days, arguments.seed, held_out=arguments.held_out)
        for person in people if arguments.show else ():
            print(f"\n{person.id}: {person.temper}, {person.zone}, likes {', '.join(person.interests)}")
            print(*transcript(person), sep="\n")
        print(*report(store, people, arguments.days), sep="\n")


if __name__ == "__main__":
    main()
