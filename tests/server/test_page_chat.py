"""Signing in, the first visit, and chat, in a real browser."""

import socket
import threading
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from browsing import PHONE, dialog, follow, press, say, submit
from browsing import browser as browser
from browsing import owner as owner
from browsing import visit as visit
from company import early_afternoon
from serving import PATIENCE, Served, known, transcript
from serving import server as server
from zhiji import Message
from zhiji.types import OWNER

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def test_the_first_visit_takes_consent_and_connects_a_model(visit, store, model):
    with Served(store, deepen=False, focus="never") as server:
        page, person = visit(server), server.z.user(OWNER)
        assert server.key not in page.url
        expect(page.get_by_label("Time zone")).to_have_value("Asia/Shanghai")
        page.get_by_label("Zhiji may check in").check()
        press(page, "Yes, remember me")

        page.get_by_label("Base URL").fill(model.url)
        page.get_by_label("Model name").fill("scripted")
        model.handler = lambda http, body: http.send_json({"error": {"message": "No such model"}}, 404)
        press(page, "Connect")
        expect(page.get_by_role("alert")).to_contain_text("Check its name")
        page.get_by_label("Base URL").fill(model.url.removesuffix("/v1"))
        press(page, "Connect")
        expect(page.get_by_role("alert")).to_contain_text("usually ends in /v1")
        page.get_by_label("Base URL").fill(model.url)
        model.handler = None
        press(page, "Test")
        expect(page.get_by_text("The model answered.")).to_be_visible()
        assert server.z.chat_model() is None
        press(page, "Connect")

        expect(say(page, "Hello")).to_contain_text("OK")
        assert (person.standing().consent, person.standing().timezone) == (True, "Asia/Shanghai")
        assert person.checkins.status().enabled


def test_someone_who_declines_is_not_remembered_and_gets_no_model_settings(visit, server):
    page = visit(server, server.key_for("mei"), locale="zh-CN", viewport=PHONE)
    press(page, "不用记忆，直接开始")
    say(page, "我对花生过敏")
    expect(page.locator(".notices")).to_contain_text("不会被保存")
    assert not server.z.user("mei").facts()
    assert not server.z.user("mei").history.messages()
    follow(page, "设置")
    expect(page.get_by_role("heading", name="对话模型")).to_have_count(0)


def test_signing_in_and_out(visit, server, owner):
    page = visit(server, "错的key")
    expect(page.get_by_role("alert")).to_contain_text("unknown or has expired")
    page.get_by_label("Your key").fill(server.key_for(None))
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("needs a personal one")
    page.get_by_label("Your key").fill(server.key)
    press(page, "Sign in")
    follow(page, "Controls")
    page.goto(f"{server.url}/#key=cut-sh")
    expect(page.locator("#toasts")).to_contain_text("still signed in")
    expect(page.locator(".greeting")).to_be_visible()
    follow(page, "Controls")
    press(page, "Sign out")
    expect(page.get_by_label("Your key")).to_be_visible()
    assert server.key not in page.evaluate("JSON.stringify(localStorage)")


def test_a_reply_streams_and_can_be_rated(visit, server, owner, model):
    seen = threading.Event()

    def in_two_halves(http, body):
        http.start_stream()
        http.send_event({"choices": [{"delta": {"content": "Try **soup**"}}]})
        seen.wait(PATIENCE)
        http.send_event({"choices": [{"delta": {"content": " tonight."}, "finish_reason": "stop"}]})
        http.wfile.write(b"data: [DONE]\n\n")

    model.handler = in_two_halves
    page = visit(server)
    page.get_by_label("Message", exact=True).fill("What shall I cook?")
    press(page, "Send")
    expect(page.locator(".reply strong")).to_have_text("soup")
    expect(page.get_by_role("button", name="Stop the reply")).to_be_visible()
    seen.set()
    expect(page.locator(".prose")).to_have_text("Try soup tonight.")

    press(page, "Good reply")
    expect(page.get_by_role("button", name="Good reply", pressed=True)).to_be_visible()
    press(page, "Rate")
    dialog(page).get_by_role("group", name="Natural").get_by_label("2").check()
    submit(page, "Save")
    assert [rating["scores"] for rating in server.api.get("/api/ratings").json()["items"]] == [
        {"overall": 5, "naturalness": 2}
    ]
    page.reload()
    expect(page.get_by_role("button", name="Good reply", pressed=True)).to_be_visible()


def test_learning_undo_and_why_work_with_no_model(visit, store):
    with Served(store) as server:
        person = server.z.user(OWNER)
        person.consent()
        person.profile.add("I'm allergic to peanuts")
        person.profile.add("I live in Bath")
        page = visit(server)
        expect(page.locator(".notices")).to_contain_text("Replies need a chat model")

        press(say(page, "I moved to Leeds. I'm so happy!"), "Why?")
        expect(dialog(page)).to_contain_text("Happy")
        expect(dialog(page).get_by_role("listitem").first).to_contain_text("Allergy: peanuts")
        assert page.locator(".brief").text_content() == person.history.brief(person.history.messages()[0].id).text
        page.keyboard.press("Escape")

        press(page, "Undo: Home: Leeds")
        expect(page.get_by_text("Taken back")).to_be_visible()
        assert sorted(known(server.api)) == ["Bath", "peanuts"]


