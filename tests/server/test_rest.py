import json
import re
import threading

import pytest

from serving import PATIENCE, Served, known, transcript
from serving import server as server
from zhiji.server.limits import MAX_BODY_BYTES

FACTS, PREFERENCES = "/api/memory/facts", "/api/memory/preferences"


@pytest.fixture
def api(server):
    return server.api


def events(response):
    return [(name, json.loads(data)) for name, data in re.findall(r"event: (.*)\ndata: (.*)\n\n", response.text)]


def test_preferences_take_other_names_and_chinese_values(api):
    for name, value in {"language": "中文", "style": "简洁", "tone": "幽默"}.items():
        answer = api.put(f"{PREFERENCES}/{name}", json={"value": value}).json()
    preferences = {"language": "zh", "verbosity": "concise", "tone": "humorous"}
    assert answer == api.get(PREFERENCES).json() == {"success": True, "preferences": preferences}
    assert "tone" not in api.put(f"{PREFERENCES}/tone", json={"value": ""}).json()["preferences"]


def test_a_fact_is_added_changed_hidden_and_deleted(api):
    added = api.post(FACTS, json={"text": "I live in Leeds", "source": "manual"}).json()
    assert added["success"] and (added["fact"]["value"], added["fact"]["source"]) == ("Leeds", "manual")
    changed = api.patch(f"{FACTS}/{added['fact']['id']}", json={"value": "Oslo", "private": True}).json()["fact"]
    path = f"{FACTS}/{changed['id']}"
    assert changed["private"] and api.get(path).json()["fact"] == changed
    assert [fact["value"] for fact in api.get(f"{path}/history").json()["facts"]] == ["Leeds", "Oslo"]
    assert api.delete(path).json()["success"] and known(api) == []
    assert api.delete(path).status_code == 404


def test_a_guess_waits_for_a_yes_or_no(api):
    call = {"name": "web_search", "arguments": {"query": "婴儿奶粉"}}
    assert any(outcome["fired"] for outcome in api.post("/api/tool-calls/explain", json=call).json())
    guess = api.post("/api/tool-calls", json=call).json()[0]
    assert guess["needs_confirmation"]
    assert api.post(f"{FACTS}/{guess['id']}/confirm").json()["fact"]["source"] == "confirmed"
    api.post(f"{FACTS}/{guess['id']}/reject")
    assert guess["value"] not in known(api)


def test_facts_are_paged_and_searched(api):
    allergies = ["花生", "Kiwi", "dust"]
    for allergy in allergies:
        api.put("/api/memory/attributes/allergy", json={"value": allergy})
    first = api.get(FACTS, params={"limit": 2}).json()
    rest = api.get(FACTS, params={"limit": 2, "offset": first["next_offset"]}).json()
    assert [fact["value"] for fact in first["facts"] + rest["facts"]] == allergies
    assert (first["total"], rest["next_offset"]) == (3, None)
    assert [api.get(FACTS, params=query).json()["total"] for query in ({"q": "ＫＩＷＩ"}, {"kind": "goal"})] == [1, 0]


def test_a_turn_its_reply_and_their_history(api):
    session = "trip/1 旅行"
    brief = api.post("/api/turns", json={"text": "I'm so happy, I moved to Leeds!", "session": session}).json()
    for text in ("Hm", "Congratulations"):
        reply = api.post("/api/replies", json={"text": text, "to": brief["message_id"]}).json()
    assert transcript(api)[1:] == ["Congratulations"]
    assert api.get(f"/api/messages/{reply['message_id']}/brief").json() == brief
    assert api.post("/api/recall", json={"query": "Leeds"}).json()[0]["message_id"] == brief["message_id"]
    assert api.get("/api/moods").json()["items"][0]["mood"]["label"] == "joy"
    api.put("/api/conversations/summary", json={"session": session, "text": "Moving"})
    assert api.get("/api/conversations").json()["items"][0]["summary"] == "Moving"
    assert api.delete("/api/messages", params={"session": session}).json()["messages"] == 2


def test_history_is_observed_once_then_forgotten_and_erased(api):
    past = [{"role": "user", "text": "我对花生过敏", "at": "2026-01-01T08:00:00+08:00", "id": "1"}]
    assert [api.post("/api/observe", json={"messages": past}).json()["added"] for _ in range(2)] == [1, 0]
    assert api.post("/api/forget", json={"about": "花生", "preview": True}).json()["facts"]
    assert "花生" in api.get("/api/export").text
    api.post("/api/forget", json={"about": "花生"})
    assert "花生" not in api.get("/api/export").text
    api.post(FACTS, json={"text": "I live in Leeds"})
    assert api.post("/api/erase").json()["success"] and known(api) == []


def test_people(api):
    person = api.post("/api/people", json={"name": "小雨", "relationship": "女儿", "birthday": "03-15"}).json()
    path = f"/api/people/{person['id']}"
    assert api.patch(path, json={"height": "110 cm"}).json()["growth"][0]["value"] == "110 cm"
    assert api.get("/api/birthdays", params={"days": 366}).json()["items"][0]["person"] == api.get(path).json()
    api.delete(path)
    assert api.get("/api/people").json() == {"items": [], "total": 0, "next_offset": None}


