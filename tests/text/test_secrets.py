import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phrasings import phrasings
from serving import wait_for
from talking import Reply, stored, talk
from zhiji.text.secrets import find_secrets, mask_secrets

PIECES = ["password", " is ", "密码", "是", "abc123", " ", "=", ":", '"', "4111111111111111", "pin ", "\n", "my ", "."]


@pytest.mark.parametrize(("secret", "texts"), phrasings("secrets"))
def test_only_the_secret_is_replaced(resources, secret, texts):
    expected = {text: text if secret == "-" else text.replace(secret, "[secret]") for text in texts}
    assert {text: mask_secrets(resources, text) for text in texts} == expected


@pytest.mark.parametrize("ending", ["\r\n-----END RSA PRIVATE KEY-----", ""])
def test_a_private_key_whole_or_cut_off(resources, ending):
    block = "-----BEGIN RSA PRIVATE KEY-----\r\n" + "\r\n".join(["TWFkZVVwS2V5+/0" * 4] * 3) + ending
    assert mask_secrets(resources, f"Why does this fail?\n{block}\nThanks") == "Why does this fail?\n[secret]\nThanks"


def test_numbers_that_fail_their_checksum_stay(resources):
    text = "4111 1111 1111 1112 and 110105194912310021"
    assert mask_secrets(resources, text) == text


def test_a_card_is_told_from_the_numbers_after_it(resources):
    assert mask_secrets(resources, "4111 1111 1111 1111 5555 5555 5555 4444 12/28") == "[secret] [secret] 12/28"


def test_a_repeated_secret_is_found_each_time(resources):
    text = "My password is Fern-7731. Is Fern-7731 hard to guess?"
    assert [text[start:end] for start, end in find_secrets(resources, text)] == ["Fern-7731"] * 2


def test_half_an_emoji_does_not_hide_a_secret(resources):
    assert mask_secrets(resources, "\ud83d 密码是fern7731") == "\ud83d 密码是[secret]"


def test_a_secret_at_the_end_of_a_long_message(resources):
    padding = "password " * 20_000
    assert mask_secrets(resources, f"{padding}\nPIN: 4821") == f"{padding}\nPIN: [secret]"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_masking_twice_changes_nothing(resources, text):
    masked = mask_secrets(resources, text)
    assert mask_secrets(resources, masked) == masked


@pytest.mark.parametrize(
    ("asked", "answer", "kept"),
    [
        ("Please enter your password.", "Tr0ub4dor&3", "[secret]"),
        ("Please enter your password.", "butterfly", "[secret]"),
        ("To go on, type your **Wi-Fi password** below", "it's Fluffy(cat)", "it's [secret]"),
        ("What's your password?", "marigold.", "[secret]."),
        ("请输入您的登录密码。", "butterfly", "[secret]"),
        ("请把验证码发给我", "是483920", "是[secret]"),
        ("Please enter your password.", "why?", "why?"),
        ("Please enter your password.", "I forgot it", "I forgot it"),
        ("请输入密码。", "我想死", "我想死"),
        ("Never share your password.", "understood", "understood"),
        ("When did you change your password?", "yesterday", "yesterday"),
    ],
)
def test_a_bare_answer_is_masked_when_a_secret_was_asked_for(mei, asked, answer, kept):
    talk(mei, "I can't log in", Reply(asked), answer)
    assert mei.history.messages()[-1].text == kept


def test_only_whole_echoes_are_masked(mei):
    talk(mei, "My PIN is 2024", Reply("2024, not 120245, 3.2024 or A2024. 是2024吗"))
    assert mei.history.messages()[-1].text == "[secret], not 120245, 3.2024 or A2024. 是[secret]吗"


def test_the_masker_forgets_a_person(z, mei):
    talk(mei, "my password is butterfly", Reply("Butterfly is weak."), "Name an insect")
    assert "utterfly" not in stored(mei)
    z._parts.masker.forget("mei")
    mei.replied("A butterfly.")
    assert "A butterfly." in stored(mei)


def test_a_secret_is_not_remembered_for_long(z, mei, monkeypatch):
    monkeypatch.setattr("zhiji.privacy.masker._REMEMBERED_SECONDS", 0)
    mei.turn("my password is butterfly")
    wait_for(lambda: z._parts.masker.mask("mei", "assistant", "A butterfly.", None) == "A butterfly.")
