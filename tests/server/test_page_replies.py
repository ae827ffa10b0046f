"""Replies that fail, stop or are written again, in a real browser."""

import re
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from browsing import browser as browser
from browsing import dialog, follow, press, say, send, sent, submit
from browsing import owner as owner
from browsing import visit as visit
from serving import PATIENCE, known, transcript, wait_for
from serving import server as server
from zhiji import Message


def test_a_failed_question_is_retried_regenerated_edited_and_copied(visit, server, owner, model):
    model.handler = lambda http, body: http.send_json({"error": "Out of memory"}, 500)
    page = visit(server)
    expect(say(page, "I live in Leeds")).to_contain_text("The chat model reported an error")
    expect(say(page, "try again")).to_contain_text("The chat model reported an error")
    assert sent(model) == ["I live in Leeds\n\ntry again"]

    model.handler, model.reply = None, "First"
    press(page, "Try again")
    expect(page.locator(".prose").last).to_have_text("First")
    model.reply = "**Second**"
    press(page, "Write another reply")
    expect(page.locator(".reply").last).to_contain_text("Second Why?")
    assert sent(model) == ["I live in Leeds\n\ntry again"]
    assert transcript(server.api) == ["I live in Leeds", "try again", "**Second**"]

    page.context.grant_permissions(["clipboard-read"])
    press(page.locator(".reply").last, "Copy")
    assert page.evaluate("navigator.clipboard.readText()") == "**Second**"

    say(page, "I'm allergic to peanuts")
    model.reply = "Third"
    press(page, "Edit your message")
    dialog(page).get_by_label("Message").fill("I'm allergic to sesame")
    submit(page, "Send")
    expect(page.locator(".reply").last).to_contain_text("Third Why?")
    assert transcript(server.api)[3:] == ["I'm allergic to sesame", "Third"]
    assert known(server.api) == ["Leeds", "sesame"] and "peanuts" not in str(model.requests[-1])


def test_each_way_that_a_reply_falls_short_is_explained_in_chinese(visit, server, owner, model, monkeypatch):
    def cut_short(http, body):
        http.start_stream()
        http.send_event({"choices": [{"delta": {"content": "从前"}, "finish_reason": "length"}]})

    def keep_alive(http, body):
        http.start_stream()
        with suppress(OSError):
            while not threading.Event().wait(0.01):
                http.wfile.write(b": keep-alive\n\n")

    page, model.reply = visit(server, locale="zh-CN"), "<think>嗯</think>"
    expect(say(page, "你好")).to_contain_text("回复是空的")
    model.handler = cut_short
    expect(say(page, "讲个故事")).to_contain_text(re.compile("从前.*长度上限", re.S))
    model.handler = lambda http, body: http.send_json({"error": {"message": "Wrong key"}}, 401)
    expect(say(page, "继续")).to_contain_text("拒绝了它的密钥")
    monkeypatch.setattr("zhiji.models.chat._PATIENCE_SECONDS", 0.3)
    model.handler = keep_alive
    expect(say(page, "还在吗")).to_contain_text("太久没有回应")
    assert not re.search("[A-Za-z{]", page.locator(".log").inner_text())


def test_a_reply_and_a_draft_stay_in_their_own_conversation(visit, server, owner, model):
    owner.observe([Message("user", "The tomatoes are ripe", datetime.now(UTC) - timedelta(days=3), "garden")])
    page, hung_up = visit(server), model.stall("Once upon")
    box, story = page.locator("#message"), page.url
    box.fill("Tell me a story")
    page.get_by_role("button", name="Send").dblclick(delay=50)
    expect(page.locator(".prose")).to_have_text("Once upon")
    box.fill("With dragons")

    page.get_by_role("link", name="tomatoes").click()
    expect(page.locator(".bubble")).to_have_text("The tomatoes are ripe")
    assert page.url.endswith("#/chat/garden") and box.input_value() == ""
    other_hung_up = model.stall(None)
    send(page, "And the beans")
    wait_for(lambda: len(model.requests) == 2)
    press(page, "Stop the reply")
    expect(page.locator(".reply")).to_contain_text("Stopped.")
    assert other_hung_up.wait(PATIENCE) and not hung_up.is_set()

    page.go_back()
    expect(page.locator(".prose")).to_have_text("Once upon")
    assert (page.url, box.input_value()) == (story, "With dragons")
    page.reload()
    expect(page.locator(".reply")).to_contain_text(re.compile("Once upon.*Stopped.", re.S))
    assert hung_up.wait(PATIENCE) and box.input_value() == "With dragons"

    hung_up = model.stall("<think>Hm.</think>A dragon")
    box.press("Enter")
    expect(page.locator(".prose").last).to_have_text("A dragon")
    follow(page, "Controls", "Chat")
    box.press("Escape")
    expect(page.locator(".reply").last).to_contain_text("Stopped.")
    kept = [message.text for message in owner.history.messages(story.rpartition("/")[2])]
    assert hung_up.wait(PATIENCE) and kept == ["Tell me a story", "Once upon", "With dragons", "A dragon"]


def test_a_reply_is_readable_on_a_phone(visit, server, owner, model):
    model.reply = (
        "<think>先想一想</think>| 城市 | 特色 | 交通 | 季节 | 预算 |\n|-|-|-|-|-|\n"
        "| 青岛 | 海滨城市，啤酒节很有名<br>海鲜也好 | 高铁四个小时 | 夏天和初秋 | 三千元左右 |\n\n"
        "面积 $\\pi r^2$，见https://example.org/青岛。"
    )
    page = visit(server, locale="zh-CN", viewport={"width": 390, "height": 800})
    reply = say(page, "去哪里玩？")
    assert not re.search(r"[<$\\]|先想一想", reply.inner_text())
    expect(reply.get_by_role("link")).to_have_text("https://example.org/青岛")
    expect(reply.locator("math msup")).to_be_visible()
    assert reply.locator("tbody tr").bounding_box()["height"] < 3 * reply.locator("thead tr").bounding_box()["height"]
    assert page.locator(".thread").evaluate("(thread) => thread.scrollWidth") <= 390
