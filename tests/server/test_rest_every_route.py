"""What must hold on every route, found through the app's own OpenAPI spec."""

import json
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from serving import Served
from serving import server as server

OPEN_TO_ALL = {"/health", "/metrics"}
SECRETS = ("Quillon", "Zanzibar", "sk-secret")
REFERENCE = re.compile(r'#/components/schemas/([^"]+)')
# A generated value in such a field could make the server connect somewhere.
ADDRESS_FIELD = re.compile(r'"\w*(url|webhook|feed)\w*"', re.IGNORECASE)


def operations(spec):
    return [(method.upper(), path, item) for path, items in spec["paths"].items() for method, item in items.items()]


def body_schema(spec, operation):
    reference = REFERENCE.search(json.dumps(operation.get("requestBody")))
    return spec["components"]["schemas"][reference[1]] if reference else {}


def takes_address(spec, part):
    text = json.dumps(part)
    nested = (spec["components"]["schemas"][name] for name in REFERENCE.findall(text))
    return bool(ADDRESS_FIELD.search(text)) or any(takes_address(spec, schema) for schema in nested)


def is_endless(method, operation):
    return method == "GET" and "text/event-stream" in json.dumps(operation["responses"])


def test_every_route_wants_a_key(server):
    nobody = server.http(headers={"Authorization": ""})
    for method, path, _ in operations(server.app.openapi()):
        assert nobody.request(method, path).status_code == (200 if path in OPEN_TO_ALL else 401), (method, path)


def test_one_persons_key_reaches_nobody_elses_data_nor_the_model(store, model):
    with Served(store, deepen=False, focus="never") as served:
        served.z.connect_model(model.url, key="sk-secret")
        owner, spec, mei = served.z.user("owner"), served.app.openapi(), served.http(served.key_for("mei"))
        brief = owner.turn("I live in Zanzibar", session="theirs")
        person = owner.people.add("Quillon", "friend")
        ids, before = [brief.learnt[0].id, brief.message_id, person.id], owner.export()
        model.reply = lambda body: json.dumps(body)

        for method, path, operation in operations(spec):
            schema = body_schema(spec, operation)
            takes_id = "{" in path or {"to", "person_id", "message_id"} & set(schema.get("properties", ()))
            for their_id in ids if takes_id else ids[:1]:
                theirs = {"session": "theirs", "to": their_id, "person_id": their_id, "message_id": their_id}
                body = dict.fromkeys(schema.get("required", ()), "Where do I live?") | {"url": model.url} | theirs
                body = {name: value for name, value in body.items() if name in schema.get("properties", ())}
                if path.startswith("/v1"):
                    body = {"user": "owner", "messages": [{"role": "user", "content": "Where do I live?"}]}
                url, query = re.sub(r"\{\w+\}", their_id, path), {"user": "owner", "session": "theirs"}
                with mei.stream(method, url, params=query, json=body) as response:
                    text = "" if is_endless(method, operation) else response.read().decode()
                assert response.status_code < 500 and not any(secret in text for secret in SECRETS), (method, path)
                assert response.status_code == 403 or not path.startswith(("/api/model", "/api/users"))
            posing = mei.request(method, url, json=body, headers={"X-Zhiji-User": "owner"})
            assert posing.status_code == 403 or path in OPEN_TO_ALL, (method, path)

        assert owner.export() == before and served.z.chat_model().key == "sk-secret"
        assert served.http(served.key_for(None)).get("/api/model").status_code == 403


@pytest.mark.parametrize("mode", list(GenerationMode))
def test_schemathesis_finds_no_server_error(server, mode):
    spec, client = server.app.openapi(), server.http(server.key_for("fuzzed"))
    schema = schemathesis.openapi.from_dict(spec)
    for method, path, operation in operations(spec):
        inputs = [operation[part] for part in ("parameters", "requestBody") if part in operation]
        if not inputs or takes_address(spec, inputs) or is_endless(method, operation):
            continue

        @given(schema[path][method].as_strategy(generation_mode=mode))
        @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        def answers(case):
            response = case.call(base_url=server.url, headers={"Authorization": client.headers["Authorization"]})
            assert response.status_code < 500, case.as_curl_command()

        answers()
