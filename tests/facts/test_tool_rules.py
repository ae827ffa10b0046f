import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phrasings import phrasings
from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.facts.tool_rules import MAX_CHARACTERS, MAX_VALUES, ToolRules
from zhiji.resources import Resources
from zhiji.text.attributes import attributes


@pytest.fixture(scope="module")
def rules(resources):
    return ToolRules(resources)


def fired(rules, name, arguments):
    return [verdict for verdict in rules.evaluate(name, arguments) if verdict.fired]


@pytest.mark.parametrize(("reading", "calls"), phrasings("tool_calls"))
def test_evidence_and_near_misses(rules, reading, calls):
    def describe(call):
        return " ".join(verdict.rule.id.partition("_")[0] for verdict in fired(rules, *call.split(" ", 1))) or "-"

    assert {call: describe(call) for call in calls} == dict.fromkeys(calls, reading)


def test_every_rule_gives_a_verdict_on_a_known_attribute(rules, resources):
    verdicts = rules.evaluate("clock", None)
    assert len(verdicts) == 5
    assert {verdict.rule.attribute for verdict in verdicts} <= attributes(resources).keys()
    assert {each.rule.offer.id for each in verdicts if each.rule.offer} == {"travel_guide", "blood_pressure_reminders"}


@pytest.mark.parametrize(
    ("name", "note", "reason"),
    [
        ("web_search", "rent", "Wrong kind of tool"),
        ("finance", "groceries", "No keyword"),
        ("finance", "we have no mortgage", "negated"),
        ("finance", "rent a van", "excluded"),
        ("finance", "April rent", "mention rent"),
    ],
)
def test_the_reason_says_why(rules, name, note, reason):
    reasons = {verdict.rule.id: verdict.reason for verdict in rules.evaluate(name, {"note": note})}
    assert reason in reasons["housing_from_spending"]


def test_synonyms_and_one_expense_count_once(rules):
    assert fired(rules, "finance", ["nappies", "Diapers", "尿不湿"])[0].keywords == ("nappies",)
    assert fired(rules, "finance", "kindergarten tuition")[0].keywords == ("kindergarten",)
    assert fired(rules, "finance", "奶粉和童装")[0].keywords == ("formula", "children's clothes")


def test_the_quote_is_the_clause_as_typed(rules):
    assert fired(rules, "記帳", {"note": "午飯三十，還房貸八千，打車二十"})[0].quote == "還房貸八千"


def test_a_search_within_a_bank_is_not_a_web_search(rules):
    assert not fired(rules, "bank.searchTransactions", {"q": "hotels"})


def test_a_number_is_read_with_its_key(rules):
    assert fired(rules, "health", {"systolic": 158})[0].keywords == ("a high reading",)
    assert not fired(rules, "health", {"systolic": 118, "steps": 158, "hypertension": False})


def test_broken_json_is_read_as_text(rules):
    assert fired(rules, "finance", '{"note": "mortgage')


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.sampled_from([lambda x: [1, x], lambda x: {"a": x}, lambda x: json.dumps([x])]), max_size=6))
def test_nesting_does_not_change_the_verdict(rules, wrappers):
    arguments = "交房租"
    for wrap in wrappers:
        arguments = wrap(arguments)
    assert rules.evaluate("finance", arguments) == rules.evaluate("finance", "交房租")


def test_arguments_past_a_limit_are_refused(rules):
    cycle = []
    cycle.append(cycle)
    for arguments in (cycle, "[" * 50_000, "x" * (MAX_CHARACTERS + 1), [None] * (MAX_VALUES + 1)):
        with pytest.raises(TooLargeError):
            rules.evaluate("finance", arguments)


def test_a_tool_needs_a_name(rules):
    with pytest.raises(InvalidInputError, match="name"):
        rules.evaluate(" ", {})


def test_a_rule_is_a_file(tmp_path):
    (tmp_path / "tool_rules").mkdir()
    (tmp_path / "tool_rules/cat.toml").write_text(
        "tool = 'finance'\nattribute = 'pets'\nvalue = 'cat'\nconfidence = 0.8\nkeywords.litter.en = 'cat litter'"
    )
    (verdict,) = fired(ToolRules(Resources(tmp_path)), "finance", {"item": "Cat litter"})
    assert (verdict.rule.id, verdict.rule.value) == ("cat", "cat")
