from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pytest

from serving import Served, ask, known, transcript, user
from serving import server as server
from zhiji import Zhiji

CITIES = {"mei_1": "Leeds", "mei-1": "Oslo", "mei_10": "Lima", "mei@example.com": "Cairo", "小美": "Perth"}


def test_a_missing_wrong_revoked_or_expired_key_is_a_401(server, store, model):
    expired = server.keys.sign_in(datetime.now(UTC) - timedelta(days=31))
    assert server.http(server.keys.sign_in()).get("/api/me").json()["operator"]
    assert server.api.get("/v1/models").status_code == 200
    with Zhiji(store) as elsewhere:
        elsewhere.keys.revoke(server.key)
    for header in ["", "Bearer", "Bearer zj-wrong", "Bearer 钥匙", f"Bearer {server.key}", f"Bearer {expired}"]:
        client = server.http(headers={"Authorization": header.encode()})
        assert client.get("/v1/models").status_code == ask(client, user("hi")).status_code == 401
    assert not model.requests


def test_no_key_or_message_is_in_the_stores_bytes(server, store):
    ask(server.api, user("I'm allergic to peanuts"))
    assert known(server.api) == ["peanuts"]
    stored = b"".join(path.read_bytes() for path in Path(store).iterdir() if path.is_file())
    assert not any(text.encode() in stored for text in (server.key, server.keys.all()[0].digest, "peanuts"))


def test_people_with_similar_ids_see_only_their_own(server, model):
    application = server.http(server.key_for(None))
    for user_id, city in CITIES.items():
        ask(application, user(f"I live in {city}"), user=user_id)
    for user_id, city in CITIES.items():
        namings = [
            {"headers": {"X-Zhiji-User": user_id.encode()}, "user": "ignored"},
            {"headers": {"X-OpenWebUI-User-Id": quote(user_id)}},
            {"user": {"id": user_id, "name": "Mei"}},
            {"safety_identifier": user_id},
        ]
        for number, naming in enumerate(namings):
            ask(application, user(f"Which city do I live in? ({number})"), **naming)
            assert [other for other in CITIES.values() if other in model.last_user_text] == [city]
        assert known(server.http(server.key_for(user_id))) == [city]
    assert server.z.users() == sorted(CITIES)


def test_an_application_key_that_names_nobody_gets_no_memory(server, model):
    application = server.http(server.key_for(None))
    assert ask(application, user("I live in Leeds")).headers["X-Zhiji-Memory"] == "no-user"
    assert model.last_user_text == "I live in Leeds" and server.z.users() == []
    assert "X-Zhiji-User" in application.get("/api/memory/facts").json()["error"]["message"]


def test_an_id_that_could_be_anyones_is_refused(server, model):
    application = server.http(server.key_for(None))
    for value in [b"", b"%20", "小美".encode("gbk"), b"%FF", b"{{USER_ID}}"]:
        assert ask(application, user("hi"), headers={"X-Zhiji-User": value}).status_code == 400
    for claim in ["", " ", "\ud83d", True, ["mei"]]:
        assert ask(application, user("hi"), user=claim).status_code == 400
    assert ask(application, user("hi"), user="owner").status_code == 403
    assert not model.requests


def test_a_personal_key_is_refused_for_a_second_person(server):
    def speak(text, name, value):
        return ask(server.api, user(text), headers={name: value})

    assert speak("one", "X-OpenWebUI-User-Id", "first").status_code == 200
    for refusal in [speak("two", "X-OpenWebUI-User-Id", "second"), speak("two", "X-Zhiji-User", "mei")]:
        assert refusal.status_code == 403 and "zhiji keys create --app" in refusal.json()["error"]["message"]
    assert speak("three", "X-OpenWebUI-User-Id", "first").status_code == 200
    assert ask(server.api, user("four"), user="mei").status_code == 200
    assert transcript(server.api)[::2] == ["one", "three", "four"] and server.z.users() == ["owner"]


@pytest.mark.parametrize(
    ("settings", "served", "refused"),
    [
        (
            {},
            ["localhost:1", "[::1]:1", "host.docker.internal:1"],
            ["evil.example", "192.0.2.1", "nas", "localhost.example"],
        ),
        ({"host": "0.0.0.0"}, ["192.0.2.1:1", "[2001:db8::1]", "zhiji:1"], ["evil.example", "["]),
        ({"allowed_hosts": ["Zhiji.example:443"]}, ["zhiji.example"], ["evil.zhiji.example"]),
    ],
)
def test_a_foreign_host_header_is_refused(store, settings, served, refused):
    with Served(store, **settings) as running:
        statuses = [running.api.get("/api/me", headers={"Host": host}).status_code for host in served + refused]
    assert statuses == [200] * len(served) + [403] * len(refused)


def test_other_pages_are_refused_but_desktop_clients_are_not(store):
    def answer(path, origin, method="GET"):
        response = running.api.request(method, path, headers={"Origin": origin})
        return response.status_code, response.headers.get("Access-Control-Allow-Origin") == origin

    with Served(store, allowed_hosts=["chat.example"]) as running:
        for origin in ["https://evil.example", "http://127.0.0.1:1", "https://chat.example.evil.example"]:
            assert answer("/api/me", origin) == answer("/v1/models", origin, "OPTIONS") == (403, False)
        assert answer("/api/me", running.url) == answer("/api/me", "https://chat.example") == (200, True)
        for origin in ["file://", "app://.", "http://tauri.localhost"]:
            assert (answer("/v1/models", origin), answer("/v1/models", origin, "OPTIONS")) == ((200, True), (204, True))
        assert (answer("/v1/models", "null"), answer("/api/me", "null")) == ((200, False), (403, False))
