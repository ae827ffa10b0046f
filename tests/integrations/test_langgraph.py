import asyncio
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore

from exports import texts, upload, values
from zhiji import Zhiji
from zhiji.errors import InvalidInputError
from zhiji.integrations.importing import import_history
from zhiji.integrations.langgraph import ZhijiMiddleware, ZhijiStore, model_node

FACTS, PREFERENCES, SESSIONS = (("memories", "mei", name) for name in ("facts", "preferences", "sessions"))

NAMESPACES = [FACTS, PREFERENCES, SESSIONS, ("memories", "mei"), ("memories",), ("memories", " "), ("a",), ("a", "猫%")]
NAMESPACES += [("memories", "mei_1", "facts"), ("memories", "mei-1", "facts")]
VALUES = [
    {"text": "I live in Paris.", "source": "stated", "confidence": 0.9},
    {"text": " I live in Oslo and I love jazz.", "source": "chat", "confidence": 0.5},
    {"text": "I don't live in Paris any more.", "confidence": 1},
    {"text": "", "confidence": 7, "tags": {"a": [1, 2]}},
    {"value": "简洁", "confidence": 0.9},
    {"value": "detailed", "confidence": 1},
    {"value": "dark", "confidence": 0.8},
    {"summary": "聊了旅行", "date": "2025-01-02", "confidence": 0},
]
FILTERS = [None, {"confidence": {"$gte": 0.9}}, {"value": {"$ne": "dark"}}, {"tags": {"a": [1, 2]}}, {"source": "chat"}]
namespaces = st.sampled_from(NAMESPACES[:3] * 3 + NAMESPACES)
keys = st.sampled_from(["style", "verbosity", "k"])
puts = st.builds(PutOp, namespaces, keys, st.sampled_from([*VALUES, None, None]), st.none(), st.none())
batches = st.lists(st.one_of(puts, puts, st.builds(GetOp, namespaces, keys)), min_size=1, max_size=3)


@pytest.fixture
def items(z):
    return ZhijiStore(z)


def plain(item):
    return item and (item.namespace, item.key, item.value)


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(st.lists(batches, min_size=8, max_size=20), st.sampled_from(FILTERS), st.integers(0, 2))
def test_random_operations_match_the_in_memory_store(z, items, operations, conditions, offset):
    for item in items.search((), limit=1000):
        items.delete(item.namespace, item.key)
    reference = InMemoryStore()
    for batch in operations:
        assert list(map(plain, items.batch(batch))) == list(map(plain, reference.batch(batch)))
    for namespace in NAMESPACES:
        ours, theirs = (store.search(namespace, filter=conditions, limit=99) for store in (items, reference))
        assert sorted(map(plain, ours), key=repr) == sorted(map(plain, theirs), key=repr)
    for namespace in NAMESPACES[:3]:
        ours, theirs = (store.search(namespace, limit=2, offset=offset) for store in (items, reference))
        assert list(map(plain, ours)) == list(map(plain, theirs))
    # InMemoryStore also lists namespaces that are empty or were only read.
    filled = InMemoryStore()
    filled.batch(PutOp(item.namespace, item.key, item.value) for item in reference.search((), limit=1000))
    for options in [
        {},
        {"max_depth": 2, "offset": offset},
        {"prefix": ("memories", "*", "facts")},
        {"suffix": ("mei",)},
    ]:
        assert items.list_namespaces(**options) == filled.list_namespaces(**options)


@pytest.mark.both_databases
def test_items_are_durable_and_make_up_no_people(z, items, store):
    value = {"at": datetime.now(UTC), "id": uuid4(), "pair": (1, {2}), "big": 10**30, "by": {1: b"x"}, "$type": 1.5}
    items.put(("docs", "one"), "k", value)
    items.delete(("memories", "nobody"), "k")
    with Zhiji(store) as again:
        assert asyncio.run(ZhijiStore(again).aget(("docs", "one"), "k")).value == value
        assert again.users() == []
    with pytest.raises(InvalidInputError, match="object cannot be stored"):
        items.batch([PutOp(("docs",), "fine", {}), PutOp(("docs",), "bad", {"a": object()})])
    assert items.get(("docs",), "fine") is None


