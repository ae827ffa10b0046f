from datetime import date

import pytest

from talking import START, believed, later, stored, talk
from zhiji.errors import InvalidInputError, NotFoundError

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize(
    ("steps", "name"),
    [
        (["我女儿对鸡蛋过敏", "我女儿叫果果", "果果的生日是5月20日"], "果果"),
        (["My daughter is allergic to eggs", "My daughter's name is Wren", "Wren's birthday is May 20th"], "Wren"),
    ],
)
def test_a_relative_and_her_name_are_one_person(mei, steps, name):
    talk(mei, *steps)
    (person,) = mei.people.all()
    assert (person.name, person.relationship, person.gender, person.importance) == (name, "daughter", "female", 5)
    assert (person.birthday, len(person.health_notes)) == ("05-20", 1)
    assert believed(mei, "allergy") == believed(mei, "birthday") == []
    assert [(day.on, day.person.name) for day in mei.people.birthdays(at=START)] == [(date(2026, 5, 20), name)]


def test_two_friends_stay_two(mei):
    mei.people.add("Ravi", "friend")
    mei.people.add("Tove", "朋友")
    assert [(person.name, person.relationship) for person in mei.people.all()] == [
        ("Ravi", "friend"),
        ("Tove", "friend"),
    ]


def test_details_can_be_edited_and_growth_adds_up(mei):
    wren = mei.people.add("Wren", "daughter", height="98 cm", phone="555 0100", at=START)
    wren = mei.people.edit(wren.id, height="104 cm", phone="", interaction="Read together", at=later(days=200))
    assert [measurement.value for measurement in wren.growth] == ["98 cm", "104 cm"]
    assert (wren.phone, wren.last_contact, wren.interactions) == (None, later(days=200), ("Read together",))
    with pytest.raises(InvalidInputError, match="1 to 5"):
        mei.people.edit(wren.id, importance=9)


def test_a_lunar_birthday_falls_on_this_years_day(mei):
    mei.people.add(relationship="妈妈", birthday="农历八月十五")
    assert [day.on for day in mei.people.birthdays(365, at=START)] == [date(2026, 9, 25)]


def test_deleting_a_person_takes_their_facts(mei):
    ravi = mei.people.add("Ravi", "friend", note="Plays the sitar")
    mei.people.delete(ravi.id)
    assert "Ravi" not in stored(mei) and "sitar" not in stored(mei)
    with pytest.raises(NotFoundError):
        mei.people.get(ravi.id)
