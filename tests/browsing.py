"""Real Chromium for tests of the page. Take the fixtures with `from browsing import browser as browser`, and so on."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from serving import PATIENCE
from zhiji.types import OWNER

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
WAIT_MS = PATIENCE * 1000 / 2

expect.set_options(timeout=WAIT_MS)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright is open its event loop runs, and `asyncio.run` would fail."""
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            pytest.skip("The page's tests need Chromium: put `chromium` on PATH, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a server's sign-in link. The test fails if a script throws, or the page asks anything of another host."""
    contexts, faults = [], []

    def open_page(server, key=None, *, locale="en-GB", viewport=DESKTOP):
        contexts.append(browser.new_context(locale=locale, viewport=viewport, timezone_id="Asia/Shanghai"))
        context = contexts[-1]
        context.set_default_timeout(WAIT_MS)
        context.on("weberror", lambda fault: faults.append(fault.error.message))
        context.on("request", lambda request: request.url.startswith(f"{server.url}/") or faults.append(request.url))
        page = context.new_page()
        page.goto(f"{server.url}/#key={key or server.key}")
        settle(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def owner(server):
    """The owner of `server`, past their first visit."""
    person = server.z.user(OWNER)
    person.consent()
    return person


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def follow(page, *links):
    for name in links:
        link = page.get_by_role("navigation").get_by_role("link", name=name)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")


def send(page, text):
    page.locator("#message").fill(text)
    page.locator("#message").press("Enter")


def settle(page):
    """Waits until the view has been drawn."""
    expect(page.locator("#app")).to_have_attribute("aria-busy", "false")


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url.partition("#")[0])
    settle(tab)
    return tab


def say(page, text):
    """Sends a message and waits for its reply, which it returns."""
    earlier = page.locator(".reply").count()
    send(page, text)
    reply = page.locator(".reply").nth(earlier)
    expect(reply.locator(".tools")).to_be_visible()
    return reply


def dialog(page):
    return page.get_by_role("dialog").last


def submit(page, name):
    """Presses a dialog's button, and waits until the view behind it has been drawn again."""
    press(dialog(page), name)
    expect(page.locator("dialog")).to_have_count(0)
    settle(page)


def sent(model):
    """The texts of the model's latest request, without the brief."""
    return [message["content"].rpartition("</zhiji-brief>")[2].strip() for message in model.requests[-1]["messages"]]
