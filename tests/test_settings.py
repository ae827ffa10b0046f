import pytest

from zhiji import Zhiji
from zhiji.errors import InvalidInputError
from zhiji.settings import load_settings


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHIJI_CONFIG_DIR", str(tmp_path))
    return tmp_path / "config.toml"


def test_arguments_beat_variables_which_beat_the_file(config, monkeypatch):
    config.write_bytes('\ufeffModel = "file"\r\n\r\npersona = "图书管理员"\r\nregion = "GB"\r\n'.encode())
    monkeypatch.setenv("ZHIJI_MODEL", "variable")
    monkeypatch.setenv("ZHIJI_REGION", "US")
    settings = load_settings(region="CN", model=None)
    assert (settings.persona, settings.model, settings.region) == ("图书管理员", "variable", "CN")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("modle = 'x'", "modle"),
        ("timezone = 'Mars'", "Mars"),
        ("upstream = 'localhost'", "http://"),
        ("model = ", "line 1"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(config, text, cause):
    config.write_text(f"{text}\n")
    with pytest.raises(InvalidInputError, match=cause):
        load_settings()


def test_a_folder_overrides_packaged_data(store, tmp_path):
    (tmp_path / "signs").mkdir()
    (tmp_path / "signs" / "fr.toml").write_text("learning_style = 'apprendre'")
    with Zhiji(store, overrides=tmp_path) as z:
        z.user("mei").profile.set("learning_style", "diagrams")
        assert "diagrams" not in z.user("mei").turn("je veux manger").text
        assert "diagrams" in z.user("mei").turn("je veux apprendre").text
