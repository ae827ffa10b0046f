"""Plans, reminders and who is who, in a real browser."""

from datetime import UTC, datetime, time, timedelta

from playwright.sync_api import expect

from browsing import browser as browser
from browsing import dialog, follow, press, say, submit
from browsing import owner as owner
from browsing import visit as visit
from serving import server as server


def test_reminders_are_set_changed_and_delivered(visit, server, owner):
    owner.profile.set("timezone", "UTC+0")
    owner.plans.add("Feed the cat", "in 20 minutes", kind="reminder", at=datetime.now(UTC) - timedelta(minutes=21))
    page = visit(server)
    expect(page.locator(".prose")).to_contain_text("Feed the cat")

    say(page, "Remind me in 3 days at 9am to send the contract")
    expect(page.locator(".learnt li", has_text="Reminder")).to_contain_text("09:00")
    press(page, "Edit your message")
    dialog(page).get_by_label("Message").fill("Remind me in 3 days at 10am to send the contract")
    submit(page, "Send")
    expect(page.locator(".learnt li", has_text="Reminder")).to_contain_text("10:00")
    assert [plan.starts.time() for plan in owner.plans.all(kind="reminder", state="upcoming")] == [time(10)]

    follow(page, "About me", "Plans")
    page.get_by_role("button", name="contract").click()
    press(page, "Edit")
    dialog(page).get_by_label("When").fill("every Monday at 8am")
    submit(page, "Save")
    expect(page.get_by_role("button", name="contract")).to_contain_text("08:00 · Every week · Mon")

    press(page, "Add")
    dialog(page).get_by_label("Event").check()
    dialog(page).get_by_label("What").fill("Dentist")
    dialog(page).get_by_label("When").fill("in 5 days")
    submit(page, "Save")
    with page.expect_download() as download:
        press(page, "Download as a calendar")
    assert "SUMMARY:Dentist" in download.value.path().read_text(encoding="utf-8")
    page.get_by_role("button", name="Dentist").click()
    submit(page, "Call off")
    expect(page.locator(".card", has_text="Done or called off")).to_contain_text("Dentist")
    assert [plan.state for plan in owner.plans.all(kind="event")] == ["called_off"]


def test_people_are_merged_and_split(visit, server, owner):
    owner.people.add("Robin", "sister")
    owner.people.add("Bobbie", phone="555 0100")
    page = visit(server)
    follow(page, "About me", "People")
    page.get_by_role("button", name="Bobbie").click()
    press(page, "Merge")
    dialog(page).get_by_label("Bobbie is the same person as").select_option(label="Robin · Sister")
    submit(page, "Merge")
    page.locator(".person").click()
    expect(dialog(page)).to_contain_text("Also calledBobbie")

    press(page, "Split")
    dialog(page).get_by_role("combobox").select_option(label="Colleague")
    dialog(page).get_by_label("555 0100").check()
    submit(page, "Split")
    people = [(one.name, one.relationship, one.phone) for one in owner.people.all()]
    assert people == [("Robin", "sister", None), ("Robin", "colleague", "555 0100")]
