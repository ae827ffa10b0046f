from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from talking import START, Reply, believed, later, talk
from zhiji.errors import InvalidInputError
from zhiji.reader.claims import Mention
from zhiji.storage.shard import new_id


def everyone(user):
    return sorted((person.name or "", person.relationship or "") for person in user.people.all())


def test_someone_is_known_from_a_bare_name_and_goes_with_that_message(mei):
    talk(mei, "had lunch with Marcus today and he was in a great mood")
    assert everyone(mei) == [("Marcus", "")]
    talk(mei, "forget what I just said", at=later(minutes=1))
    assert everyone(mei) == []


def test_a_first_name_a_full_name_and_a_relationship_are_one_person(mei):
    talk(mei, "My daughter is called Ivy", "My daughter Ivy Chen starts school soon", "my daughter loves drawing")
    assert [(person.name, person.other_names) for person in mei.people.all()] == [("Ivy", ("Ivy Chen",))]


def test_my_kid_with_two_children_adds_no_third_and_waits_for_confirmation(mei):
    mei.people.add("Ivy", "daughter", at=START)
    mei.people.add("Tom", "son", at=START)
    talk(mei, "My kid is allergic to eggs")
    assert everyone(mei) == [("Ivy", "daughter"), ("Tom", "son")]
    assert [fact.needs_confirmation for fact in mei.facts() if fact.attribute == "allergy"] == [True]
    assert believed(mei, "has_children") == ["yes"]


@pytest.mark.parametrize(("answer", "count"), [("是的", 1), ("不是", 2)])
def test_two_who_may_be_one_are_asked_about_once(mei, misread, answer, count):
    mei.profile.set("name", "小梅", at=START)
    misread(mei, "我女儿周子涵七岁", ("age", "7", Mention("daughter", "周子涵")))
    misread(mei, "涵涵喜欢画画", ("likes", "画画", Mention(name="涵涵")))
    question = "怕把人弄混了：涵涵就是周子涵吗？"
    assert question in talk(mei, "你好", at=later(days=1)).text
    talk(mei, Reply(question), answer, at=later(days=1, minutes=1))
    assert len(mei.people.all()) == count
    assert question not in talk(mei, "你好", at=later(days=2)).text


def test_adding_a_namesake_overwrites_nothing(mei):
    first = mei.people.add("Robin", "sister", phone="1")
    mei.people.add("Robin", "colleague", phone="2")
    mei.people.add("Robin", "colleague", phone="3")
    assert mei.people.add("Robin", "sister", email="r@example.com").id == first.id
    assert sorted(person.phone for person in mei.people.all()) == ["1", "2", "3"]


def test_merged_people_answer_to_both_names_and_can_be_split_again(mei):
    kate, kit = mei.people.add("Katherine", "daughter", phone="1"), mei.people.add("Bunny", "friend", phone="2")
    merged = mei.people.merge(kit.id, into=kate.id)
    assert (everyone(mei), merged.phone) == ([("Katherine", "daughter")], "2")
    talk(mei, "Bunny is allergic to eggs")
    assert believed(mei, "allergy", "Katherine") == ["eggs"]
    (phone,) = [fact for fact in mei.facts() if fact.attribute == "phone"]
    assert mei.people.split(kate.id, [phone.id], name="Bunny", relationship="friend").phone == "2"
    assert (mei.people.get(kate.id).phone, mei.people.get(kate.id).other_names) == ("1", ())


STEPS = st.tuples(
    st.sampled_from(["add", "edit", "fact", "reject", "merge"]),
    st.sampled_from(["sister", "friend", "wife", "son"]),
    st.integers(0, 2),
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, max_size=7))
def test_people_and_facts_never_disagree_on_a_relationship(z, steps):
    user = z.user(new_id())
    for step, relationship, number in steps:
        people = user.people.all()
        facts = [fact for fact in user.facts() if fact.attribute == "relationship"]
        if step == "add" or not people:
            user.people.add("ABC"[number], relationship)
        elif step == "edit":
            user.people.edit(people[0].id, relationship=relationship if number else "")
        elif step == "merge" and people[1:]:
            user.people.merge(people[0].id, people[1].id)
        elif facts:
            user.profile.edit(facts[0].id, relationship) if step == "fact" else user.profile.reject(facts[0].id)
        told = sorted((fact.person_id, fact.value) for fact in user.facts() if fact.attribute == "relationship")
        assert told == sorted((one.id, one.relationship) for one in user.people.all() if one.relationship)


def test_a_birthday_keeps_its_year(mei):
    ivy = mei.people.add("Ivy", "daughter", birthday="2019-06-03", at=START)
    talk(mei, "Ivy's birthday is June 3rd", at=later(days=1))
    assert mei.people.get(ivy.id).birthday == "2019-06-03"


def test_the_current_height_is_the_latest_by_date_and_a_wrong_one_can_be_mended(mei):
    ivy = mei.people.add("Ivy", height="110 cm", at=START)
    mei.people.edit(ivy.id, height="1120 cm", at=later(days=60))
    ivy = mei.people.edit(ivy.id, height="98 cm", at=later(days=-300))
    assert ([one.value for one in ivy.growth], ivy.height) == (["98 cm", "110 cm", "1120 cm"], "1120 cm")
    ivy = mei.people.correct(ivy.growth[2].id, "112 cm")
    assert (ivy.height, ivy.growth[2].at) == ("112 cm", later(days=60))
    assert mei.people.correct(ivy.growth[2].id, None).height == "110 cm"


@pytest.mark.parametrize(("height", "days"), [("tall", 0), ("-5", 0), ("0 cm", 0), ("110 cm", 3)])
def test_an_impossible_measurement_is_refused(mei, height, days):
    with pytest.raises(InvalidInputError, match="height"):
        mei.people.add("Ivy", height=height, at=datetime.now(UTC) + timedelta(days=days))
    assert mei.people.all() == []


def test_someone_who_talks_of_a_sick_child_is_not_asked_whether_they_have_one(mei, misread):
    for day in range(5):
        misread(mei, "唉 娃又发烧了 愁死我了", at=later(days=day))
    assert mei.completeness().steps["has_children"] == "waiting"
