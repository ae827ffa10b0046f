"""A text together with its one pass through the encoder, which every reader shares."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import wraps
from typing import Any, TypeVar

from zhiji.models.encoder import Encoding, TextEncoder
from zhiji.reader.claims import Claim, Mention
from zhiji.resources import Resources
from zhiji.text.spelling import Span, fold, language_of, sentences

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Passage:
    """Spans index `text`, `folded` and `encoding` alike. The encoding may cover only the start of a long text."""

    text: str
    folded: str
    language: str | None
    sentences: list[Span]
    encoding: Encoding
    derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)


def once_a_passage(derive: Callable[[Resources, Passage], T]) -> Callable[[Resources, Passage], T]:
    """For what several readers want. It is kept on the passage, so that no message outlives its turn in a cache."""

    @wraps(derive)
    def derived(resources: Resources, passage: Passage) -> T:
        if (derive, resources) not in passage.derived:
            passage.derived[derive, resources] = derive(resources, passage)
        result: T = passage.derived[derive, resources]
        return result

    return derived


@dataclass(frozen=True, slots=True)
class Context:
    """What a reader may know besides the message."""

    at: datetime
    zone: tzinfo = UTC
    last_reply: str | None = None  # the assistant's message just before this one, in the same conversation
    known_names: Collection[str] = ()  # folded, of the people in their life
    pet_names: Collection[str] = ()
    people_at_hand: Sequence[Mention] = ()  # whom they last spoke of, in the last few messages
    just_said: Sequence[Claim] = ()  # what their previous message gave, which this one may take back


def read_passages(encoder: TextEncoder, texts: Sequence[str], max_tokens: int | None = None) -> list[Passage]:
    folded = [fold(text) for text in texts]
    return [
        Passage(text, plain, language_of(plain), sentences(plain), encoding)
        for text, plain, encoding in zip(texts, folded, encoder.encode(folded, max_tokens), strict=True)
    ]