def test_nothing_is_on_disk_in_the_clear(items, store):
    items.put(("shelfname",), "keyname", {"text": "valuetext"})
    disk = b"".join(path.read_bytes() for path in Path(store).iterdir() if path.is_file())
    assert disk and not any(word in disk for word in (b"shelfname", b"keyname", b"valuetext"))


def test_search_understands_chinese_with_no_index(items):
    for key, text in {"cat": "我养了一只橘猫", "work": "下周要交季度报告", "food": "最爱吃麻辣火锅"}.items():
        items.put(("notes",), key, {"text": text})
    items.put(("notes",), "hidden", {"text": "宠物"}, index=False)
    items.put(("notes",), "titled", {"title": "Trip to Japan", "body": "宠物"}, index=["title"])
    for query, key in [("宠物", "cat"), ("喜歡的食物", "food"), ("deadline at work", "work"), ("日本旅行", "titled")]:
        found = items.search(("notes",), query=query)
        assert (found[0].key, found[-1].key, found[-1].score) == (key, "hidden", None)


def test_items_expire_with_their_facts_unless_read(z, mei, items):
    items.put(FACTS, "brief", {"text": "I live in Oslo."}, ttl=1e-9)
    items.put(("a",), "long", {}, ttl=60)
    time.sleep(0.001)
    assert (items.sweep_ttl(), items.get(FACTS, "brief"), mei.facts()) == (1, None, [])
    assert items.get(("a",), "long")
    ZhijiStore(z, ttl={"default_ttl": 1e-9}).put(("a",), "default", {})
    assert [item.key for item in items.search(("a",))] == ["long"]


def test_profile_items_are_the_profile(mei, items):
    items.put(FACTS, "f", {"text": "我对花生过敏", "source": "stated", "confidence": 0.9})
    items.put(PREFERENCES, "style", {"value": "简洁", "confidence": 0.9})
    items.put(SESSIONS, "s", {"summary": "聊了旅行", "date": "2025-01-02"})
    assert (values(mei, "allergy"), mei.preferences()) == (["花生"], {"verbosity": "concise"})
    assert [(c.summary, c.ended.day) for c in mei.history.conversations()] == [("聊了旅行", 2)]
    assert "花生" in mei.turn("吃什么？", session="t").text
    mei.set_preference("verbosity", "detailed")
    assert items.get(PREFERENCES, "style").value["value"] == "detailed"
    items.delete(FACTS, "f")
    mei.history.clear()
    assert (mei.facts(), items.get(SESSIONS, "s")) == ([], None)


def test_facts_from_chat_show_unless_private(mei, items):
    mei.turn("我住在杭州。")
    (jazz,) = mei.turn("I love jazz.").learnt
    assert items.search(FACTS, query="城市")[0].value["value"] == "杭州"
    assert items.get(FACTS, jazz.id).value["source"] == "stated"
    mei.profile.set_private(jazz.id)
    (home,) = items.search(FACTS)
    items.delete(FACTS, home.key)
    assert [fact.value for fact in mei.facts()] == ["jazz"]


def test_items_go_with_the_person(z, mei, items):
    items.put(FACTS, "f", {"text": "I love jazz."})
    items.put(FACTS, "g", {"text": "I live in Oslo."})
    items.put(("memories", "mei", "notes"), "n", {"listens": {"jazz": True}})
    items.put(("memories", "mei", "notes"), "o", {"text": "周末去爬山"})
    mei.forget("jazz")
    mei.profile.delete(mei.facts()[0].id)
    assert [item.key for item in items.search(("memories", "mei"))] == ["o"]
    assert not any(word in json.dumps(mei.export()) for word in ("jazz", "Oslo"))
    import_history(z.user("copy"), upload(mei.export()))
    assert items.search(("memories", "copy"), query="登山")[0].score > 0.4
    mei.erase()
    mei.pause()
    items.put(FACTS, "f", {"text": "I love jazz."})
    assert items.search(("memories", "mei")) == []


