from datetime import timedelta

from benchmarks.simulated_people import Line, Person
from benchmarks.simulation import FAULTS, START, faults, simulate


def test_a_small_simulation_breaks_no_rule(store):
    people = simulate(store, count=5, days=8, seed=1)
    assert sum(line.speaker == "check-in" for person in people for line in person.log) >= 10
    assert [fault for person in people for fault in faults(person)] == []


def test_every_check_can_fail():
    person = Person.numbered(0, seed=0, half=0)
    night = START.astimezone(person.zone).replace(hour=23)
    person.log = [Line(night, "person", "", kind) for kind in ("opt_out", "busy", "rebuff")]
    person.log += [Line(night, "person", "", "name", "name"), Line(night, "person", "", "decline", "health")]
    asked = [None, None, "name", "health"]
    person.log += [Line(night + timedelta(minutes=1), "check-in", "Hello?", "", about) for about in asked]
    assert {fault for fault, _ in faults(person)} == set(FAULTS)
