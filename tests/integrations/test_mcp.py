import asyncio
import json
import os
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from exports import texts
from serving import server  # noqa: F401
from zhiji.cli import main
from zhiji.integrations.mcp import mcp_server


def talk(target, *calls, **options):
    """Each call's data, or its error's text."""

    async def run():
        async with Client(target, **options) as client:
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return [result.content[0].text if result.is_error else result.structured_content for result in asyncio.run(run())]


def test_tools_are_described_and_only_forget_is_destructive(mei):
    async def listed():
        async with Client(mcp_server(mei)) as client:
            return client.instructions, (await client.list_tools()).tools

    instructions, tools = asyncio.run(listed())
    assert 0 < len(instructions) < 2000  # OpenClaw cuts them there.
    assert all(tool.description and "user" not in tool.input_schema.get("properties", {}) for tool in tools)
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["forget"]
    assert {"recall", "profile", "people"} < {tool.name for tool in tools if tool.annotations.read_only_hint}


def test_a_conversation(mei):
    _, second, recalled, people, preview, _, after = talk(
        mcp_server(mei),
        ("turn", {"message": "我对花生过敏。我女儿叫小雨。"}),
        ("turn", {"message": "周末吃什么？", "previous_reply": "I live in Rome."}),
        ("recall", {"query": "过敏"}),
        ("people", {}),
        ("preview_forget", {"about": "花生"}),
        ("forget", {"about": "花生"}),
        ("recall", {"query": "花生过敏"}),
    )
    assert "花生" in second["brief"] and "花生" in recalled["messages"][0]["text"]
    assert [(one["name"], one["relationship"]) for one in people["people"]] == [("小雨", "daughter")]
    assert "花生" in preview["examples"] and "花生" not in json.dumps(after, ensure_ascii=False)
    assert not any("Rome" in fact.value for fact in mei.facts())


def test_only_their_words_are_their_statement(mei):
    *_, profile = talk(
        mcp_server(mei),
        ("remember", {"note": "I live in Rome."}),
        ("remember", {"note": "They are a doctor.", "their_words": "I work as a nurse."}),
        ("profile", {}),
    )
    assert {(f.value, f.source, f.needs_confirmation) for f in mei.facts()} == {
        ("Rome", "inferred", True),
        ("nurse", "stated", False),
    }
    assert [fact["value"] for fact in profile["facts"]] == ["nurse"]


def test_private_facts_reach_no_tool(mei):
    for text in ("I take lithium.", "My sister Ana has epilepsy."):
        for fact in mei.turn(text).learnt:
            mei.profile.set_private(fact.id)
    calls = [
        ("profile", {}),
        ("people", {}),
        ("recall", {"query": "medicine"}),
        ("preview_forget", {"about": "lithium"}),
    ]
    answers = talk(mcp_server(mei), *calls)
    assert answers[-1]["facts"] > 0
    assert not any(word in json.dumps(answers) for word in ("lithium", "epilepsy"))


def test_topics_and_check_ins(mei):
    topic, due, asked = talk(mcp_server(mei), ("suggest_topic", {}), ("check_in", {}), ("check_in", {"asked": True}))
    assert texts(mei) == [asked["check_in"]["text"]]
    assert topic["suggestion"]["opener"] and due == {"check_in": None}


def test_a_refusal_reaches_the_model_with_its_cause(mei):
    mei.pause()
    assert "paused learning" in talk(mcp_server(mei), ("remember", {"note": "Likes tea."}))[0]


def test_on_standard_input_and_output(mei, store):
    arguments = ["-m", "zhiji", "mcp", "--user", "mei", "--store", store]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    assert "花生" in talk(command, ("turn", {"message": "我对花生过敏"}))[0]["brief"]
    assert texts(mei) == ["我对花生过敏"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_each_key_reaches_only_its_person(server, mode):  # noqa: F811
    def reach(user_id):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.key_for(user_id)}"}, timeout=120)
        return streamable_http_client(f"{server.url}/mcp", http_client=http)

    _, own = talk(reach("mei"), ("turn", {"message": "我对花生过敏"}), ("profile", {}), mode=mode)
    (other,) = talk(reach("li"), ("profile", {}), mode=mode)
    assert (own["facts"][0]["value"], other["facts"]) == ("花生", [])
    assert server.http("wrong").post("/mcp", json={}).status_code == 401
    assert server.http(server.key_for("li"), {"X-Zhiji-User": "mei"}).post("/mcp", json={}).status_code == 403
    assert server.api.get("/mcp").status_code == 405


def test_without_the_extra_the_command_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(SystemExit):
        main(["mcp"])
    assert ".[mcp]" in capsys.readouterr().err


def test_plans_are_added_changed_and_listed(mei):
    (added,) = talk(mcp_server(mei), ("add_plan", {"text": "Bins", "when": "every Tuesday 7pm", "kind": "reminder"}))
    _, listed = talk(
        mcp_server(mei), ("change_plan", {"id": added["plan"]["id"], "state": "called_off"}), ("plans", {})
    )
    assert [(plan["state"], plan["repeats"]) for plan in listed["plans"]] == [("called_off", "FREQ=WEEKLY;BYDAY=TU")]
