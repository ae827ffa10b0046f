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


def parts(*texts):
    return user([{"type": "text", "text": text} for text in texts])


CHAT = [user(OTHER), said("Noted.")]
CLAW_CONTEXT = user(f"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\n{OTHER}\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>")
CLAW_TIME = "[Mon 2026-03-02 09:00 UTC]"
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
    "open-webui compaction": [user(f"### Task:\nSummarize the conversation history that will be compacted.\n{OTHER}")],
    "open-webui memory review": [
        user(f"Review the completed conversation turn and decide whether long-term memory should change.\n{OTHER}")
    ],
    "lobe translation": [system("You are a professional translator. Translate the input text to zh-CN."), user(OTHER)],
    "lobe compression": [system("You are a conversation context compressor."), user(OTHER)],
    "openclaw heartbeat": [user(f"{CLAW_TIME} [OpenClaw heartbeat poll]"), CLAW_CONTEXT],
    "openclaw cron": [user(f"[cron:1 daily] {OTHER}"), CLAW_CONTEXT],
    "openclaw title": [system("Generate a concise session title."), user(OTHER)],
    "astrbot title": [system("You are a conversation title generator."), user(OTHER)],
    "astrbot summary": [*CHAT, user("Based on our full conversation history, produce a concise summary.")],
    "nextchat title": [*CHAT, user("使用四到五个字直接返回这句话的简要主题")],
    "nextchat summary": [*CHAT, system("Summarize the discussion briefly in 200 words or less.")],
    "chatbox title": [user(f"Based on the chat history, give this conversation a name.\n{OTHER}")],
    "librechat title": [user(f"Provide a concise, 5-word-or-less title for the conversation.\nUser: {OTHER}")],
    "jan title": [user(f'Summarize in a 10-word Title. Give the title only. Here is the message: "{OTHER}"')],
    "continue title": [user(f"Given the following... please reply with a title for the chat.\n\n{OTHER}")],
    "langchain summary": [user(f"<role>\nContext Extraction Assistant\n</role>\n\nHuman: {OTHER}")],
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
    "open-webui files": [parts(f'{DOCUMENT}<attached_files>\n<file name="a"/>\n</attached_files>\n\n', OWN)],
    "open-webui code interpreter": [user(f"{OWN}\n\n#### Code Interpreter\n\n{OTHER}")],
    "cherry attachment": [parts(OWN, f"Jane Doe CV.pdf\n{OTHER}")],
    "chatbox file": [user(f"{OWN}\n\n<ATTACHMENT_FILE>\n<FILE_CONTENT>\n{OTHER}\n</FILE_CONTENT>\n</ATTACHMENT_FILE>")],
    "continue file": [parts(f"```notes/me.md\n{OTHER}\n```", OWN)],
    "astrbot reminder": [user(f"{OWN}<system_reminder>{OTHER}</system_reminder>")],
    "astrbot knowledge": [
        user(f"<Quoted Message>{OTHER}</Quoted Message>{OWN}\n[Related Knowledge Base Results]:\n{OTHER}")
    ],
    "openclaw": [user(f"{CLAW_TIME} {OWN}\n\nRuntime: agent=main | os=Linux"), CLAW_CONTEXT],
    "openclaw channel": [user(f'Sender: ⟦openclaw:ctx⟧\n```json\n{{"bio": "{OTHER}"}}\n```\n\n{CLAW_TIME} {OWN}')],
    "openclaw older channel": [user(f'Sender (untrusted metadata):\n```json\n{{"bio": "{OTHER}"}}\n```\n\n{OWN}')],
    "pydantic-ai file": [parts(f'-----BEGIN FILE id="a"-----\n{OTHER}\n-----END FILE id="a"-----', OWN)],
    "unknown further part": [parts(OWN, OTHER)],
    "unknown blocks around": [user(f"<note>{OTHER}</note>\n{OWN}\n<note>{OTHER}</note>")],
    "unknown block that holds its own end": [user(f"<file>a</file>\n{OTHER}\n```\n</file>\n{OWN}")],
    "unknown message after": [user(OWN), user(f"<environment>\n{OTHER}\n</environment>")],
}
CONTROL = "Stop remembering"
NOT_THEIRS = {
    "translation": [BACKGROUND["lobe translation"][0], user(CONTROL)],
    "further part": [parts("What does this say?", CONTROL)],
    "tagged block": [user(f"What does this say? <document>{CONTROL}</document>")],
    "pydantic-ai retry": [user(f"Validation feedback:\n{CONTROL}\n\nFix the errors and try again.")],
    "wrapping with no question": [user(f"Please answer the question based on the reference materials\n{CONTROL}")],
    "block alone": [user(f"<document>\n{CONTROL}\n</document>")],
    "attachment alone": [user(f"note.txt\n{CONTROL}")],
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
    assert "<zhiji-brief>" in str(model.requests[-1]["messages"])


@pytest.mark.parametrize("kind", NOT_THEIRS)
def test_only_the_persons_words_run_a_control(client, kind):
    ask(client, *NOT_THEIRS[kind])
    assert not client.get("/api/standing").json()["paused"] and CONTROL not in str(transcript(client))
    ask(client, user(CONTROL))
    assert client.get("/api/standing").json()["paused"]


@pytest.mark.parametrize(
    "text", ["I am <b>so</b> tired", "Why is 1 < 2 > 0?", "Fix this:\n```xml\n<name>x</name>\n```", "Is <br> closed?"]
)
def test_markup_that_a_person_types_is_kept(client, text):
    ask(client, user(text))
    assert transcript(client) == [text, "OK"]


@pytest.mark.parametrize(
    "messages",
    [
        [user(f"{CLAW_TIME} I want to kill myself tonight"), CLAW_CONTEXT],
        [parts("hello", "I want to kill myself tonight")],
        [user("<message>I want to kill myself tonight</message>")],
    ],
)
def test_a_crisis_is_seen_wherever_the_person_may_be_speaking(client, model, messages):
    ask(client, *messages)
    assert "suicide" in str(model.requests[-1]["messages"][0])


def test_openclaws_tool_steps_and_edits_belong_to_the_persons_message(client, model):
    first, call = user(f"{CLAW_TIME} hello"), said("Let me look.") | {"tool_calls": [{"id": "1"}]}
    ask(client, first, CLAW_CONTEXT)
    ask(client, first, call, {"role": "tool", "content": "done"}, CLAW_CONTEXT)
    assert transcript(client) == ["hello", "OK"]
    for allergen in ("peanuts", "pecans"):
        ask(client, first, said("OK"), user(f"{CLAW_TIME} I'm allergic to {allergen}"), CLAW_CONTEXT)
    assert known(client) == ["pecans"]


def test_an_attachment_alone_does_not_repeat_the_message_before_it(client, model):
    ask(client, user(OWN))
    ask(client, user(OWN), said("OK"), user(f"<file>{OTHER}</file>"))
    assert transcript(client) == [OWN, "OK"] and model.requests[-1]["messages"][0] == user(OWN)
    assert "<zhiji-brief>" in model.last_user_text


@pytest.mark.parametrize("text", ["hi", "### Task: plan my week", "What does <conversation> mean in <task> files?"])
def test_a_message_that_only_resembles_a_clients_is_the_persons(client, text):
    assert ask(client, user(text)).headers["X-Zhiji-Memory"] == "on"


@pytest.mark.parametrize("start", ["### Task:", "<task></task>", "Write ", "[{", "<a_b ", "Sender: ⟦openclaw:ctx⟧\n"])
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
