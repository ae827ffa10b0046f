"""Against real models, run by the Python that TORCH_PYTHON names."""

import json
import subprocess

import numpy as np
import pytest

from live.programs import installed, serving
from serving import ServeCommand, user
from zhiji.settings import DEFAULT_ENCODER

pytestmark = pytest.mark.live

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SENTENCES = [
    "My name is Nora and I'm allergic to peanuts.",
    "I have been so worried about tomorrow's interview that I can't sleep.",
    "Could you explain how a hash table handles collisions?",
    "我对花生过敏，周末吃什么？",
    "我女儿下周三过生日，想带她去看海。",
    "最近工作壓力很大，每天都睡不好。",
]
ENCODE = """
import json, sys
from sentence_transformers import SentenceTransformer
print(json.dumps(SentenceTransformer(sys.argv[1]).encode(json.load(sys.stdin), normalize_embeddings=True).tolist()))
"""


@pytest.fixture(scope="module")
def torch_python():
    return installed("TORCH_PYTHON")


@pytest.fixture(scope="module")
def upstream(torch_python):
    with serving([torch_python.with_name("transformers"), "serve", CHAT_MODEL]) as url:
        yield f"{url}/v1"


@pytest.mark.parametrize("stream", [False, True])
def test_the_assistant_knows_the_name_after_a_restart(upstream, store, tmp_path, stream):
    def reply_to(client, text):
        answer = client.chat.completions.create(
            model="zhiji", messages=[user(text)], stream=stream, temperature=0, max_tokens=40
        )
        if stream:
            return "".join(choice.delta.content or "" for chunk in answer for choice in chunk.choices)
        return answer.choices[0].message.content

    options = ["--store", store, "--upstream", upstream, "--model", CHAT_MODEL]
    with ServeCommand(tmp_path, *options) as first:
        assert reply_to(first.openai(), "My name is Nora and I'm allergic to peanuts")
    with ServeCommand(tmp_path, *options) as second:
        assert "Nora" in reply_to(second.openai(first.key), "What is my name?")


def test_the_encoders_vectors_are_those_of_sentence_transformers(torch_python, encoder):
    printed = subprocess.check_output(
        [torch_python, "-c", ENCODE, DEFAULT_ENCODER], input=json.dumps(SENTENCES).encode()
    )
    theirs = np.array(json.loads(printed.splitlines()[-1]))
    ours = np.array([encoding.vector for encoding in encoder.encode(SENTENCES)])
    assert (ours * theirs).sum(axis=1).min() >= 0.99
