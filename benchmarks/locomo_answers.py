"""Answer accuracy on LoCoMo with your own chat model: `python -m benchmarks.locomo_answers locomo10.json`.

The model answers each question from what `recall` returns, and a judge compares that with the reference answer.
It is the model of ZHIJI_UPSTREAM, ZHIJI_MODEL and ZHIJI_UPSTREAM_KEY. The whole file costs about 3,000 calls.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.comparison.tables import markdown
from zhiji import Message, User, Zhiji, ZhijiError
from zhiji.models.chat import ChatModel
from zhiji.text.templates import as_line

ADVERSARIAL = 5  # The category whose questions have no answer in the conversation.

_ANSWER = """\
Here are messages recalled from a long conversation, each with the date on which it was said.

{memories}

Answer from these messages, in a few words. Work out relative dates, such as "last week", from the message's date.
Question: {question}"""
_JUDGE = """\
Question: {question}
Reference answer: {reference}
Given answer: {answer}

The given answer is correct if it states what the reference states, in any wording or date format, and contradicts none
of it. Reply with JSON only: {{"correct": true}} or {{"correct": false}}"""


class Line(msgspec.Struct):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


class Asked(msgspec.Struct):
    question: str
    category: int
    answer: str | int | float | None = None


class Sample(msgspec.Struct):
    conversation: dict[str, Any]
    qa: list[Asked]


class Verdict(msgspec.Struct):
    correct: bool


@dataclass(frozen=True)
class Graded:
    """`correct` is None when the judge's verdict was unreadable."""

    category: int
    correct: bool | None


def messages_of(sample: Sample) -> Iterator[Message]:
    for session, lines in sample.conversation.items():
        if re.fullmatch(r"session_\d+", session):
            began = sample.conversation[f"{session}_date_time"]
            at = datetime.strptime(began, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for line in msgspec.convert(lines, list[Line]):
                text = f"{line.text} [photo: {line.blip_caption}]" if line.blip_caption else line.text
                yield Message("user", text, at, session, line.speaker, line.dia_id)


def grade(user: User, sample: Sample, model: ChatModel, judge: ChatModel, limit: int) -> Iterator[Graded]:
    messages = list(messages_of(sample))
    user.observe(messages)
    end = max(message.at for message in messages)
    for asked in sample.qa:
        if asked.category == ADVERSARIAL or asked.answer is None:
            continue
        recalled = sorted(user.recall(asked.question, limit=limit, at=end), key=lambda memory: memory.at)
        memories = "\n".join(f"[{it.at:%A %d %B %Y}] {it.name}: {as_line(it.text)}" for it in recalled)
        prompt = _ANSWER.format(memories=memories, question=asked.question)
        answer = as_line(model.complete([{"role": "user", "content": prompt}], temperature=0))
        verdict = judge.ask_json(_JUDGE.format(question=asked.question, reference=asked.answer, answer=answer), Verdict)
        yield Graded(asked.category, verdict.correct if verdict else None)


def accuracy_table(graded: list[Graded]) -> str:
    """An unreadable verdict counts as wrong, so a poor judge cannot raise the score."""
    categories = sorted({one.category for one in graded})
    groups = {category: [one.correct for one in graded if one.category == category] for category in categories}
    groups["all"] = [one.correct for one in graded]
    rows = [(name, len(it), f"{it.count(True) / len(it):.3f}", it.count(None)) for name, it in groups.items() if it]
    return markdown(["Category", "Questions", "Accuracy", "Unreadable verdicts"], rows)


def main(given: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="locomo10.json, from snap-research/locomo")
    parser.add_argument("--judge", help="another model on the same endpoint")
    parser.add_argument("--limit", type=int, default=10, help="messages recalled for each question")
    arguments = parser.parse_args(given)
    try:
        samples = msgspec.json.decode(arguments.file.read_text(encoding="utf-8-sig"), type=list[Sample])
    except (OSError, ValueError, msgspec.DecodeError) as error:
        parser.error(f"Cannot read {arguments.file} as locomo10.json: {error}")
    graded: list[Graded] = []
    try:
        with tempfile.TemporaryDirectory() as store, Zhiji(store, deepen=False, require_consent=False) as z:
            model = z.require_model()
            judge = replace(model, name=arguments.judge or model.name)
            for number, sample in enumerate(samples, 1):
                print(f"Conversation {number} of {len(samples)}", file=sys.stderr)
                graded.extend(grade(z.user(str(number)), sample, model, judge, arguments.limit))
    except ZhijiError as error:
        sys.exit(f"Stopped after {len(graded)} questions. {error}\n{accuracy_table(graded)}")
    print(f"Answered by {model.name} from {arguments.limit} messages; judged by {judge.name}.\n")
    print(accuracy_table(graded))


if __name__ == "__main__":
    main()