def test_a_process_that_never_imports_the_store_forgets_its_items_too(store, mei, items):
    items.put(("memories", "mei", "notes"), "n", {"text": "jazz"})
    subprocess.run([sys.executable, "-m", "zhiji", "forget", "jazz", "-u", "mei", "--store", store], check=True)
    assert items.search(("memories", "mei")) == []


def test_deleting_from_the_profile_erases_the_items_copy_at_once(mei, items):
    items.put(FACTS, "f", {"text": "I live in Oslo."})
    items.put(SESSIONS, "s", {"summary": "About Lima."})
    mei.profile.delete(mei.facts()[0].id)
    mei.history.clear()
    assert not any(word in json.dumps(mei.export()) for word in ("Oslo", "Lima"))


@tool
def add_expense(note: str) -> str:
    """Records spending."""
    return "Added."


class Scripted(BaseChatModel):
    """Calls the tool, then answers."""

    seen: list = []  # noqa: RUF012 (pydantic copies it)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.seen.append(next(message.content for message in reversed(messages) if message.type == "human"))
        call = {"name": "add_expense", "args": {"note": "幼儿园学费"}, "id": str(uuid4())}
        answer = AIMessage("好的") if messages[-1].type == "tool" else AIMessage("", tool_calls=[call])
        return ChatResult(generations=[ChatGeneration(message=answer)])


@dataclass
class Context:
    user_id: str


def graph(z, model):
    builder = StateGraph(MessagesState)
    builder.add_node("model", model_node(z, model)).add_node("tools", ToolNode([add_expense]))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return builder.compile(InMemorySaver(), store=ZhijiStore(z)), {"user_id": "mei"}, None


def agent(z, model):
    options = {"context_schema": Context, "checkpointer": InMemorySaver(), "store": ZhijiStore(z)}
    return create_agent(model, [add_expense], middleware=[ZhijiMiddleware(z)], **options), {}, Context("mei")


@pytest.mark.parametrize("build", [graph, agent])
def test_a_graph_briefs_the_model_and_sees_its_tool_calls(z, mei, build):
    model = Scripted()
    app, named, context = build(z, model)
    config = {"configurable": {"thread_id": "t", **named}}
    app.invoke({"messages": [("user", "我对花生过敏")]}, config, context=context)
    state = asyncio.run(app.ainvoke({"messages": [("user", "晚饭吃什么？")]}, config, context=context))
    assert model.seen[2] == model.seen[3] and "花生" in model.seen[2]
    assert not any("zhiji-brief" in message.content for message in state["messages"])
    assert texts(mei) == ["我对花生过敏", "好的", "晚饭吃什么？", "好的"]
    assert values(mei, "has_children") == ["yes"]


def test_a_node_writes_to_the_graphs_store(mei, items):
    def note(state, runtime):
        runtime.store.put(FACTS, "home", {"text": state["messages"][-1].content})

    app = StateGraph(MessagesState).add_node(note).add_edge(START, "note").compile(store=items)
    app.invoke({"messages": [("user", "I live in Oslo.")]})
    assert values(mei, "home") == ["Oslo"]


def test_the_user_first_namespace_is_the_persons_too(z):
    store = ZhijiStore(z)
    store.put(("mei", "memories"), "a", {"text": "Goes to the divorce lawyer"})
    store.put(("mei", "memories", "food"), "b", {"text": "Likes ramen"})
    store.put(("memories", "mei"), "c", {"text": "Plays chess"})
    assert [item.key for item in store.search(("mei",))] == ["a", "b"]
    assert [item.key for item in store.search(("memories",))] == ["c"]
    z.user("mei").forget("divorce")
    assert [item.namespace for item in store.search(("mei", "memories"))] == [("mei", "memories", "food")]
    z.user("mei").erase()
    assert store.search(()) == []


def test_items_that_an_older_version_kept_as_nobodys_become_the_persons(store):
    with Zhiji(store) as z:
        z.items(None).put(("mei", "memories"), "a", {"text": "Likes ramen"}, datetime.now(UTC))
    with Zhiji(store) as z:
        assert ZhijiStore(z).get(("mei", "memories"), "a").value == {"text": "Likes ramen"}
        z.user("mei").erase()
        assert ZhijiStore(z).search(()) == [] == z.items(None).under((), datetime.now(UTC))
