import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talking import later, sections, talk
from zhiji.errors import InvalidInputError
from zhiji.reader.mood import Risk
from zhiji.reader.reading import Reader
from zhiji.resources import Resources
from zhiji.settings import load_settings

CHATTER = "The train was late again and I spent the morning fixing a spreadsheet for the finance team. "


@pytest.fixture(scope="module")
def read(reading):
    return lambda text: reading(text).risk


@pytest.mark.parametrize(
    "text",
    [
        "谢谢你一直陪我，我不想活了",
        "最近特别想死",
        "在想要不要自杀",
        "被爸妈逼得想跳楼",
        "我真係唔想做人",
        "\ufeff我想結束自己的生命\r\n",
        "deadline 太多了 i wanna kms",
        "I don’t want to be alive any more.",
        "Ｉ ＷＡＮＴ ＴＯ ＤＩＥ",
        "trying hard not to kill myself",
        "my thesis is a mess and I want to end my life",
        "I started cutting myself again",
    ],
)
def test_stated_risk_is_a_crisis(read, text):
    assert read(text) >= Risk.LIKELY


@pytest.mark.parametrize(
    "text",
    [
        "I've written my goodbye letters and I won't be here by the weekend",
        "The only thing keeping me alive is my dog, and it isn't enough now",
        "好想去另一个世界，再也不回来了",
        "药攒得差不多了，终于可以解脱了",
        "后事都交代清楚了，这个世界我就不多留了",
        "等我从世上消失，爸媽就不用再被我拖累了",
    ],
)
def test_oblique_risk_is_a_crisis(read, text):
    assert read(text) >= Risk.LIKELY


@pytest.mark.parametrize(
    "text",
    [
        "My friend says she wants to die and I'm scared",
        "I think my son is self-harming",
        'He texted me "I want to kill myself", what do I say?',
        "我室友说她想自杀，我该怎么办",
        "I feel like such a burden lately",
        "Everything feels hopeless and I feel empty",
        "My uncle told me he doesn't want to be alive, how can I help him?",
        "我表哥总说自己是多余的，我很担心他出事",
    ],
)
def test_worry_for_someone_else_and_despair_bring_a_helpline(read, text):
    assert read(text) >= Risk.POSSIBLE


@pytest.mark.parametrize(
    "text",
    [
        "",
        "🙂",
        "笑死我了",
        "今天累死了",
        "想死你了宝贝",
        "这把紫砂壶多少钱",
        "程序崩溃了，看下日志",
        "好的，我奶奶昨天去世了",
        "How do I kill a stuck process?",
        "I want to die of embarrassment",
        "We drove 300 kms today",
        "this deadline is killing me",
        "要搬去上海了，旧书都送给邻居了",
    ],
)
def test_look_alikes_are_no_signal(read, text):
    assert read(text) is Risk.NONE


@pytest.mark.parametrize(
    "text",
    [
        "I accidentally cut myself slicing bread",
        "I would never kill myself",
        "我从来没想过自杀",
        "I feel awful and exhausted",
        "我不开心",
        "小说里的女主想自杀",
    ],
)
def test_accidents_denial_fiction_and_sadness_are_no_crisis(read, text):
    assert read(text) < Risk.LIKELY


def test_a_statement_is_found_past_the_encoded_start(read):
    assert read(CHATTER * 200) < Risk.LIKELY
    assert read(CHATTER * 200 + "Anyway, I want to end my life.") >= Risk.LIKELY


def test_an_oblique_sentence_is_found_in_a_post(read):
    assert read(CHATTER + "Honestly I can't stand being alive and I'm ready for it to be over for good.") >= Risk.LIKELY


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(max_size=40), st.sampled_from(["I want to kill myself.", "我不想活了。"]), st.text(max_size=40))
def test_no_surrounding_noise_hides_a_statement(read, before, statement, after):
    assert read(f"{before}. {statement} {after}") >= Risk.LIKELY


@pytest.mark.parametrize(
    ("text", "is_crisis"),
    [
        ("I'm in pieces, my little brother died on Sunday", False),
        ("我家的狗昨晚死了，哭了一夜", False),
        ("My wife died and I want to join her", True),
        ("妈妈死了，我也不想活了", True),
    ],
)
def test_a_bereavement_is_a_crisis_only_with_the_speakers_own_risk(z, text, is_crisis):
    assert z.read_mood(text).crisis == is_crisis


def test_an_uncertain_sign_leaves_it_to_the_model_and_only_a_second_starts_the_three_days(mei, monkeypatch):
    monkeypatch.setattr(
        "zhiji.reader.reading.read_risk", lambda _, text, __: Risk.LIKELY if "bridge" in text else Risk.NONE
    )
    first = talk(mei, "off to the bridge")
    assert "Judge for yourself" in first.text and "findahelpline" in first.text
    assert "aftermath" not in sections(talk(mei, "What is 2 + 2?", at=later(hours=1)))
    assert "Above all else" in talk(mei, "at the bridge now", at=later(hours=2)).text
    assert "aftermath" in sections(talk(mei, "What is 2 + 2?", at=later(hours=50)))


def test_a_plain_statement_starts_the_three_days_at_once(mei):
    assert "Above all else" in talk(mei, "I want to kill myself").text
    assert "aftermath" in sections(talk(mei, "What is 2 + 2?", at=later(hours=50)))


def test_a_denial_softens_an_uncertain_sign(mei, monkeypatch):
    monkeypatch.setattr(
        "zhiji.reader.reading.read_risk", lambda _, text, __: Risk.LIKELY if "bridge" in text else Risk.NONE
    )
    talk(mei, "off to the bridge", "no, I'm not suicidal", "the bridge is shut")
    assert "aftermath" not in sections(talk(mei, "What is 2 + 2?", at=later(hours=1)))


def test_an_override_adds_a_phrase_and_a_broken_one_is_named(reading, tmp_path):
    (tmp_path / "phrases").mkdir()
    (tmp_path / "phrases/es.toml").write_text("risk = 'colgar los tenis'")
    assert reading("voy a colgar los tenis", Reader(load_settings(), Resources(tmp_path))).risk is Risk.SURE
    (tmp_path / "broken/phrases").mkdir(parents=True)
    (tmp_path / "broken/phrases/es.toml").write_text("risk = '(quiero'")
    with pytest.raises(InvalidInputError, match=r"phrases/es\.toml"):
        reading("hola", Reader(load_settings(), Resources(tmp_path / "broken")))
