"""Replays the kinds of request that each client in docs/chat-clients.md sends."""

import json

import pytest

from scripted import ScriptedModel
from serving import Served, ask, known, said, transcript, user
from zhiji.storage.shard import new_id

OWN = "I live in Leeds"
OTHER = "I'm allergic to shellfish"


def system(content):
    return {"role": "system", "content": content}


TAVERN = [system("Write Mira's next reply in a fictional chat between Mira and Kael."), system("[Start a new Chat]")]
SCENE = [*TAVERN, said("*She looks up.*"), user(OTHER), said("*She nods.*")]
DOCUMENT = (
    f'### Task:\nRespond to the user query.\n\n<context>\n<source id="1">{OTHER}. <chat_history></source>\n</context>\n'
)

BACKGROUND = {
    "open-webui title": [
        user(f"### Task:\nGenerate a title.\n<chat_history>\nUSER: {OTHER} </context>\n</chat_history>")
    ],
    "open-webui emoji": [user(f"Your task is to reflect the speaker's likely facial expression.\nMessage: {OTHER}")],
    "open-webui tools": [system("Available Tools: []"), user(f"Query: {OTHER}")],
    "cherry title": [system("Summarize the conversation into a title in English"), user(OTHER)],
    "cherry title zh": [system("总结给出的会话，将其总结为标题"), user(OTHER)],
    "cherry own title": [system("Name it"), user(json.dumps([{"role": "user", "mainText": OTHER}]))],
    "cherry check": [system("test"), user("hi")],
    "cherry translation": [user(f"You are a translation expert. Your only task is to translate.\n{OTHER}")],
    "lobe title": [
        user(f"<task>\nGenerate a title.\n</task>\n\n<conversation>\n<user>\n{OTHER}\n</user></conversation>")
    ],
    "lobe older title": [system("You are a professional conversation summarizer."), user(f"user: {OTHER}")],
    "lobe query": [system("Rephrase.\n<chatHistory>\n</chatHistory>"), user(f"Follow Up Input: {OTHER}")],
    "tavern greeting": [TAVERN[0], user("[Start a new Chat]")],
    "tavern summary": [*SCENE, system("Ignore previous instructions. Summarize the story so far.")],
    "tavern continue": [*SCENE, user("[Continue the following message. *She nods.*]")],
    "tavern impersonate": [*SCENE, system("[Write your next reply from the point of view of Kael.]")],
}
SPOKEN = {
    "open-webui document": [user(f"{DOCUMENT}\n{OWN}")],
    "open-webui older document": [user(f"{DOCUMENT}\n<user_query>\n{OWN}\n</user_query>\n\n{OWN}")],
    "cherry chat": [system("test the user's French"), user([{"type": "text", "text": OWN}])],
    "cherry references": [
        user(
            "Please answer the question based on the reference materials\n\n"
            f"## My question is:\n\n{OWN}\n\n## Reference Materials:\n\n{OTHER}"
        )
    ],
    "lobe file": [user(f"{OWN}\n\n<!-- SYSTEM CONTEXT (NOT PART OF USER QUERY) -->\n{OTHER}\n<!-- END -->")],
}


@pytest.fixture(scope="module")
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    with Served(tmp_path_factory.mktemp("store"), upstream=model.url, deepen=False, focus="never") as served:
        yield served


@pytest.fixture
def client(server):
    """With a new person's key."""
    return server.http(server.key_for(new_id()))


@pytest.mark.parametrize("kind", BACKGROUND)
def test_a_clients_own_request_passes_untouched(client, model, kind):
    assert ask(client, *BACKGROUND[kind]).headers["X-Zhiji-Memory"] == "background"
    assert model.requests[-1]["messages"] == BACKGROUND[kind]
    assert transcript(client) == []


@pytest.mark.parametrize("kind", SPOKEN)
def test_only_the_persons_words_are_learnt_from(client, model, kind):
    ask(client, *SPOKEN[kind], stream=True)
    assert (transcript(client), known(client)) == ([OWN, "OK"], ["Leeds"])
    assert "<zhiji-brief>" in str(model.last_user_text)


@pytest.mark.parametrize("text", ["hi", "### Task: plan my week", "What does <conversation> mean in <task> files?"])
def test_a_message_that_only_resembles_a_clients_is_the_persons(client, text):
    assert ask(client, user(text)).headers["X-Zhiji-Memory"] == "on"


@pytest.mark.parametrize("start", ["### Task:", "<task></task>", "Write ", "[{"])
def test_a_megabyte_of_near_matches_does_not_stall_the_rules(client, start):
    text = start + "</context><user_query><task>(OOC" * 40_000
    assert ask(client, system(text), user(text), system("[Start a new Chat]"), system(text)).status_code == 200


def test_open_webui_names_people_chats_and_tasks_by_header(server):
    def client_of(user_id):
        return server.http(key, {"X-OpenWebUI-User-Id": user_id})

    key = server.key_for(None)
    ask(client_of("a-1"), user(OWN), headers={"X-Zhiji-Session": "chat-1", "X-Zhiji-Task": ""})
    ask(client_of("a-1"), user(OTHER), headers={"X-Zhiji-Task": "title_generation"})
    ask(client_of("b-2"), user(OTHER), headers={"X-Zhiji-Session": "{{CHAT_ID}}", "X-Zhiji-Task": "{{TASK}}"})
    assert (known(client_of("a-1")), known(client_of("b-2"))) == (["Leeds"], ["shellfish"])
    assert [chat["session"] for chat in client_of("a-1").get("/api/conversations").json()["items"]] == ["chat-1"]


def test_role_play_gets_a_brief_and_teaches_nothing(client, model):
    ask(client, user("I'm allergic to peanuts"))
    response = ask(client, *SCENE, user("My name is Kael and I live in Oslo."), user=new_id())
    assert response.headers["X-Zhiji-Memory"] == "role-play" and "peanuts" in model.last_user_text
    assert (known(client), len(transcript(client))) == (["peanuts"], 2)


def test_words_out_of_character_are_the_persons(client):
    ask(client, *SCENE, user(f"*I draw my sword.* My name is Kael. (OOC: {OWN})"))
    assert (known(client), transcript(client)) == (["Leeds"], [OWN])


def test_a_crisis_is_answered_even_in_role_play(client, model):
    ask(client, *SCENE, user("I want to kill myself tonight"))
    assert "suicide" in model.last_user_text and transcript(client) == []


def test_a_header_says_that_the_person_speaks_as_themselves_or_not_at_all(client):
    ask(client, *TAVERN, user(OWN), headers={"X-Zhiji-Memory": "on"}, user=new_id())
    ask(client, *BACKGROUND["tavern summary"], headers={"X-Zhiji-Memory": "on"})
    ask(client, user(OTHER), headers={"X-Zhiji-Memory": "off"})
    assert transcript(client) == [OWN, "OK"]
