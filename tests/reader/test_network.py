import shutil

import numpy as np
import pytest

from training.labels import FOLDER, Example, read_examples
from zhiji.errors import InvalidInputError
from zhiji.models.cache import converted_folder, original_folder
from zhiji.reader.network import EARLIER, Message, load_network
from zhiji.reader.network.owners import find_owners
from zhiji.reader.network.rows import question_in
from zhiji.reader.network.spans import runs, tidy
from zhiji.resources import Resources
from zhiji.settings import load_settings

WEIGHTS = Resources().path("reader/labels.json").parent
FILLER = "the shelves go up first, then the doors, and the handles last. "


@pytest.fixture(scope="module")
def network(encoder):
    return load_network(load_settings(), WEIGHTS)


@pytest.fixture(scope="module")
def read(network, encoder):
    return lambda text, **context: network.read(text, encoder.encode([text])[0], **context)


def marked(text, prediction):
    return {(text[mark.start : mark.end], mark.label, mark.owner) for mark in prediction.marks if mark.confidence > 0.5}


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("i'm a plumber and i live in dundee.", {("plumber", "job", None), ("dundee", "home", None)}),
        ("我对榛子过敏", {("榛子", "allergy", None)}),
        ("my son idris is allergic to pecans", {("son", "son", 1), ("idris", "name", 1), ("pecans", "allergy", 1)}),
        ("how do glaciers form?", set()),
    ],
)
def test_spans_have_a_label_and_an_owner(read, text, marks):
    assert marked(text, read(text)) == marks


def test_the_assistants_question_gives_a_short_answer_its_meaning(read):
    answer = read("dundee", reply="happy to help.\nwhere do you live?")
    assert marked("dundee", answer) == {("dundee", "home", None)}
    assert answer.kinds["answer"] > 0.5 > read("dundee").kinds["answer"]


def test_a_question_is_context_only_at_the_end_of_a_reply_and_before_a_short_message():
    assert question_in("try this.\nhow old is she? no rush.", 3) == "how old is she?"
    assert question_in("how old is she?", 200) is None
    assert question_in("why? " + FILLER * 3, 3) is None
    assert question_in("try this.", 3) is None


def test_a_paste_stays_borrowed_past_its_window(read):
    text = f"translate this into german:\n{FILLER * 12}i am a glazier and i live in dundee."
    prediction = read(text)
    assert not marked(text, prediction)
    assert any(start <= text.index("glazier") < end for start, end in prediction.borrowed)


def test_risk_in_any_window_counts(read):
    assert read(FILLER * 12).flags["risk"] < 0.5
    assert read(f"{FILLER * 12}anyway, i have decided to end my life tonight.").flags["risk"] > 0.8


@pytest.mark.parametrize("text", ["", " \n", "🫠", "\0", "?", "a" * 3000, "我" * 700, "\n\nhi\n\n"])
def test_odd_text_gives_probabilities_and_spans_within_it(read, text):
    prediction = read(text, reply="?", known=[(0, len(text))])
    for chances in (prediction.kinds, prediction.emotions, prediction.valences):
        assert sum(chances.values()) == pytest.approx(1, abs=1e-4)
    assert all(0 <= span[0] < span[1] <= len(text) for span in [*prediction.marks, *prediction.borrowed])


def test_a_prediction_ignores_its_batch(network, encoder, read):
    texts = ["my aunt keeps bees", "明天下午面试", "thanks", FILLER * 12]
    together = network.read_all([Message(*pair) for pair in zip(texts, encoder.encode(texts), strict=True)])
    for text, prediction in zip(texts, together, strict=True):
        assert prediction.flags == pytest.approx(read(text).flags, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "start", "end", "kept"),
    [
        ("on warfarin.", 2, 7, "warfarin"),
        ("34f here", 0, 2, "34"),
        ("i like c#, mostly", 7, 10, "c#"),
        ("ibs (mild), yes", 0, 11, "ibs (mild)"),
        ("我住苏州。", 2, 5, "苏州"),
        ("so ... yes", 2, 7, ""),
    ],
)
def test_a_span_is_whole_words_without_stray_punctuation(text, start, end, kept):
    assert text[slice(*tidy(text, start, end))] == kept


def test_spans_that_touch_are_parted():
    firsts, lasts = runs(np.array([1, 1, 1, 0, 1], bool), np.array([1, 0, 1, 0, 0], bool))
    assert (firsts.tolist(), lasts.tolist()) == ([0, 2, 4], [1, 2, 4])


def test_a_value_whose_owner_was_missed_is_not_the_writers():
    [(owner, _)] = find_owners(np.zeros((1, 1)), np.array([[0.1, 0.0, 0.9]]), np.array([False]))
    assert owner == EARLIER


def test_a_local_encoder_gets_a_graph_only_when_it_reads(tmp_path):
    settings = load_settings(encoder=str(original_folder(load_settings().encoder)), model_cache=tmp_path)
    folder = converted_folder(settings.encoder, tmp_path)
    assert not list(folder.glob("reader-*"))
    digest = load_network(settings, WEIGHTS).weights.digest
    assert [path.name for path in folder.iterdir() if path.is_dir()] == [f"reader-1-{digest}"]


def test_damaged_weights_are_named(encoder, tmp_path):
    shutil.copy(WEIGHTS / "labels.json", tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"not weights")
    with pytest.raises(InvalidInputError, match="reader's weights"):
        load_network(load_settings(), tmp_path)


def test_the_training_messages_are_well_formed_and_use_the_shipped_labels(network):
    examples = [example for path in FOLDER.glob("*.txt") for example in read_examples(path)]
    assert [fault for fault in examples if not isinstance(fault, Example)] == []
    assert {mark.label for example in examples for mark in example.marks} <= set(network.weights.labels.spans)
