import json
import os
import random
import subprocess
import sys
import zlib

import numpy as np
import pytest
from huggingface_hub import hf_hub_download, snapshot_download
from tokenizers import BertWordPieceTokenizer, Tokenizer

from talking import later, talk
from zhiji import Message, Zhiji
from zhiji.errors import EncoderError
from zhiji.models.cache import converted_folder
from zhiji.models.vocabulary import Vocabulary, save_vocabulary
from zhiji.settings import DEFAULT_ENCODER, load_settings

OPEN_AND_READ = "import sys, zhiji; print(zhiji.Zhiji().read_mood('I am thrilled!').label, 'torch' in sys.modules)"


def start(script, **variables):
    return subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | variables,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def test_translations_are_close_and_a_vector_ignores_its_batch(encoder):
    texts = ["the cat is asleep", "猫在睡觉", "quarterly tax return"]
    english, chinese, other = (encoding.vector for encoding in encoder.encode(texts))
    assert english @ chinese > 0.85 > 0.3 > english @ other
    assert np.allclose(english, encoder.encode(texts[:1])[0].vector, atol=1e-3)


def test_a_long_text_is_split_and_a_limit_is_reported(encoder):
    text = "the invoice was paid. " * 150 + "🫠 a heron stood in the river."
    (whole,), (cut,) = encoder.encode([text]), encoder.encode([text], 512)
    start = text.index("a heron")
    assert whole.complete and whole.pool(start, len(text)) @ encoder.encode(["a bird by the water"])[0].vector > 0.15
    assert not cut.complete and len(cut.tokens) == 512 and cut.pool(start, len(text)) is None


def test_any_text_is_split_as_the_whole_vocabulary_splits_it(encoder):
    whole = Tokenizer.from_file(hf_hub_download(DEFAULT_ENCODER, "tokenizer.json"))
    whole.no_padding()
    whole.no_truncation()
    whole.encode_special_tokens = True
    chance, pieces = random.Random(0), sorted(piece.replace("▁", " ") for piece in whole.get_vocab())
    common = [piece for piece in pieces if piece.isascii() or "一" <= piece[-1] <= "鿿"]
    odd = [" ", "\n", "\0", "<s>", "<unk>", "e\u0301", "™", "Ω", "🫠", "\u070e", "ﬁ"]
    settings = load_settings()
    vocabulary = Vocabulary(converted_folder(settings.encoder, settings.model_cache))
    for pool in [common, pieces] * 500:
        text = "".join(chance.choice(chance.choice([pool, pool, pool, odd])) for _ in range(chance.randrange(12)))
        expected = whole.encode(text, add_special_tokens=False)
        assert vocabulary.split(text) == (expected.ids, expected.offsets), text


def test_a_wordpiece_tokenizer_is_kept_whole(tmp_path):
    pieces = {piece: at for at, piece in enumerate(["[UNK]", "[CLS]", "[SEP]", "tea", "##pot", "茶"])}
    BertWordPieceTokenizer(pieces).save(str(tmp_path / "tokenizer.json"))
    save_vocabulary(tmp_path / "tokenizer.json", tmp_path)
    vocabulary = Vocabulary(tmp_path)
    assert vocabulary.frame == [1, 2]
    assert vocabulary.split("Teapot 茶 ж") == ([3, 4, 5, 0], [(0, 3), (3, 6), (7, 8), (9, 10)])


def test_two_processes_convert_a_local_folder_once_and_offline(encoder, tmp_path):
    folder = snapshot_download(DEFAULT_ENCODER, allow_patterns=["*.json", "model.safetensors"])
    variables = {"ZHIJI_ENCODER": folder, "ZHIJI_MODEL_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    processes = [start(OPEN_AND_READ, **variables) for _ in range(2)]
    assert [process.communicate()[0].split() for process in processes] == [["joy", "False"]] * 2
    assert len([path for path in tmp_path.iterdir() if path.is_dir()]) == 1


def test_a_failed_download_says_what_to_do(tmp_path):
    process = start(OPEN_AND_READ, ZHIJI_MODEL_CACHE=str(tmp_path), HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")
    error = process.communicate()[1]
    assert "HF_ENDPOINT" in error and "ZHIJI_ENCODER" in error


def test_an_incomplete_folder_is_named(store, tmp_path):
    with Zhiji(store, encoder=str(tmp_path)) as z, pytest.raises(EncoderError, match=r"lacks config\.json"):
        z.read_mood("hello")


def embed_by_first_letter(handler, body):
    vectors = [np.random.default_rng(zlib.crc32(text[:1].encode())).normal(size=48).tolist() for text in body["input"]]
    handler.send_json({"data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]})


def test_changing_the_recall_encoder_resumes_and_loses_nothing(store, model):
    history = [Message("user", f"note {n}", later(minutes=n)) for n in range(150)]
    with Zhiji(store) as z:
        z.user("mei").observe([*history, Message("user", "zebra crossing", later(days=1))])
        before = json.dumps(z.user("mei").export()["messages"], sort_keys=True)

    def fail_after_one_batch(handler, body):
        return embed_by_first_letter(handler, body) if len(model.requests) == 1 else handler.send_json({}, 503)

    remote = {"recall_encoder": "letters", "recall_encoder_url": model.url}
    model.handler = fail_after_one_batch
    with Zhiji(store, **remote) as z, pytest.raises(EncoderError, match="503"):
        z.user("mei").reindex()
    model.handler, steps = embed_by_first_letter, []
    with Zhiji(store, **remote) as z:
        z.user("mei").reindex(lambda done, total: steps.append((done, total)))
        assert steps[-1] == (87, 87)
        assert z.user("mei").recall("zzz")[0].text == "zebra crossing"
    with Zhiji(store) as z:
        assert z.user("mei").recall("斑马线")[0].text == "zebra crossing"
        after = z.user("mei").export()["messages"]
    assert sorted(map(str, json.loads(before))) == sorted(map(str, json.loads(json.dumps(after, sort_keys=True))))


def test_a_turn_fails_whole_while_the_embeddings_endpoint_is_down(store, model):
    model.handler = lambda handler, body: handler.send_json({}, 503)
    with Zhiji(store, recall_encoder="letters", recall_encoder_url=model.url) as z:
        with pytest.raises(EncoderError, match="embeddings endpoint"):
            talk(z.user("mei"), "zebra crossing")
        model.handler = embed_by_first_letter
        talk(z.user("mei"), "zebra crossing")
        assert len(z.user("mei").recall("zzz")) == 1
