import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhiji.errors import InvalidInputError
from zhiji.reader.fusion import fuse
from zhiji.types import Emotion, Mood, Strain, Valence

SAD = Mood(Emotion.SADNESS, Valence.NEGATIVE, confidence=0.9, intensity=0.6, cause="I failed")


@pytest.fixture(scope="module")
def read(reading):
    return lambda text: reading(text).mood


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("今天玩得特别开心", "joy"),
        ("我被录取了！", "joy"),
        ("I got the offer!!", "joy"),
        ("我不怎么快乐", "sadness"),
        ("知道了。对了我二叔上礼拜过世了", "sadness"),
        ("Alright, my aunt died yesterday", "sadness"),
        ("他们又骗我，真是气死人了", "anger"),
        ("I'm furious with my landlord", "anger"),
        ("我怕明天的手术出问题", "fear"),
        ("I'm scared about the results", "fear"),
        ("天哪，他居然会说六种语言", "surprise"),
        ("Wow, I never expected that", "surprise"),
        ("累进税率是怎么算的", "neutral"),
        ("Where is the nearest pharmacy?", "neutral"),
    ],
)
def test_label(read, text, label):
    assert read(text).label == label


def test_politeness_machines_other_people_denials_and_material_are_seldom_a_mood(read):
    texts = [
        "麻烦把这段缩写一下，谢谢",
        "Thanks so much! What about Python 3.12?",
        "内核崩溃了，这是dump",
        "My computer died, how do I recover the files?",
        "我女朋友很担心她的论文",
        "My roommate is super stressed, what can I do for her?",
        "我完全不累",
        "I'm not really stressed",
        "翻译成英文：我今天特别难过，什么都不想做",
        "Summarize this: I was laid off yesterday. I feel terrible and cried all night.",
        "Write a haiku about grief",
        "",
    ]
    moods = {text: read(text) for text in texts}
    wrong = [text for text, mood in moods.items() if mood.valence != "neutral" or mood.strain or mood.cause]
    assert len(wrong) <= 1, wrong


@pytest.mark.parametrize("text", ["真不错，又被老板骂了一顿", "Great, I broke the build again"])
def test_sarcasm_is_negative(read, text):
    assert read(text).valence == "negative"


@pytest.mark.parametrize(
    ("text", "strain"),
    [
        ("事儿太多了，根本忙不完", {"stressed"}),
        ("I'm drowning in assignments", {"stressed"}),
        ("我好累，帮我总结一下这篇文章", {"tired"}),
        ("I can't keep my eyes open", {"tired"}),
        ("压力好大，好累", {"stressed", "tired"}),
        ("I'm not sleepy, but I am so stressed", {"stressed"}),
    ],
)
def test_strain(read, text, strain):
    assert read(text).strain == strain


def test_spelling_does_not_matter(read):
    plain, typed = read("压力好大,deadline快到了!"), read("壓力好大，ＤＥＡＤＬＩＮＥ快到了！")
    assert (typed.label, typed.strain, typed.confidence) == (plain.label, plain.strain, plain.confidence)


@pytest.mark.parametrize(
    ("mild", "grave"),
    [("外卖有点凉了，有点烦", "我妈妈昨天去世了"), ("The bus is late, a bit annoying", "My mother died yesterday")],
)
def test_a_loss_is_more_intense_than_a_complaint(read, mild, grave):
    assert 0 < read(mild).intensity < 0.5 < read(grave).intensity


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("好難過，面試又被拒了，幫我改改履歷", "面試又被拒了"),
        (
            "I'm so sad. My best friend is moving to Canada. Can you suggest a gift?",
            "My best friend is moving to Canada",
        ),
        ("So happy! I passed my nursing exam", "I passed my nursing exam"),
    ],
)
def test_cause_is_what_happened_in_their_own_spelling(read, text, cause):
    assert read(text).cause == cause


def test_a_feeling_after_a_long_paste_is_heard(read):
    mood = read("INFO worker started on port 8080\n" * 2000 + "I'm so exhausted")
    assert (mood.strain, mood.cause) == ({"tired"}, "I'm so exhausted")


PIECES = [
    "我",
    "不",
    "好累",
    "开心",
    "I'm ",
    "not ",
    "sad",
    "，",
    "!",
    "\n",
    " ",
    '"',
    "```",
    "😭",
    "translate: ",
    "x" * 90,
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_well_formed_mood(read, text):
    mood = read(text)
    assert 0 <= mood.confidence <= 1
    assert 0 <= mood.intensity <= 1
    assert mood.cause is None or (mood.cause in text and 0 < len(mood.cause) <= 80)
    assert mood.label != "neutral" or (mood.valence, mood.cause) == ("neutral", None)


def test_a_host_that_agrees_raises_confidence_and_adds_strain():
    fused = fuse(SAD, Mood(Emotion.SADNESS, confidence=0.5, strain=frozenset({Strain.TIRED})))
    assert fused.confidence > SAD.confidence
    assert (fused.valence, fused.strain, fused.cause) == ("negative", {"tired"}, "I failed")


def test_a_shaking_voice_outweighs_flat_words(mei):
    mood = mei.turn("I'm fine", mood=Mood(label="fear", confidence=0.7)).mood
    assert (mood.label, mood.valence) == ("fear", "negative")
    assert 0 < mood.confidence < 0.7


def test_an_unsure_host_only_lowers_confidence():
    fused = fuse(SAD, Mood(Emotion.JOY, confidence=0.3))
    assert fused.label == "sadness"
    assert fused.confidence < SAD.confidence
    assert fuse(SAD, Mood()) == SAD


@pytest.mark.parametrize("host", [Mood(label="smug"), Mood(confidence=70), Mood(intensity=float("nan"))])
def test_a_malformed_host_reading_is_refused(host):
    with pytest.raises(InvalidInputError, match="mood"):
        fuse(SAD, host)
