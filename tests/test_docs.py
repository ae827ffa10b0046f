"""Runs the Python blocks of each page, in order and sharing their names, in an empty folder with an empty store.

A comment on the line before a block changes that: `<!-- test: model -->` gives the page a scripted chat model (as
ZHIJI_UPSTREAM), and `<!-- test: skip -->` leaves the block out, though it must still compile. A page under docs/ may
take `z` and `mei` as given; a README may not.
"""

import re
import socket
import sysconfig
from contextlib import ExitStack
from os import pathsep
from pathlib import Path

import pytest

from zhiji import Zhiji

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?:^<!-- test: (?P<mark>\w+) -->\s*)?^```python\n(?P<code>.*?)^```", re.M | re.S)


def blocks(page):
    """Each with its mark, and padded so that a traceback gives the page's own line numbers."""
    text = page.read_text(encoding="utf-8")
    return [
        (found["mark"], "\n" * text.count("\n", 0, found.start("code")) + found["code"])
        for found in BLOCK.finditer(text)
    ]


PAGES = [page for page in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")]) if blocks(page)]


@pytest.fixture
def own_servers_only(encoder, monkeypatch):
    """An example that names a port must not reach whatever the developer has running there."""
    own, listen, connect = set(), socket.socket.listen, socket.socket.connect

    def listen_and_note(self, *backlog):
        listen(self, *backlog)
        own.add(self.getsockname()[:2])

    def connect_if_own(self, address):
        if address[:2] not in own:
            pytest.fail(f"The example connects to {address}. Mark its block `<!-- test: skip -->`.")
        connect(self, address)

    monkeypatch.setattr(socket.socket, "listen", listen_and_note)
    monkeypatch.setattr(socket.socket, "connect", connect_if_own)


@pytest.mark.usefixtures("own_servers_only")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_examples_run(page, store, tmp_path, monkeypatch, request):
    marks = {mark for mark, _ in blocks(page)}
    assert marks <= {None, "model", "skip"}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZHIJI_STORE", store)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=pathsep)
    if "model" in marks:
        monkeypatch.setenv("ZHIJI_UPSTREAM", request.getfixturevalue("model").url)
        monkeypatch.setenv("ZHIJI_MODEL", "scripted")
    names = {"__name__": "__main__"}
    with ExitStack() as opened:
        if page.parent != ROOT:
            z = opened.enter_context(Zhiji())
            names |= {"z": z, "mei": z.user("mei")}
        opened.callback(lambda: [value.close() for value in names.values() if isinstance(value, Zhiji)])
        for mark, code in blocks(page):
            compiled = compile(code, str(page), "exec")
            if mark != "skip":
                exec(compiled, names)
