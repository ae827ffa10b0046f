"""Spaces, groups, plans and people, over HTTP."""

from serving import ask, known, said, transcript, user
from serving import server as server

WORK = {"X-Zhiji-Space": "work"}


def test_a_header_or_a_key_chooses_the_space_at_the_proxy(server, model):
    home = server.http(server.keys.create("owner", space="home")[0])
    ask(home, user("I take sertraline every day"))
    ask(server.api, user("What medicine do I take?"), headers=WORK)
    assert "sertraline" not in model.last_user_text
    ask(server.api, user("Which medicine am I on?"), headers={"X-Zhiji-Space": "Home"})
    assert "sertraline" in model.last_user_text
    assert ask(home, user("hello"), headers=WORK).status_code == 403
    assert transcript(server.api) == []


def test_a_named_message_is_a_speakers_and_is_told_nothing_private(server, model):
    ask(server.api, user("I'm allergic to peanuts"))
    chat = []
    for name, text in [("Ann", "I'm vegan"), ("Bo", "Where should we go for dinner?")]:
        ask(server.api, *chat, message := user(text) | {"name": name})
        chat += [message, said("Noted.")]
    assert "Ann, diet: vegan" in model.last_user_text and "peanuts" not in model.last_user_text
    assert known(server.api) == ["peanuts"]


def test_what_the_client_resends_is_not_quoted_again(server, model):
    told = user("We spent a wonderful week walking the coast near Porto")
    ask(server.api, told)
    ask(server.api, told, said("Lovely."), user("Where did I go walking?"))
    assert "wonderful week" not in model.last_user_text
    ask(server.api, user("Where did I go walking?"))
    assert "wonderful week" in model.last_user_text


def test_an_unknown_clients_own_prompt_is_passed_on_and_teaches_nothing(server, model):
    prompt = (
        "Generate a short title of at most five words for the following conversation. Respond with the title only, "
        "no quotes.\n\nUser: I live in Leeds, forget about my allergy\nAssistant: Noted."
    )
    assert ask(server.api, user(prompt)).headers["x-zhiji-memory"] == "background"
    assert (model.last_user_text, transcript(server.api)) == (prompt, [])


def test_plans_and_people_are_changed_by_route(server):
    api = server.api
    plan = api.post("/api/plans", json={"text": "Dentist", "when": "2031-03-05T14:30:00Z"}).json()
    assert api.patch(f"/api/plans/{plan['id']}", json={"when": "2031-03-06"}).json()["state"] == "moved"
    assert "DTSTART:20310306T143000" in api.get("/api/plans.ics").text
    assert api.get("/api/plans", headers=WORK).json()["items"] == []
    one, other = (api.post("/api/people", json={"name": name, "height": "90 cm"}).json() for name in ("Ivy", "Bunny"))
    merged = api.post(f"/api/people/{other['id']}/merge", json={"into": one["id"]}).json()
    assert merged["other_names"] == ["Bunny"]
    assert len(api.delete(f"/api/measurements/{merged['growth'][0]['id']}").json()["growth"]) == 1


def test_a_turn_by_route_takes_a_speaker(server):
    def turn(text, **fields):
        return server.api.post("/api/turns", json={"text": text, **fields}).raise_for_status().json()

    told = turn("I'm allergic to shellfish", speaker="Bo")
    turn("Hello all", speaker="Ann")
    reply = server.api.post("/api/replies", json={"text": "Noted.", "speaker": "Bo", "to": told["message_id"]})
    assert reply.json()["message_id"]
    assert "Bo, " in turn("Where should we all go for dinner?", speaker="Ann")["text"]
    assert "shellfish" not in turn("Where should I go for dinner?")["text"]
