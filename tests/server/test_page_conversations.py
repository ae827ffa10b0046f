"""What is on screen is what the model gets and what is kept, whatever another tab or a spoken control does."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from browsing import another_tab, dialog, follow, press, say, send, sent, settle, submit
from browsing import browser as browser
from browsing import owner as owner
from browsing import visit as visit
from company import early_afternoon
from serving import known, transcript
from serving import server as server
from zhiji import Message


def all_that_is_held(page):
    return page.evaluate("JSON.stringify([sessionStorage, localStorage, location.href])") + page.content()


def test_a_paused_chat_has_its_context_in_the_browser_alone(visit, server, owner, model):
    page = visit(server)
    say(page, "I keep bees")
    owner.pause()
    say(page, "My locker is number 41")
    expect(page.locator(".own").last).to_contain_text("Not kept")
    follow(page, "Controls", "Chat")
    page.reload()
    settle(page)
    say(page, "Which locker?")
    assert sent(model) == ["I keep bees", "OK", "My locker is number 41", "OK", "Which locker?"]

    tab = another_tab(page)
    expect(tab.locator(".bubble")).to_have_text(["I keep bees"])
    follow(tab, "Controls")
    tab.get_by_role("switch", name="Learn from my messages").check()
    expect(page.locator(".notices")).to_be_empty()
    expect(page.get_by_role("button", name="Write another reply")).to_have_count(0)
    say(page, "And the honey?")
    assert transcript(server.api) == ["I keep bees", "OK", "And the honey?", "OK"] and len(sent(model)) == 7

    tab.get_by_role("switch", name="Learn from my messages").uncheck()
    expect(page.locator(".notices")).to_contain_text("nothing you say now is kept")
    tab.close()
    page.route("**/api/chat/stream", lambda route: (owner.resume(), route.continue_()))  # As from another device.
    send(page, "A secret")
    expect(page.locator("#toasts")).to_contain_text("your message was not sent")
    expect(page.locator(".notices")).to_be_empty()
    assert page.locator("#message").input_value() == "A secret" and "A secret" not in transcript(server.api)


def test_a_search_finds_an_old_message_and_a_check_in_is_shown_where_it_is_stored(visit, server, owner, model):
    long_ago = datetime.now(UTC) - timedelta(days=30)
    texts = ["The 蕃茄 tomatoes are ripe", *(f"Row {number}" for number in range(101))]
    owner.observe(Message("user", text, long_ago + timedelta(seconds=n), "a/b") for n, text in enumerate(texts))
    page = visit(server)
    page.get_by_role("searchbox").fill("RIPE tomato")
    page.locator(".results").get_by_role("link").press("Enter")
    expect(page.locator(".found")).to_contain_text(texts[0])
    expect(page.locator(".found")).to_be_in_viewport()

    press(page, "Ask me something")
    expect(page.locator(".when")).to_contain_text(["Checking in"])
    expect(page.locator(".bubble")).to_have_count(0)
    (checkin,) = owner.checkins.history()
    say(page, "Not much")
    assert sent(model)[1:] == [checkin.text, "Not much"] and len(owner.history.messages("a/b")) == len(texts)


def test_a_check_in_does_not_break_into_another_conversation(visit, server, owner):
    owner.observe([Message("user", "The tomatoes are ripe", datetime.now(UTC) - timedelta(days=3), "garden")])
    page = visit(server)
    page.get_by_role("link", name="tomatoes").click()
    expect(page.locator(".bubble")).to_have_count(1)
    owner.checkins.enable(early_afternoon())
    owner.checkins.queue()
    page.evaluate("dispatchEvent(new Event('focus'))")
    arrived = page.locator("#toasts").get_by_role("link", name="Zhiji has written to you")
    expect(arrived).to_be_visible()
    expect(page.locator(".reply")).to_have_count(0)
    arrived.click()
    expect(page.locator(".prose")).to_have_text(owner.checkins.history()[0].text)


def test_spoken_controls_and_preferences_leave_notes_and_a_fresh_view(visit, server, owner, model):
    page = visit(server)
    say(page, "Keep your answers short from now on")
    press(page, "Undo: Length: Concise")
    expect(page.get_by_text("Taken back")).to_be_visible()
    assert owner.preferences() == {}
    say(page, "I live in Zanzibar")
    say(page, "I'm allergic to peanuts")

    say(page, "Stop remembering")
    say(page, "Zanzibar is hot")
    say(page, "Start remembering again")
    press(page, "Undo: Learning was turned on.")
    expect(page.locator(".notices")).to_contain_text("Learning is off")
    owner.resume()
    page.reload()
    settle(page)

    send(page, "Forget about Zanzibar")
    expect(page.get_by_text("Forgot 1 fact and 2 messages.")).to_be_visible()
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    expect(page.get_by_text("Zanzibar")).to_have_count(0)
    assert "Zanzibar" not in all_that_is_held(page) + str(sent(model)[:-1])

    say(page, "Forget about peanuts")  # An allergy is asked about first, and this model does not ask.
    assert known(server.api) == ["peanuts"]
    press(page, "Confirm")
    expect(dialog(page).get_by_role("checkbox", name="Fact I'm allergic to peanuts")).to_be_checked()
    submit(page, "Forget")
    expect(page.get_by_text("peanuts")).to_have_count(0)
    assert known(server.api) == []

    say(page, "Forget everything about me")
    press(page, "Confirm")
    page.get_by_label("I understand").check()
    submit(page, "Erase everything")
    expect(page.get_by_role("button", name="Yes, remember me")).to_be_visible()


def test_nothing_of_a_person_outlives_their_key(visit, server, owner):
    server.z.user("mei").consent(False)
    secret, key = server.keys.create("mei")
    page = visit(server, secret)
    idle = another_tab(page)
    for tab in (idle, page):
        say(tab, "Quillon is my secret")
        tab.locator("#message").fill("Quillon, unsent")
    server.keys.revoke(key.id)
    page.evaluate("dispatchEvent(new Event('focus'))")
    for tab in (idle, page):
        expect(tab.get_by_label("Your key")).to_be_visible()
        assert "Quillon" not in all_that_is_held(tab)

    page.get_by_label("Your key").fill(server.key)
    press(page, "Sign in")
    for tab in (idle, page):
        expect(tab.locator(".greeting")).to_be_visible()
    page.locator("#message").fill("Zanzibar, unsent")
    idle.goto(f"{server.url}/#key={server.key_for('mei')}")  # Someone else signs in, and nobody has signed out.
    expect(page.locator(".notices")).to_contain_text("Learning is off")
    assert "Zanzibar" not in all_that_is_held(page) and page.locator("#message").input_value() == ""
