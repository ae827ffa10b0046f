"""The page in front of `zhiji serve` as it is deployed: on PostgreSQL, with two workers and a webhook."""

import json
from contextlib import closing

from playwright.sync_api import expect

from browsing import browser as browser
from browsing import follow, press, say, send, sent
from browsing import visit as visit
from company import early_afternoon
from scripted import ScriptedModel
from serving import PATIENCE, ServeCommand, known, transcript, wait_for
from zhiji import Zhiji
from zhiji.types import OWNER


def test_a_pushed_check_in_is_answered_on_the_page(visit, postgres, model, tmp_path, monkeypatch):
    store = postgres.new_store()
    with Zhiji(store) as z:
        z.user(OWNER).consent()
        z.user(OWNER).checkins.enable(early_afternoon())
    model.reply = json.dumps({"send": True, "text": "What should I call you? 你好"})
    with closing(ScriptedModel()) as receiver:
        receiver.handler = lambda http, body: http.send_json({})
        hook = f"{receiver.url.replace('http', 'json')}?rto={PATIENCE}"
        monkeypatch.setenv("ZHIJI_WEBHOOKS", json.dumps({OWNER: hook}))
        monkeypatch.setenv("ZHIJI_DEEPEN", "false")
        with ServeCommand(tmp_path, "--store", store, "--workers", 2, "--upstream", model.url) as server:
            (pushed,) = wait_for(lambda: receiver.requests)
            assert (pushed["title"], pushed["message"]) == ("Zhiji", "What should I call you? 你好")

            page, model.reply = visit(server), "Hello"
            expect(page.locator(".prose")).to_have_text(pushed["message"])
            say(page, "My name is Nora")
            assert sent(model)[1:] == [pushed["message"], "My name is Nora"]

            hung_up = model.stall("Once upon")
            send(page, "Tell me a story")
            expect(page.locator(".prose").last).to_have_text("Once upon")
            press(page, "Stop the reply")
            expect(page.locator(".reply").last).to_contain_text("Stopped.")
            assert hung_up.wait(PATIENCE)

            for api in (server.http() for _ in range(8)):  # Either worker may take a new connection.
                assert "Nora" in known(api) and transcript(api)[2:] == ["Hello", "Tell me a story", "Once upon"]
            follow(page, "About me")
            expect(page.locator(".fact", has_text="Nora")).to_be_visible()
        assert len(receiver.requests) == 1 and not server.complaints