def test_errors_name_their_cause(api):
    api.post("/api/pause")
    refusals = [
        (api.put(f"{PREFERENCES}/tone", json={"value": "loud"}), 400, "Use one of"),
        (api.post(FACTS, json={"text": "I live in Leeds"}), 409, "paused"),
        (api.post(FACTS, json={"text": "x" * 20_000}), 413, "the limit is"),
        (api.post(FACTS, content=iter([b" " * (MAX_BODY_BYTES + 1)])), 413, "16 MiB"),
        (api.post("/api/forget", json={"about": "x", "preveiw": True}), 422, "preveiw"),
        (api.post("/api/turns", json={"text": "x", "at": "2026-01-01T00:00:00"}), 422, "timezone"),
        (api.post(FACTS, data={"text": "x"}), 422, "Content-Type"),
        (api.get("/api/people/nobody"), 404, "no person"),
        (api.get("/api/nothing"), 404, "no such route"),
        (api.put("/api/turns"), 405, "Not Allowed"),
    ]
    for response, status, cause in refusals:
        assert (response.status_code, response.json()["success"]) == (status, False)
        assert cause in response.json()["error"]["message"]


def test_lone_surrogates_and_nuls_pass(api):
    text = "I live in Leeds \ud83d\0"
    for path in ("/api/turns", "/api/chat", "/api/chat/stream", "/api/mood", FACTS):
        body = json.dumps({"text": text, "system": text} if "chat" in path else {"text": text})
        assert api.post(path, content=body, headers={"Content-Type": "application/json"}).status_code == 200


def test_a_streamed_chat_carries_the_brief_first(api, model):
    model.reply = "好的，\n\n我记住你对花生过敏了。"
    (first, brief), *deltas, (last, done) = events(api.post("/api/chat/stream", json={"text": "我对花生过敏"}))
    assert (first, brief["learnt"][0]["value"], last) == ("brief", "花生", "done")
    assert "".join(delta["text"] for _, delta in deltas) == done["text"] == transcript(api)[-1] == model.reply
    assert api.post("/api/chat", json={"text": "hi"}).json()["reply"] == model.reply


def test_leaving_a_streamed_chat_cancels_the_model(api, model):
    hung_up = threading.Event()

    def ramble(response, body):
        response.start_stream()
        try:
            while not hung_up.wait(0.005):
                response.send_event({"choices": [{"delta": {"content": "and "}}]})
        except OSError:
            hung_up.set()

    model.handler = ramble
    with api.stream("POST", "/api/chat/stream", json={"text": "hi"}) as response:
        assert "event: delta" in response.iter_lines()
    assert hung_up.wait(PATIENCE) and transcript(api) == ["hi"]


def test_a_chat_with_no_model_still_takes_the_turn(store):
    with Served(store) as served:
        (_, brief), (name, error) = events(served.api.post("/api/chat/stream", json={"text": "I live in Leeds"}))
        assert (brief["learnt"][0]["value"], name, error["code"]) == ("Leeds", "error", "no_model")
        assert served.api.post("/api/chat", json={"text": "hi"}).json()["reply"] is None


def test_the_operator_connects_and_tests_a_model_whose_key_never_comes_back(store, model):
    with Served(store, deepen=False, focus="never") as served:
        api = served.api
        assert not api.post("/api/model/test").json()["ok"]
        connected = api.put("/api/model", json={"url": model.url, "name": "a", "key": " sk-secret\n"}).json()
        assert connected == {"url": model.url, "name": "a", "has_key": True, "fixed": False}
        api.put("/api/model", json={"url": model.url, "name": "b"})
        assert api.post("/api/model/test").json()["ok"]
        assert api.post("/api/model/test", json={"url": f"{model.url}/elsewhere"}).json()["reason"] == "not_found"
        assert [headers["Authorization"] for headers in model.headers] == ["Bearer sk-secret", None]

        model.handler = lambda response, body: response.send_json({"error": "bad key sk-secret"}, 401)
        for path in ("/api/model/test", "/api/chat", "/api/chat/stream", "/v1/chat/completions"):
            body = {"messages": [{}]} if "v1" in path else {"text": "hi"} if "chat" in path else None
            assert "bad key [key]" in api.post(path, json=body).text
        for url in ("ftp://127.0.0.1", "http://", "http://[", "http://me:pw@127.0.0.1"):
            assert api.put("/api/model", json={"url": url}).status_code == 400
        assert api.delete("/api/model").json()["url"] is None and not api.get("/api/me").json()["model_connected"]


def test_the_page_is_served_without_a_key_under_a_strict_policy(server):
    response = server.http(headers={"Authorization": ""}).get("/")
    policy = response.headers["Content-Security-Policy"]
    assert response.status_code == 200 and response.headers["Content-Type"].startswith("text/html")
    assert "default-src 'self'" in policy and not re.search(r"unsafe|https?:|\*", policy)
