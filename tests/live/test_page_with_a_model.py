"""The page with a real chat model, already served at the base URL that LIVE_UPSTREAM names."""

import os

import pytest
from playwright.sync_api import expect

from browsing import browser as browser
from browsing import press, say
from browsing import visit as visit
from serving import PATIENCE, Served, transcript
from zhiji.types import OWNER

pytestmark = pytest.mark.live


def test_the_page_connects_a_model_that_then_knows_the_name(visit, store):
    if not (url := os.environ.get("LIVE_UPSTREAM")):
        pytest.skip("Set LIVE_UPSTREAM to a chat model's base URL, and LIVE_MODEL to its name.")
    with Served(store, deepen=False, focus="never") as server:
        page = visit(server)
        press(page, "Yes, remember me")
        page.get_by_label("Base URL").fill(url)
        page.get_by_label("Model name").fill(os.environ.get("LIVE_MODEL", "default"))
        press(page, "Connect")
        expect(page.locator(".greeting")).to_be_visible(timeout=PATIENCE * 1000)

        server.z.user(OWNER).profile.add("My name is Nora")
        reply = say(page, "What is my name? Answer in one word.")
        expect(reply.locator(".prose")).to_contain_text("Nora")
        expect(reply.get_by_role("button", name="Good reply")).to_be_visible()
        assert "Nora" in transcript(server.api)[-1]
