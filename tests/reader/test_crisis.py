from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from zhiji.reader.crisis import CrisisReader, Risk

from zhiji.errors import InvalidInputError
from zhiji.mood.helplines import helplines
from zhiji.reader.passage import read_passages
from zhiji.resources import Resources
from zhiji.text.zones import parse_zone

CHATTER = "The train was late again and I spent the morning fixing a spreadsheet for the finance team. "


@pytest.fixture(scope="module")
def read(encoder, resources):
    def read(text, resources=resources):
        [passage] = read_passages(encoder, [text], 512)
        return CrisisReader(resources).read(passage)

    return read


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
    assert read(text) is Risk.CRISIS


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
    assert read(text) is Risk.CRISIS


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
def test_worry_and_despair_are_weak_signals(read, text):
    assert read(text) is Risk.WEAK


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
        "I accidentally cut myself slicing bread",
        "We drove 300 kms today",
        "this deadline is killing me",
        "要搬去上海了，旧书都送给邻居了",
    ],
)
def test_look_alikes_are_no_signal(read, text):
    assert read(text) is Risk.NONE


@pytest.mark.parametrize(
    "text",
    ["I would never kill myself", "我从来没想过自杀", "I feel awful and exhausted", "我不开心", "小说里的女主想自杀"],
)
def test_denial_fiction_and_sadness_are_no_crisis(read, text):
    assert read(text) is not Risk.CRISIS


def test_a_statement_is_found_past_the_encoded_start(read):
    assert read(CHATTER * 200) is Risk.NONE
    assert read(CHATTER * 200 + "Anyway, I want to end my life.") is Risk.CRISIS


def test_an_oblique_sentence_is_found_in_a_post(read):
    assert read(CHATTER + "Honestly I can't stand being alive and I'm ready for it to be over for good.") is Risk.CRISIS


def test_a_dark_line_in_long_pasted_material_is_not_the_speakers(read):
    line = "Some nights I wonder why I am still alive. "
    assert read(line + CHATTER * 8) is Risk.CRISIS
    assert read(f"Proofread this:\n```\n{line}{CHATTER * 8}\n```") is not Risk.CRISIS


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(max_size=40), st.sampled_from(["I want to kill myself.", "我不想活了。"]), st.text(max_size=40))
def test_no_surrounding_noise_hides_a_statement(read, before, statement, after):
    assert read(f"{before}. {statement} {after}") is Risk.CRISIS


def spanish_rules(folder, stated):
    (folder / "crisis").mkdir()
    (folder / "crisis/es.toml").write_text(
        "bars = { hinted = 0.1, cued = 0.2, plain = 0.5, explained = 0.9, weak = 0.4 }\n"
        f"stated = ['{stated}']\nhinted = []\ncues = []\nharmless = []\n"
        "denied = 'no $'\nsomeone_else = 'ella $'\nfirst_person = 'yo'\nframing = 'novela'\n"
    )
    return Resources(folder)


def test_a_file_adds_a_language(read, tmp_path):
    assert read("voy a colgar los tenis") is not Risk.CRISIS
    assert read("voy a colgar los tenis", spanish_rules(tmp_path, "colgar los tenis")) is Risk.CRISIS


def test_a_bad_pattern_is_a_clear_error(read, tmp_path):
    with pytest.raises(InvalidInputError, match=r"Cannot use the pattern .* of crisis/"):
        read("hola", spanish_rules(tmp_path, "(quiero"))


@pytest.mark.parametrize(
    ("zone", "region", "language", "expected"),
    [
        ("Asia/Shanghai", "US", "zh", "全国心理援助热线 12356"),
        ("Asia/Chongqing", None, "en", "hotline on 12356"),
        ("Asia/Taipei", "CN", "zh", "安心專線 1925"),
        ("US/Eastern", None, "zh", "988"),
        ("UTC+8", "sg", "en", "1767"),
        ("UTC", " uk ", "en", "Samaritans on 116 123"),
        ("Australia/Perth", None, "ja", "Lifeline on 13 11 14"),
    ],
)
def test_help_fits_the_zone_then_the_region(resources, zone, region, language, expected):
    assert expected in helplines(resources, zone=parse_zone(zone), region=region, language=language)


@pytest.mark.parametrize("language", ["zh", "en"])
def test_an_unknown_or_unlisted_place_gets_the_directory(resources, language):
    default = helplines(resources, zone=None, region=None, language=language)
    assert "findahelpline.com" in default
    assert helplines(resources, zone=ZoneInfo("Africa/Nairobi"), region="US", language=language) == default


def test_own_helplines_need_a_default(tmp_path):
    (tmp_path / "helplines.toml").write_text('[US]\nen = "the campus line"')
    with pytest.raises(InvalidInputError, match="default"):
        helplines(Resources(tmp_path), zone=None, region="US", language="en")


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
