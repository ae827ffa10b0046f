"""About me and the controls, in a real browser."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from browsing import DESKTOP, PHONE, dialog, follow, press, submit
from browsing import browser as browser
from browsing import owner as owner
from browsing import visit as visit
from exports import as_bytes, chatgpt
from serving import known, transcript
from serving import server as server
from zhiji import Message

ROUTES = ["facts", "people", "plans", "interests", "mood", "preferences", "controls", "chat"]
MACHINE_WORDS = re.compile(r"\b[a-z]+_[a-z]+\b|\d{4}-\d\d-\d\d|undefined|\bnull\b|NaN|\[object")


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_a_fact_is_added_edited_hidden_and_deleted(visit, server, owner):
    page = visit(server)
    follow(page, "About me")
    expect(page.get_by_text("Nothing remembered yet")).to_be_visible()
    press(page, "Add")
    page.get_by_label("Say it in a sentence").fill("I live in Bath")
    submit(page, "Save")

    page.get_by_role("button", name="Bath").click()
    expect(dialog(page)).to_contain_text(re.compile("“I live in Bath”.*You added it.*100%"))
    press(page, "Edit")
    dialog(page).get_by_label("Home").fill("Leeds")
    submit(page, "Save")

    page.get_by_role("button", name="Leeds").click()
    expect(dialog(page).locator("del")).to_have_text("Bath")
    page.get_by_role("switch", name="Private").check()
    expect(page.locator(".badge")).to_have_text("Private")
    assert [(fact.value, fact.private) for fact in owner.facts()] == [("Leeds", True)]

    press(page, "Delete")
    submit(page, "Delete")
    assert not owner.facts()


def test_guesses_wait_for_a_yes_or_a_no(visit, server, owner):
    owner.profile.add("I'm allergic to cats", source="inferred")
    owner.profile.add("I live in Oslo", source="inferred")
    page = visit(server)
    follow(page, "About me")
    guesses = page.locator(".guesses li")
    press(guesses.filter(has_text="Oslo"), "No")
    expect(guesses).to_have_count(1)
    press(guesses, "Yes")
    expect(page.locator(".fact")).to_contain_text("You confirmed it")
    assert known(server.api) == ["cats"]


def test_many_facts_come_in_batches_and_all_can_be_searched(visit, server, owner):
    owner.profile.set("likes", "书法")
    for number in range(59):
        owner.profile.set("likes", f"number {number}")
    page = visit(server)
    follow(page, "About me")
    expect(page.locator(".fact")).to_have_count(50)
    press(page, "Show more (10 left)")
    expect(page.locator(".fact")).to_have_count(60)
    page.get_by_role("searchbox").fill("書法")
    expect(page.locator(".fact .value")).to_have_text(["书法"])
    page.get_by_label("Goals").check()
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_a_child_has_a_birthday_and_a_growth_chart(visit, server, owner):
    page = visit(server)
    follow(page, "About me", "People")
    press(page, "Add someone")
    page.get_by_label("Name").fill("Ivy")
    page.get_by_label("Relationship").select_option(label="Daughter")
    soon = f"{days_ago(-10):%d %B}".lstrip("0")
    dialog(page).get_by_label("Birthday").fill(soon)
    submit(page, "Save")
    expect(page.locator(".card", has_text="Coming birthdays")).to_contain_text("Ivy")

    page.get_by_role("button", name="Ivy").click()
    press(page, "Edit")
    expect(dialog(page).get_by_label("Birthday")).to_have_value(soon)
    dialog(page).get_by_label("Birthday").fill("5 March 2020")
    submit(page, "Save")
    assert [(one.birthday, one.relationship) for one in owner.people.all()] == [("2020-03-05", "daughter")]

    for height, day in [("112 cm", ""), ("一米零五", "2024-05-01")]:
        page.get_by_role("button", name="Ivy").click()
        press(page, "Record growth")
        dialog(page).get_by_label("Height").fill(height)
        page.get_by_label("Measured on").fill(day)
        submit(page, "Save")
    page.get_by_role("button", name="Ivy").click()
    expect(page.locator(".chart title")).to_contain_text(["1 May 2024 一米零五", "112 cm"])

    dialog(page).get_by_role("button", name="112 cm").click()
    dialog(page).get_by_label("Height").fill("121 cm")
    submit(page, "Save")
    page.get_by_role("button", name="Ivy").click()
    dialog(page).get_by_role("button", name="一米零五").click()
    submit(page, "Remove this measurement")
    assert [one.value for one in owner.people.all()[0].growth] == ["121 cm"]

    page.get_by_role("button", name="Ivy").click()
    press(page, "Delete")
    submit(page, "Delete")
    assert not owner.people.all()


def test_measurements_are_read_as_people_say_them(visit, server, owner):
    heights = {
        "一米二": 120,
        "1米05": 105,
        "1,07 m": 107,
        "一百零五厘米": 105,
        "１１２ＣＭ": 112,
        "4 ft 2": 127,
        "tall": None,
    }
    weights = {"三十六斤": 18, "七斤二两": 3.6, "两公斤半": 2.5, "一百二十斤": 60, "7 lb 8 oz": 3.4, "3,400 g": 3.4}
    read = "async (given) => (await import('/lib/measures.js')).measure(...given)"
    page = visit(server)
    for attribute, amounts in [("height", heights), ("weight", weights)]:
        assert {words: page.evaluate(read, [attribute, words]) for words in amounts} == pytest.approx(amounts, abs=0.05)


def test_preferences_interests_and_mood(visit, server, owner):
    owner.turn("I'm so sad today", at=days_ago(20))
    owner.turn("I'm so happy today!", at=days_ago(1))
    page = visit(server)
    follow(page, "About me", "Replies")
    page.get_by_label("Concise").check()
    expect(page.locator("#toasts")).to_have_text("Saved.")
    assert owner.preferences() == {"verbosity": "concise"}

    follow(page, "Interests")
    page.get_by_label("A topic you enjoy").fill("kites")
    press(page, "Add")
    press(page, "Avoid: Kites")
    expect(page.get_by_text("Never brought up")).to_be_visible()
    assert [(one.topic, one.banned) for one in owner.interests.all()] == [("kites", True)]
    press(page, "Allow again: Kites")
    expect(page.get_by_text("Never brought up")).to_have_count(0)
    press(page, "Remove: Kites")
    expect(page.locator(".interest")).to_have_count(0)

    follow(page, "Mood")
    sad, happy = (dot.bounding_box() for dot in page.locator(".chart circle").all())
    assert sad["x"] < happy["x"]
    assert sad["y"] > happy["y"]
    page.get_by_label("7 days").check()
    expect(page.locator(".chart circle")).to_have_count(1)


def test_forgetting_clearing_and_erasing_each_ask_first(visit, server, owner):
    owner.turn("I live in Bath")
    owner.turn("I'm allergic to peanuts")
    page = visit(server)
    follow(page, "Controls")
    page.get_by_label("Forget a subject").fill("Bath")
    press(page, "Preview")
    expect(dialog(page)).to_contain_text("I live in Bath")
    assert known(server.api) == ["Bath", "peanuts"]
    submit(page, "Forget")
    assert transcript(server.api) == ["I'm allergic to peanuts"]

    press(page, "Clear")
    submit(page, "Delete")
    assert (transcript(server.api), known(server.api)) == ([], ["peanuts"])

    press(page, "Erase")
    press(dialog(page), "Erase everything")
    expect(page.get_by_label("I understand")).to_be_focused()
    assert known(server.api) == ["peanuts"]
    page.get_by_label("I understand").check()
    submit(page, "Erase everything")
    expect(page.get_by_role("button", name="Yes, remember me")).to_be_visible()
    assert not known(server.api)


def test_messages_are_read_again_on_request(visit, server, owner, misread):
    misread(owner, "I live in Bath", ("job", "Bath"))
    page = visit(server)
    follow(page, "Controls")
    press(page, "Read again")
    submit(page, "Read again")
    expect(page.get_by_text("Facts added: 1. Removed: 1.")).to_be_visible()
    assert [(fact.attribute, fact.value) for fact in owner.facts()] == [("home", "Bath")]


def test_import_and_export(visit, server, owner):
    page = visit(server)
    follow(page, "Controls")

    def choose(content):
        with page.expect_file_chooser() as chooser:
            press(page, "Choose a file")
        chooser.value.set_files({"name": "对话 #1.json", "mimeType": "application/json", "buffer": content})

    choose(b"not an export")
    expect(dialog(page).locator(".problem")).to_contain_text("对话 #1.json")
    press(page, "Close")
    choose(as_bytes([chatgpt("one", "I'm allergic to peanuts", "Noted.")]))
    expect(dialog(page)).to_contain_text("Imported 2 items and learnt 1 fact.")
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "1")
    press(page, "Close")

    with page.expect_download() as download:
        press(page, "Download")
    assert json.loads(download.value.path().read_bytes()) == server.api.get("/api/export").json()


def test_a_dialog_keeps_the_focus_and_gives_it_back(visit, server, owner):
    page = visit(server)
    follow(page, "About me")
    page.get_by_role("button", name="Add").press("Enter")
    expect(page.get_by_label("Say it in a sentence")).to_be_focused()
    for key in ["Tab"] * 6 + ["Shift+Tab"] * 6:
        page.keyboard.press(key)
        assert dialog(page).locator(":focus").count() == 1
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Add")).to_be_focused()


def test_language_and_theme_are_kept_and_both_languages_have_every_string(visit, server, owner):
    page = visit(server)
    follow(page, "Controls")
    page.get_by_label("Dark").check()
    page.get_by_label("简体中文").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("设置")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("设置")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    shape = """async (code) => JSON.stringify(
        (await import(`/strings/${code}.js`)).default, (_, value) => typeof value === "object" ? value : typeof value
    )"""
    assert json.loads(page.evaluate(shape, "zh")) == json.loads(page.evaluate(shape, "en"))


@pytest.mark.parametrize(("locale", "viewport"), [("en-GB", PHONE), ("zh-TW", DESKTOP)])
def test_every_view_fits_has_named_controls_and_no_machine_words(visit, server, owner, locale, viewport):
    lines = [
        "我女儿朵朵的生日是3月5日",
        "My mother-in-law is allergic to cats",
        "I love hiking",
        "I'm so tired and sad",
    ]
    owner.observe([Message("user", line, days_ago(0)) for line in lines])
    owner.profile.set("note", "long" * 60)
    owner.plans.add("Water the plants", "every weekday at 8", kind="reminder")
    page = visit(server, locale=locale, viewport=viewport)
    for route in ROUTES:
        page.goto(f"{server.url}/#/{route}")
        expect(page.locator(f"[href='#/{route}'][aria-current]").first).to_be_visible()
        page.locator("select").evaluate_all("lists => lists.forEach((list) => list.replaceChildren())")
        assert not MACHINE_WORDS.search(page.locator("#app").inner_text()), route
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], route
        unnamed = r"- (button|link|textbox|searchbox|combobox|switch|radio|checkbox)(?! \")"
        assert not re.search(unnamed, page.locator("#app").aria_snapshot()), route
