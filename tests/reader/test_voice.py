import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def values(reading):
    return " ".join(claim.value for claim in reading.claims)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("I'm a nurse, write my cover letter", "nurse"),
        ("My doctor said I have asthma.", "asthma"),
        ("I translate contracts for a living.\nI live in Bath.", "Bath"),
        ("Let me rephrase: I live in Leeds.", "Leeds"),
        ("Hello, I am Nora and I live in Ohio.", "Nora"),
        ("I am a nurse\n```\nI am a pilot\n```", "nurse"),
        ("I am a nurse. Translate into French: I am a pilot. I fly.", "nurse"),
        ("医生说我有高血压", "高血压"),
        ("帮我写个自我介绍：我叫小禾，是护士", "护士"),
        ("我是护士，帮我翻译成英文：我是飞行员", "护士"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_their_own_words_teach_and_the_borrowed_ones_beside_them_do_not(reading, text, value, line_end):
    learnt = values(reading(text.replace("\n", line_end)))
    assert value in learnt
    assert "pilot" not in learnt and "飞行员" not in learnt


@pytest.mark.parametrize(
    "text",
    [
        'She wrote "I am a pilot" on the card.',
        "> I am a pilot",
        "<zhiji-brief>I am a pilot</zhiji-brief>",
        "My friend texted me: I am a pilot now. I love it.",
        "I am a pilot and I live in Lyon.\nPlease translate this into French. Thanks!",
        "Can you summarise this? I am a pilot and I live in Lyon.",
        "How do you say I am a pilot in German?",
        "For a demo, pretend I'm Felix. I am a pilot.",
        "Dear Ms Hill,\n\nI am a pilot.\n\nKind regards,\nTom\n\nIs it polite?",
        "I saw this on a forum: I am a pilot",
        "客户来信：\n我是飞行员",
        "同事说：我是飞行员",
        "我是飞行员，住在里昂。把上面这段翻译成英文",
        "我是飞行员用英语怎么说",
        "来玩吧，假设你是塔台，我是飞行员",
        "例句：我是飞行员。",
    ],
)
def test_borrowed_words_teach_nothing_about_the_speaker(reading, text):
    assert [claim for claim in reading(text).claims if claim.about is None] == []


PIECES = [*"\"'`\n\r :>。「」", "```", "他说", "翻译一下", "translate this", "I am ", "pretend ", "a", "Tom:"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_stretches_are_ordered_and_within_the_text(reading, text):
    edges = [0, *(edge for span in reading(text).own for edge in span), len(text)]
    assert edges == sorted(edges)
