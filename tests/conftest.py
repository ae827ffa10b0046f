import os
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import settings

from postgres import Postgres, find_programs
from scripted import ScriptedModel
from talking import START
from zhiji import Zhiji
from zhiji.models.encoder import load_encoder
from zhiji.reader.claims import Claim
from zhiji.reader.passage import Context, read_passages
from zhiji.reader.reading import Reader
from zhiji.resources import Resources
from zhiji.settings import load_settings

MACHINE_SETTINGS = {"ZHIJI_MODEL_CACHE", "ZHIJI_ENCODER", "ZHIJI_THREADS"}


settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


def pytest_generate_tests(metafunc):
    if "store" in metafunc.fixturenames and metafunc.definition.get_closest_marker("both_databases"):
        metafunc.parametrize("store", ["sqlite", "postgresql"], indirect=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Skips are not allowed: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def own_settings(tmp_path_factory):
    """Keeps the developer's own key, config file and store out of reach."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ZHIJI_") and name not in MACHINE_SETTINGS]:
            patch.delenv(name)
        patch.setenv("ZHIJI_CONFIG_DIR", str(tmp_path_factory.mktemp("config")))
        patch.setenv("ZHIJI_STORE", str(tmp_path_factory.mktemp("default-store")))
        yield


@pytest.fixture(scope="session")
def encoder(own_settings):
    return load_encoder(load_settings())


@pytest.fixture(scope="session")
def resources():
    return Resources()


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip("PostgreSQL's server programs are not installed")
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def store(request, tmp_path):
    """Where an empty store can be opened. A test marked `both_databases` gets one of each kind."""
    if getattr(request, "param", "sqlite") == "postgresql":
        return request.getfixturevalue("postgres").new_store()
    return str(tmp_path / "store")


@pytest.fixture
def z(store):
    with Zhiji(store) as opened:
        yield opened


@pytest.fixture
def mei(z):
    return z.user("mei")


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture
def misread(monkeypatch):
    """Takes a turn in which the reader finds these claims, whatever the text says."""

    def say(user, text, *claims, at=START, confidence=0.9):
        read = Reader.read
        wrong = [Claim(name, value, text, confidence, about=next(iter(about), None)) for name, value, *about in claims]
        with monkeypatch.context() as patch:
            patch.setattr(Reader, "read", lambda *given: replace(read(*given), claims=wrong))
            return user.turn(text, at=at)

    return say


@pytest.fixture(scope="session")
def reading(encoder, resources):
    """What the real reader makes of a text, on a Monday."""
    packaged = Reader(load_settings(), resources)

    def read(text, reader=packaged, **context):
        return reader.read(
            read_passages(encoder, [text], 512)[0], Context(datetime(2026, 3, 2, 4, tzinfo=UTC), **context)
        )

    return read
