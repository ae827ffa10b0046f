import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from talking import START, Reply, believed, fact_about, file_bytes, later, stored, talk
from zhiji import Zhiji
from zhiji.errors import InvalidInputError
from zhiji.storage.shard import new_id


@pytest.fixture
def home(z):
    return z.user("mei", space="Home")


@pytest.fixture
def work(z):
    return z.user("mei", space="work")


def test_a_space_is_briefed_only_what_is_shared(home, work, mei):
    talk(home, "I take sertraline every day", "I'm secretly looking for a new job, my boss must not know")
    talk(home, "My name is Mei", "I'm allergic to peanuts which ruined my secret date", "请用中文回答我")
    work.spaces.set_persona("A brisk colleague")
    for space in (work, mei):
        brief = talk(space, "I feel awful about my health and my job. Draft a note to my boss", at=later(days=1))
        assert ("Mei" in brief.text, "peanuts" in brief.text, brief.language) == (True, True, "zh")
        assert not any(word in brief.text + repr(space.facts()) for word in ("sertraline", "secret", "new job"))
        assert ("brisk" in brief.text) == (space is work)
    assert [space.name for space in mei.spaces.all()] == ["default", "home", "work"]


def test_a_crisis_colours_only_its_own_space(home, work):
    talk(home, "I want to kill myself")
    assert "distress" in talk(home, "hello", at=later(hours=5)).text
    assert "distress" not in talk(work, "hello", at=later(hours=5)).text


def test_a_fact_is_shared_and_taken_back(home, work):
    fact = home.profile.set("diet", "vegan")
    assert home.profile.share(fact.id).shared and believed(work, "diet") == ["vegan"]
    work.profile.share(fact.id, False)
    assert (believed(home, "diet"), believed(work, "diet")) == (["vegan"], [])
    with pytest.raises(InvalidInputError, match="Every space"):
        home.profile.share(home.profile.set("allergy", "kiwi").id, False)


def test_hiding_a_shared_fact_covers_it_in_every_space(home, work):
    talk(home, "I'm allergic to shellfish")
    talk(work, "no shellfish at the team lunch please")
    home.profile.set_private(fact_about(home, "shellfish").id)
    assert "shellfish" not in repr(work.recall("team lunch"))


def test_forgetting_reaches_every_space_and_shows_a_model_none_of_the_others(home, work):
    talk(home, "I take sertraline because of my divorce")
    talk(work, "The quarterly report is late")
    items = work.forget("sertraline", preview=True).items
    assert {(item.space, item.hidden) for item in items} == {("home", True)}
    brief = talk(work, "Forget about sertraline", at=later(hours=1))
    assert "divorce" not in brief.text and "sertraline" in stored(work)
    talk(work, Reply("Shall I erase that?"), "yes", at=later(hours=1, minutes=1))
    assert "sertraline" not in stored(work) and "quarterly" in stored(work)


def test_chosen_items_of_another_space_are_forgotten(home, work):
    talk(home, "We had a great time in Porto")
    work.forget("Porto", only=[item.id for item in work.forget("Porto", preview=True).items])
    assert "Porto" not in stored(home)


def test_a_pause_and_an_erasure_hold_in_all(z, home, work, store):
    talk(home, "I live in Leeds")
    work.pause()
    assert not home.standing().learning and not z.user("mei", space="new").standing().learning
    work.erase()
    assert "Leeds" not in stored(home) and b"Leeds" not in file_bytes(store) and home.standing().paused


def test_an_export_is_restored_space_by_space(z, home, work):
    talk(home, "I live in Leeds", "I'm allergic to peanuts")
    work.turn("I'm vegan", speaker="Ann", at=START)
    copy = z.user("copy")
    assert copy.transfer.restore(work.export()).refused == []
    assert copy.spaces.all() == home.spaces.all()
    assert (believed(copy, "home"), believed(copy.in_space("home"), "home")) == ([], ["Leeds"])
    assert copy.transfer.restore(work.export()).added == 0


def test_deleting_a_space_leaves_the_others_and_their_reminders(z, mei, work):
    mei.plans.add("Bins", later(days=2), kind="reminder", at=START)
    work.plans.add("Timesheet", later(days=1), kind="reminder", at=START)
    talk(work, "I'm allergic to peanuts")
    assert z.due(at=later(days=1)) == ["mei"]
    mei.spaces.delete("work")
    assert (z.due(at=later(days=1)), z.due(at=later(days=2))) == ([], ["mei"])
    assert believed(mei, "allergy") == ["peanuts"] and "Timesheet" not in stored(mei)


STEPS = st.tuples(
    st.sampled_from(["diet", "allergy", "share", "unshare", "delete"]), st.sampled_from(["", "a", "b"]), st.booleans()
)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, max_size=8))
def test_two_workers_agree_on_what_each_space_knows(z, store, steps):
    person, known = new_id(), {}  # by id: its own space, and whether it is shared
    with Zhiji(store) as other:
        for step, space, by_other in steps:
            profile = (other if by_other else z).user(person, space=space).profile
            seen = [key for key, (own, shared) in known.items() if shared or own == space]
            if step in ("diet", "allergy"):
                known[profile.set(step, new_id()).id] = (space if step == "diet" else None, step == "allergy")
            elif step == "delete" and seen:
                profile.delete(seen[0])
                del known[seen[0]]
            elif seen and known[seen[0]][0] is not None:
                known[seen[0]] = known[seen[0]][0], profile.share(seen[0], step == "share").shared
            for worker, name in ((worker, name) for worker in (z, other) for name in ("", "a", "b")):
                wanted = {key for key, (own, shared) in known.items() if shared or own == name}
                assert {fact.id for fact in worker.user(person, space=name).facts()} == wanted
