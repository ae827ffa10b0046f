"""Spaces, in a real browser."""

from playwright.sync_api import expect

from browsing import browser as browser
from browsing import dialog, follow, press, say, sent, submit
from browsing import owner as owner
from browsing import visit as visit
from serving import server as server


def test_a_space_has_its_own_chat_and_gets_only_what_is_shared(visit, server, owner, model):
    page = visit(server)
    say(page, "I live in Zanzibar")
    page.locator("#message").fill("A draft for home")
    follow(page, "Controls")
    press(page, "Add a space")
    dialog(page).get_by_label("Name").fill("工作 & Co")
    dialog(page).get_by_label("Who the assistant is").fill("A brisk colleague")
    press(dialog(page), "Save")
    expect(page.get_by_role("button", name="Space: 工作")).to_be_visible()
    expect(page.locator("#message")).to_have_value("")
    say(page, "Where do I live?")
    assert sent(model) == ["Where do I live?"]
    assert "brisk colleague" in model.last_user_text and "Zanzibar" not in model.last_user_text

    page.get_by_role("button", name="Space: 工作").click()
    dialog(page).get_by_role("link", name="Default").click()
    expect(page.locator("#message")).to_have_value("A draft for home")
    follow(page, "About me")
    page.get_by_role("button", name="Zanzibar").click()
    with page.expect_response("**/shared"):
        page.get_by_role("switch", name="Known in every space").check()
    assert [fact.value for fact in owner.in_space("工作 & co").facts()] == ["Zanzibar"]

    press(page, "Close")
    follow(page, "Controls")
    press(page, "Delete: 工作 & co")
    submit(page, "Delete")
    assert [space.name for space in owner.spaces.all()] == ["default"]


def test_a_key_for_one_space_stays_in_it(visit, server, owner):
    owner.turn("I live in Zanzibar")
    key, _ = server.keys.create(owner.id, space="Work")
    page = visit(server, key)
    expect(page.locator(".titled .badge")).to_have_text("Work")
    expect(page.get_by_text("Zanzibar")).to_have_count(0)
    assert server.http(key, {"X-Zhiji-Space": "default"}).get("/api/messages").status_code == 403
