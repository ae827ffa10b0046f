import os

import pytest

from scripted import ScriptedModel
from zhiji import Zhiji
from zhiji.models.encoder import load_encoder
from zhiji.resources import Resources
from zhiji.settings import load_settings

MACHINE_SETTINGS = {"ZHIJI_MODEL_CACHE", "ZHIJI_ENCODER", "ZHIJI_THREADS"}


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


@pytest.fixture
def store(tmp_path):
    """Where an empty store can be opened."""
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
