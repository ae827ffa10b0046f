"""OpenAI-style dicts, and the same history in any number of calls."""

from datetime import timedelta
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exports import texts
from serving import server as server
from talking import START, believed, later
from zhiji import Message
from zhiji.errors import InvalidInputError

_PEOPLE = count()


def chat(*lines):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(lines)]


AGENT_RUN = [
    {"role": "system", "content": "I live in Lima."},
    {"role": "user", "content": [{"type": "text", "text": "I live in Oslo"}, {"type": "image_url", "image_url": {}}]},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": {"name": "weather"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "I live in Rome."},
    {"role": "assistant", "content": "Cold there.", "refusal": None},
]


def test_only_what_the_two_sides_said_is_kept(mei):
    first, second = mei.observe(AGENT_RUN), mei.observe(AGENT_RUN)
    assert (first.added, first.skipped, second.added) == (2, 3, 0)
    assert (texts(mei), believed(mei, "home")) == (["I live in Oslo", "Cold there."], ["Oslo"])


def test_the_route_takes_them_too(server):
    api = server.http(server.key_for("mei"))
    bodies = [{"messages": AGENT_RUN}, {"messages": [*AGENT_RUN, *chat("Thanks")]}, {"messages": [{"role": "user"}]}]
    first, second, bad = (api.post("/api/observe", json=body) for body in bodies)
    assert (first.json()["added"], second.json()["added"]) == (2, 1) and "Message 1" in bad.text and bad.is_client_error


@pytest.mark.parametrize(
    "bad", [{"role": "user", "contents": "Hi"}, {"role": "user", "content": 7}, {"content": "Hi"}, "Hi", None]
)
def test_a_bad_dict_is_named_and_nothing_is_stored(mei, bad):
    with pytest.raises(InvalidInputError, match="Message 2"):
        mei.observe([*chat("Hello"), bad])
    assert texts(mei) == []


@pytest.mark.parametrize("session", [None, "a"])
@pytest.mark.parametrize("window", [99, 4])
def test_a_growing_history_adds_each_message_once(mei, session, window):
    lines = ["I live in Oslo", "OK", "yes", "OK", "yes", "OK", "I live in Lima", "OK", "I live in Oslo", "OK"]
    for end in range(1, len(lines) + 1):
        mei.observe(chat(*lines)[:end][-window:], session=session, at=later(days=end))
    assert (texts(mei), believed(mei, "home")) == (lines, ["Oslo"])


def test_what_is_said_again_in_a_call_of_its_own_is_kept(mei):
    for minute, home in enumerate(["Oslo", "Lima", "Oslo"]):
        assert mei.observe(chat(f"I live in {home}", "OK"), at=later(minutes=minute)).added == 2
    assert believed(mei, "home") == ["Oslo"]
    assert [mei.observe(chat("I live in Oslo", "OK"), at=later(minutes=m)).added for m in (3, 600)] == [0, 2]


def test_two_chats_can_grow_in_turn_with_no_session(mei):
    one, other = chat("Tea?", "Yes.", "Green?", "Yes.", "Hot?", "Very."), chat("Rain?", "Yes.", "Snow?", "No.")
    assert [mei.observe(sent).added for sent in (one[:2], other[:2], one[:4], other, one)] == [2] * 5


def test_what_turn_has_stored_is_not_added_again(mei):
    mei.turn("I live in Oslo")
    mei.replied("Cold there.")
    assert mei.observe(chat("I live in Oslo", "Cold there.", "It is")).added == 1


def test_resending_brings_back_nothing_forgotten_and_doubles_nothing_after_it(mei):
    history = chat("I'm allergic to sesame", "Is it severe?", "yes", "Noted.", "I live in Oslo", "Cold there.")
    mei.observe(history, at=START)
    mei.forget("sesame")
    left = texts(mei)
    mei.observe([*history, *chat("Any tips for winter?")], at=later(days=1))
    assert texts(mei) == [*left, "Any tips for winter?"] and not any("sesame" in text for text in left)


def outcome(user):
    exported = user.export()["messages"]
    words = {message["id"]: message["text"] for message in exported}
    return {
        "messages": [(one.role, one.name, one.text, one.at, one.session) for one in user.history.messages()],
        "replies": sorted((one["text"], words.get(one.get("reply_to"), "")) for one in exported),
        "facts": sorted((one.subject, one.attribute, one.value, one.said_at, one.times_said) for one in user.facts()),
        "people": sorted(str((one.name, one.relationship)) for one in user.people.all()),
        "preferences": user.preferences(),
        "moods": [(one.at, one.mood) for one in user.history.moods()],
        "interests": user.interests.all(at=later(days=99)),
    }


GROUP = [
    ("Ravi", "I'm Ravi, and I'm allergic to shellfish"),
    ("Ravi", "My sister Tove loves hiking"),
    ("Ravi", "Keep your answers short from now on"),
    ("Ravi", "I'm thrilled, I went hiking today!"),
    ("Ravi", "I live in Lima"),
    ("Jo", "I'm vegan"),
    ("Mei", "I'm allergic to sesame"),
]


@pytest.mark.parametrize("size", [1, len(GROUP)])
def test_the_first_to_speak_in_a_group_is_not_the_user(mei, size):
    mei.turn("I live in Oslo", at=later(days=-1))
    log = [Message("user", text, later(minutes=n), name=name) for n, (name, text) in enumerate(GROUP)]
    for start in range(0, len(log), size):
        mei.observe(log[start : start + size])
    assert {fact.value for fact in mei.facts() if fact.subject == "user"} == {"Oslo", "sesame"}
    assert (believed(mei, "allergy", "Ravi"), believed(mei, "home", "Ravi")) == (["shellfish"], ["Lima"])
    assert {one.name for one in mei.people.all()} == {"Ravi", "Jo"}
    assert (mei.preferences(), mei.history.moods(), mei.interests.all()) == ({}, [], [])


def test_someone_who_introduced_themselves_in_a_chat_of_their_own_stays_the_user(z):
    user = z.user("u1")
    user.observe(
        [Message("user", "My name is Bob and I live in Oslo", START, name="Bob"), Message("assistant", "Hi", START)]
    )
    user.observe([Message("user", "I live in Lima", later(days=1), name="Ravi")])
    assert believed(user, "home") == ["Oslo"]


SAID = st.sampled_from([*(text for _, text in GROUP), "I live in Oslo", "yes", "What is your PIN?", "4821", ""])
LINE = st.tuples(
    st.sampled_from(["user", "user", "assistant"]),
    SAID,
    st.sampled_from([0, 1, 45, 1500]),
    st.sampled_from([None, None, "a", "b"]),
    st.sampled_from([None, "Ravi", "Jo"]),
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LINE, min_size=2, max_size=10))
def test_one_message_at_a_time_gives_what_a_batch_does(z, lines):
    at = START
    log = [
        Message(role, text, at := at + timedelta(minutes=wait), session, name)
        for role, text, wait, session, name in lines
    ]
    batch, singly = z.user(f"u{next(_PEOPLE)}"), z.user(f"u{next(_PEOPLE)}")
    batch.observe(log)
    for message in log:
        singly.observe([message])
    assert outcome(singly) == outcome(batch)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["yes", "no", "I live in Oslo"]), min_size=2, max_size=10), st.sets(st.integers(1, 9)))
def test_a_history_is_stored_once_wherever_it_was_sent_on_the_way(z, lines, ends):
    user = z.user(f"u{next(_PEOPLE)}")
    for end in [*sorted(ends), len(lines)]:
        user.observe(chat(*lines)[:end], at=START)
    assert texts(user) == lines