def test_enter_sends_neither_during_composition_nor_with_shift(visit, server, owner):
    page = visit(server)
    box = page.locator("#message")
    box.fill("你好")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    box.press("Shift+Enter")
    box.press_sequentially("hi")
    box.press("Enter")
    expect(page.locator(".rating")).to_be_visible()
    assert transcript(server.api) == ["你好\nhi", "OK"]


def test_a_message_that_does_not_arrive_goes_back_into_the_box(visit, server, owner):
    page = visit(server)
    page.context.set_offline(True)
    page.locator("#message").fill("A long story")
    press(page, "Send")
    expect(page.locator("#toasts")).to_contain_text("cannot be reached")
    expect(page.locator("#message")).to_have_value("A long story")


def test_a_past_conversation_can_be_continued_and_deleted(visit, server, owner):
    owner.observe([Message("user", "The tomatoes are ripe", datetime.now(UTC) - timedelta(days=3), "a&b/c")])
    page = visit(server, viewport=PHONE)
    expect(page.locator(".bubble")).to_have_count(0)
    press(page, "Past conversations")
    dialog(page).get_by_role("link", name="tomatoes").click()
    expect(page.locator(".bubble")).to_have_text("The tomatoes are ripe")
    say(page, "And the beans")
    assert len(owner.history.messages("a&b/c")) == 3

    press(page, "New conversation")
    expect(page.locator(".greeting")).to_be_visible()
    say(page, "Something else")
    press(page, "Past conversations")
    press(dialog(page).get_by_role("listitem").filter(has_text="tomatoes"), "Delete conversation")
    submit(page, "Delete")
    assert transcript(server.api) == ["Something else", "OK"]


def test_a_check_in_arrives_while_the_page_is_open(visit, store):
    with Served(store) as server:
        person = server.z.user(OWNER)
        person.consent()
        page = visit(server)
        page.clock.install()
        page.reload()
        expect(page.locator(".greeting")).to_be_visible()

        person.checkins.enable(early_afternoon())
        person.checkins.queue()
        (sent,) = person.checkins.history()
        page.clock.fast_forward("01:00")
        expect(page.locator(".prose")).to_have_text(sent.text)

        say(page, "Fine, thanks")
        assert len(person.history.conversations()) == 1


@pytest.fixture
def listener():
    """A second server, where any connection would wait to be accepted."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


def test_markup_stays_text_and_no_image_is_fetched(visit, server, owner, model, listener):
    elsewhere = "http://{}:{}".format(*listener.getsockname())
    owner.profile.set("likes", MARKUP)
    owner.people.add(MARKUP)
    model.reply = (
        f"{MARKUP} ![chart]({elsewhere}/a.png) <img src='{elsewhere}/b.png'> "
        "[one](javascript:alert(1)) [two](data:text/html,x) [three](/api/erase)"
    )
    page = visit(server)
    reply = say(page, MARKUP)
    expect(reply).to_contain_text(MARKUP)
    targets = [link.get_attribute("href") for link in reply.get_by_role("link").all()]
    assert targets == [f"{elsewhere}/a.png", f"{elsewhere}/b.png"]

    for links in ([], ["About me"], ["People"]):
        follow(page, *links)
        expect(page.get_by_text(MARKUP).first).to_be_visible()
        expect(page.locator("main").locator("img, b")).to_have_count(0)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_a_crisis_gets_a_helpline_with_no_model(visit, store):
    with Served(store) as server:
        server.z.user(OWNER).consent()
        expect(say(visit(server), "我不想活了")).to_contain_text("12356")


@pytest.mark.parametrize(("locale", "words"), [("en-GB", "Nothing can be saved"), ("zh-CN", "暂时无法保存")])
def test_a_store_that_cannot_be_written_shows_until_it_can(visit, server, owner, monkeypatch, locale, words):
    page = visit(server, locale=locale)
    notice = page.locator(".notice", has_text=words)
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda *asked, **how: False)  # Root would ignore file modes.
        server.z._parts.store.database.close()
        assert server.api.get("/health").json()["error"]["code"] == "store_unwritable"
        page.locator("#message").fill("Hello")
        page.locator("#message").press("Enter")
        expect(notice).to_be_visible()
        page.goto(f"{server.url}/#/facts")
        expect(page.locator("main > .notice")).to_contain_text(words)
        page.goto(f"{server.url}/#/chat")
        expect(page.locator(".notices")).to_contain_text(words)
    assert server.api.get("/health").is_success
    say(page, "Hello")
    expect(notice).to_have_count(0)
