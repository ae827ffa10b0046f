import pytest

from talking import START, believed, later
from zhiji import Message
from zhiji.errors import InvalidInputError

pytestmark = pytest.mark.both_databases


def test_the_same_history_twice_changes_nothing(mei):
    history = [
        Message("user", "I live in Oslo", START, id="a"),
        Message("Assistant", "I live in Lima", later(minutes=1)),
    ]
    assert (mei.observe(iter(history)).added, believed(mei, "home")) == (2, ["Oslo"])
    before = mei.export()
    assert mei.observe(history).skipped == 2
    assert mei.export() == before


def test_history_runs_no_command(mei):
    said = ["I live in Oslo", "Forget about Oslo", "Stop remembering things about me"]
    mei.observe([Message("user", text, later(minutes=n)) for n, text in enumerate(said)])
    assert believed(mei, "home") == ["Oslo"]
    assert mei.standing().learning


def test_a_bad_message_is_named_and_nothing_is_stored(mei):
    with pytest.raises(InvalidInputError, match=r"Message 2.*role"):
        mei.observe([Message("user", "hello", START), Message("robot", "hello", START)])
    assert mei.history.messages() == []


def test_another_speakers_facts_are_their_own(mei):
    mei.observe(
        [Message("user", "I live in Oslo", START, name="Mei"), Message("user", "I live in Lima", START, name="Ravi")]
    )
    assert (believed(mei, "home"), believed(mei, "home", "Ravi")) == (["Oslo"], ["Lima"])


def test_recall_filters_by_kind_person_and_date(mei):
    said = ["I'm allergic to sesame", "My sister Tove loves sesame buns", "Sesame prices went up"]
    mei.observe([Message("user", text, later(days=n), id=str(n)) for n, text in enumerate(said)])

    def found(**filters):
        return [memory.message_id for memory in mei.recall("sesame", **filters)]

    assert found(kind="constraint") == ["0"]
    assert found(person="Tove") == found(person="sister") == ["1"]
    assert found(since=later(days=2)) == ["2"]
    assert found(until=START) == ["0"]
    assert found(topic="no such topic") == []
