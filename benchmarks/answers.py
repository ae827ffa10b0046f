"""Right answers from a real chat model: `python -m benchmarks.answers URL MODEL QUESTIONS LIFE...`.

The model is asked about a person's past with no memory, with a peer's ten best matches pasted in, and through Zhiji's
proxy. QUESTIONS holds lines of `{life, question, answer, stale?}`: `life` is a file's name without its ending, and
a reply is right if it matches the pattern `answer` and not `stale`. ZHIJI_UPSTREAM_KEY is the endpoint's key.
"""

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx
import msgspec

from benchmarks.comparison.processes import default_cache, isolate, measure, peer_environment
from benchmarks.comparison.side_by_side import top_ten
from benchmarks.lives import Life
from tests.serving import ServeCommand
from zhiji import Zhiji
from zhiji.types import OWNER

PEER = "MemPalace, union"  # the best of them at recall
MEMORIES = ("none", "peer", "zhiji")
_REPLY_TOKENS = 40  # so that reciting everything is no answer
_PATIENCE_SECONDS = 600
_PASTED = "Here are messages from earlier conversations with me, with their dates:\n{}\n\n{}"


class Asked(msgspec.Struct, frozen=True):
    life: str
    question: str
    answer: str
    stale: str | None = None

    def is_answered_by(self, reply: str) -> bool:
        return bool(re.search(self.answer, reply, re.I)) and not (self.stale and re.search(self.stale, reply, re.I))


class Endpoint(msgspec.Struct, frozen=True):
    url: str
    model: str
    key: str | None

    def reply(self, text: str) -> str:
        body = {"model": self.model, "messages": [{"role": "user", "content": text}], "temperature": 0}
        response = httpx.post(
            f"{self.url}/chat/completions",
            json=body | {"max_tokens": _REPLY_TOKENS},
            headers={"Authorization": f"Bearer {self.key}"} if self.key else None,
            timeout=_PATIENCE_SECONDS,
        )
        return response.raise_for_status().json()["choices"][0]["message"]["content"] or ""


def with_peer(endpoint: Endpoint, life: Life, questions: list[str]) -> Iterator[str]:
    said = [
        (turn.at, role, text) for turn in life.turns for role, text in (("user", turn.text), ("assistant", turn.reply))
    ]
    found = measure(top_ten, PEER, said, questions, default_cache(), inside=peer_environment(default_cache()))
    for question, places in zip(questions, found, strict=True):
        lines = (f"{at[:10]} {role}: {text}" for at, role, text in (said[place] for place in sorted(places)))
        yield endpoint.reply(_PASTED.format("\n".join(lines), question))


def with_zhiji(endpoint: Endpoint, life: Life, questions: list[str]) -> Iterator[str]:
    """Each question is erased again, so that none helps with the next."""
    os.environ.update({"ZHIJI_UPSTREAM_KEY": endpoint.key} if endpoint.key else {})
    with tempfile.TemporaryDirectory() as folder, Zhiji(store := Path(folder, "store")) as z:
        user = z.user(OWNER)
        lived = {brief.session for _, brief in life.play(user)}
        with ServeCommand(Path(folder), "--store", store, "--upstream", endpoint.url) as server:
            for question in questions:
                yield Endpoint(f"{server.url}/v1", endpoint.model, server.key).reply(question)
                for session in {conversation.session for conversation in user.history.conversations()} - lived:
                    user.history.clear(session)


def replies(memory: str, endpoint: Endpoint, life: Life, questions: list[str]) -> Iterator[str]:
    if memory == "none":
        return map(endpoint.reply, questions)
    return (with_peer if memory == "peer" else with_zhiji)(endpoint, life, questions)


def main(given: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="an OpenAI-compatible base URL")
    parser.add_argument("model")
    parser.add_argument("questions", type=Path)
    parser.add_argument("lives", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", choices=MEMORIES, default=MEMORIES)
    options = parser.parse_args(given)
    endpoint = Endpoint(options.url.rstrip("/"), options.model, os.environ.get("ZHIJI_UPSTREAM_KEY"))
    every = msgspec.json.Decoder(Asked).decode_lines(options.questions.read_bytes())
    isolate(default_cache())
    for memory in options.only:
        right = []
        for path in options.lives:
            asked = [one for one in every if one.life == path.stem]
            answers = replies(memory, endpoint, Life(path), [one.question for one in asked])
            for one, reply in zip(asked, answers, strict=True):
                right.append(one.is_answered_by(reply))
                print(memory, right[-1], one.question, " ".join(reply.split()), sep=" | ", file=sys.stderr)
        print(f"{options.model}, {memory}: {sum(right)} of {len(right)} right", flush=True)


if __name__ == "__main__":
    main()
