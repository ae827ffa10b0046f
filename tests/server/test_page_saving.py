"""Changes on About me and Controls are whole, made once, and shown as they are."""

import json
import re
from datetime import UTC, datetime, time, timedelta

from playwright.sync_api import expect

from browsing import browser as browser
from browsing import dialog, follow, press, settle, submit
from browsing import owner as owner
from browsing import visit as visit
from serving import known, transcript
from serving import server as server

NAMES = {"ChatGPT", "Claude", "mem0", "OpenClaw", "DeepSeek", "Gemini", "Open", "WebUI", "English", "GMT", "scripted"}


def test_check_in_settings_are_saved_whole_and_follow_an_import(visit, server, owner):
    elsewhere = server.z.user("elsewhere")
    elsewhere.checkins.configure(quiet_from="20:15", timezone="Europe/Oslo")
    page = visit(server)
    follow(page, "Controls")
    page.locator("[type=file]").set_input_files(
        {"name": "me.json", "mimeType": "application/json", "buffer": json.dumps(elsewhere.export()).encode()}
    )
    expect(page.get_by_label("Quiet from")).to_have_value("20:15")
    press(page, "Close")

    switch = page.get_by_role("switch", name="Let Zhiji write first")
    page.get_by_label("Quiet until").fill("20:15")
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    switch.click()
    expect(page.locator("#toasts")).to_contain_text("cannot begin and end at the same time")
    expect(switch).not_to_be_checked()
    assert owner.standing().timezone == "Europe/Oslo"

    page.get_by_label("Quiet until").fill("11:00")
    page.get_by_role("switch", name="Learn from my messages").uncheck()
    expect(page.locator(".standing")).to_have_text("Learning is off")
    press(page, "Save times")
    expect(page.get_by_role("alert").filter(has_text="nothing was saved")).to_be_visible()
    assert owner.checkins.status().quiet_until != time(11)

    owner.resume()
    owner.checkins.configure(daily_limit=1)
    with page.expect_response("**/api/checkins"):
        switch.check()
    status = owner.checkins.status()
    assert (status.enabled, status.timezone, status.daily_limit) == (True, "Asia/Tokyo", 1)
    assert (status.quiet_from, status.quiet_until) == (time(20, 15), time(11))


def test_a_double_click_answers_one_guess_an_edit_may_shorten_and_a_failed_choice_springs_back(visit, server, owner):
    for place in ("Oslo", "Bergen"):
        owner.profile.add(f"I love {place}", source="inferred")
    owner.profile.set("pets", "cat called Biscuit")
    page = visit(server)
    follow(page, "About me")
    page.get_by_role("button", name="No", exact=True).first.hover()
    for count in (1, 2):  # The second click comes once the other guess has moved under the pointer.
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator(".guesses li")).to_have_count(1)

    page.get_by_role("button", name="Biscuit").click()
    press(page, "Edit")
    dialog(page).get_by_role("textbox").fill("cat")
    submit(page, "Save")
    assert known(server.api) == ["Oslo", "cat"]

    follow(page, "Replies")
    page.context.set_offline(True)
    page.get_by_label("Concise").click()
    expect(page.get_by_role("group", name="Length").get_by_label("No preference")).to_be_checked()


def test_forgetting_by_keyboard_takes_only_what_is_ticked(visit, server, owner):
    for text in ("Quillon rang", "Quillon owes me a book"):
        owner.turn(text)
    page = visit(server)
    follow(page, "Controls")

    def tab_to(control):
        for _ in range(30):
            if control.evaluate("(control) => control === document.activeElement"):
                return
            page.keyboard.press("Tab")
        raise AssertionError("Tab does not reach it")

    tab_to(page.get_by_label("Forget a subject"))
    page.keyboard.type("Quillon\n")
    tab_to(dialog(page).get_by_role("checkbox", name="Message Quillon rang"))
    page.keyboard.press("Space")
    tab_to(dialog(page).get_by_role("button", name="Forget"))
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("Forgot")
    assert transcript(server.api) == ["Quillon rang"]


def test_the_mood_chart_goes_by_their_own_days_and_a_moment_can_be_corrected(visit, server, owner):
    owner.profile.set("timezone", "UTC+0")
    day = datetime.now(UTC).replace(hour=12, minute=0) - timedelta(days=3)
    owner.turn("My father died this morning", at=day)
    later = ["Thanks!", "thank you so much", "Perfect, thank you!", "谢谢你！", "I'm so happy that you listen!"]
    for number, text in enumerate(later):
        owner.turn(text, at=day + timedelta(hours=6, minutes=number))  # The next day, in the browser's Shanghai.
    page = visit(server)
    follow(page, "About me", "Mood")
    expect(page.locator(".tags li")).to_have_text(["Sad 1", "Happy 1"])
    expect(page.locator(".chart circle")).to_have_count(1)
    assert float(page.locator(".chart circle").get_attribute("cy").rstrip("%")) > 75

    page.get_by_role("button", name="Happy").press("Enter")
    expect(dialog(page)).to_contain_text(re.compile(f"18:.*{later[-1]}"))
    dialog(page).get_by_label("No strong feeling").check()
    submit(page, "Save")
    expect(page.locator(".tags li")).to_have_text(["Sad 1"])
    owner.reread()
    assert len(owner.history.moods()) == 1


def test_traditional_readers_get_traditional_and_no_english(visit, server, owner):
    owner.turn("我對花生過敏")
    server.api.post("/api/interests", json={"topic": "music"})
    owner.profile.set("timezone", "Asia/Taipei")
    page = visit(server, locale="zh-TW")
    for route, words in [("facts", "過敏"), ("interests", "音樂"), ("controls", "匯入"), ("people", "親友")]:
        page.goto(f"{server.url}/#/{route}")
        expect(page.locator(f"[href='#/{route}'][aria-current]").first).to_be_visible()
        text = page.locator("#app").inner_text()
        assert words in text
        assert set(re.findall(r"[A-Za-z]\w+", text.replace(server.z.chat_model().url, ""))) <= NAMES, route
    settle(page)
    press(page, "新增親友")
    dialog(page).get_by_label("生日").fill("哪天都行")
    press(dialog(page), "儲存")
    expect(dialog(page).get_by_role("alert")).to_contain_text("生日請寫成")
    assert not re.search("[A-Za-z]", dialog(page).inner_text())
