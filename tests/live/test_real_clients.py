"""Real SDKs and chat clients, given only Zhiji's URL and key, in front of a scripted model."""

import json
import os
import subprocess
from pathlib import Path
from uuid import uuid4

import httpx
import pytest

from live.programs import PATIENCE, installed, serving
from serving import known, transcript, user, wait_for
from serving import server as server

pytestmark = pytest.mark.live

USERS = Path(__file__).with_name("users")
FACT, ERRAND, THANKS, QUESTION = "I'm allergic to peanuts", "Look up the weather", "Thank you", "Any snack ideas?"
SDKS = [
    ("agents_sdk.py", "resent"),
    ("agents_sdk.py", "chained"),
    ("pydantic_agent.py", "openai"),
    ("pydantic_agent.py", "anthropic"),
    ("langchain_agent.py", "openai"),
    ("langchain_agent.py", "responses"),
    ("langchain_agent.py", "anthropic"),
    ("vercel.mjs", "openai"),
    ("vercel.mjs", "anthropic"),
]
each_upstream = pytest.mark.parametrize("speaks", [{"responses", "messages"}, set()], ids=["relayed", "translated"])
each_mode = pytest.mark.parametrize("mode", ["whole", "streamed"])


def output_of(command, variables, **options):
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=PATIENCE, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_memory(server, model, *said):
    """Only the person's messages and their replies are stored, and the new chat was briefed."""
    assert transcript(server.api) == [text for message in said for text in (message, "OK")]
    assert known(server.api) == ["peanuts"]
    (asking,) = [text for text in map(json.dumps, model.requests) if QUESTION in text and "<zhiji-brief>" in text]
    assert "peanuts" in asking.partition("<zhiji-brief>")[2].partition("</zhiji-brief>")[0]


@each_upstream
@each_mode
@pytest.mark.parametrize(("program", "variant"), SDKS)
def test_an_sdk_has_memory_through_a_tool_loop(server, model, program, variant, mode, speaks):
    def call_once(response, body):
        is_due = ERRAND in json.dumps(body) and not any(ERRAND in json.dumps(sent) for sent in model.requests[:-1])
        model.call = ("web_search", {"query": "weather"}) if is_due else None
        response.answer(body)

    model.speaks, model.handler = speaks, call_once
    arguments = [variant, mode, json.dumps([[FACT, ERRAND, THANKS], [QUESTION]])]
    variables = {"OPENAI_API_KEY": server.key, "ANTHROPIC_API_KEY": server.key, "OPENAI_BASE_URL": f"{server.url}/v1"}
    if program.endswith(".mjs"):
        command = ["node", "--input-type=module", "--eval", (USERS / program).read_text("utf-8"), *arguments]
        output = output_of(
            command, variables | {"ANTHROPIC_BASE_URL": f"{server.url}/v1"}, cwd=installed("NODE_FOLDER")
        )
    else:
        command = [installed("SDK_PYTHON"), USERS / program, *arguments]
        output = output_of(command, variables | {"ANTHROPIC_BASE_URL": server.url})

    assert output.split() == ["OK"] * 4
    assert any("Found" in json.dumps(sent) for sent in model.requests)
    assert any(sent.get("stream") for sent in model.requests) == (mode == "streamed")
    check_memory(server, model, FACT, ERRAND, THANKS, QUESTION)


@pytest.mark.parametrize("api", ["openai-completions", "openai-responses", "anthropic-messages"])
def test_openclaw(server, model, tmp_path, api):
    """It always streams."""
    base_url = server.url if api == "anthropic-messages" else f"{server.url}/v1"
    provider = {"baseUrl": base_url, "apiKey": server.key, "api": api, "models": [{"id": "zhiji", "name": "Zhiji"}]}
    config = {"models": {"providers": {"zhiji": provider}}, "agents": {"defaults": {"model": "zhiji/zhiji"}}}
    (tmp_path / ".openclaw").mkdir()
    (tmp_path / ".openclaw" / "openclaw.json").write_text(json.dumps(config), "utf-8")
    openclaw = installed("NODE_FOLDER") / "node_modules" / ".bin" / "openclaw"
    for session, text in [("first", FACT), ("first", THANKS), ("second", QUESTION)]:
        command = [openclaw, "agent", "--local", "--session-id", session, "--message", text]
        assert "OK" in output_of(command, {"HOME": str(tmp_path)}, cwd=tmp_path)
    check_memory(server, model, FACT, THANKS, QUESTION)


@each_mode
def test_open_webui(server, model, tmp_path, mode):
    """Through the calls that its page makes, with a title, tags and follow-ups for each chat."""
    variables = {
        "OPENAI_API_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_KEY": server.key,
        "DATA_DIR": str(tmp_path),
        "ENABLE_OLLAMA_API": "false",
        "OFFLINE_MODE": "true",
        "RAG_EMBEDDING_ENGINE": "openai",
    }
    tasks = dict.fromkeys(["title_generation", "tags_generation", "follow_up_generation"], True)
    with (
        serving([installed("OPEN_WEBUI"), "serve"], env=os.environ | variables, cwd=tmp_path) as url,
        httpx.Client(base_url=url, timeout=PATIENCE) as webui,
    ):
        account = {"name": "Mei", "email": "mei@example.org", "password": uuid4().hex}
        webui.headers["Authorization"] = f"Bearer {webui.post('/api/v1/auths/signup', json=account).json()['token']}"
        assert "zhiji" in webui.get("/api/models").text
        for number, text in enumerate([FACT, QUESTION], 1):
            body = {"model": "zhiji", "messages": [user(text)], "stream": mode == "streamed", "background_tasks": tasks}
            body |= {"parent_id": None, "id": str(uuid4()), "user_message": {"id": str(uuid4()), **user(text)}}
            webui.post("/api/chat/completions", json=body | {"session_id": "page"}).raise_for_status()
            wait_for(lambda number=number: len(model.requests) >= number * (1 + len(tasks)))
    check_memory(server, model, FACT, QUESTION)
