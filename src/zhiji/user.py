"""One person, as an assistant meets them."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Literal, overload

from zhiji.chat import ReplyStream, prompt_for, reply_without_model, request_to_repeat, reviewed_reply
from zhiji.checkins.calls import CheckIns
from zhiji.checkins.onboarding import completeness, note_tool
from zhiji.checkins.sender import nudge
from zhiji.errors import InvalidInputError
from zhiji.facts.calls import Profile
from zhiji.facts.finding import with_told_facts
from zhiji.facts.reply_preferences import current_preferences, set_preferences
from zhiji.facts.tool_calls import explain_tool, infer_from_tool
from zhiji.interests.calls import Interests
from zhiji.items.calls import Items
from zhiji.messages.calls import History
from zhiji.messages.ratings import Ratings
from zhiji.messages.scene import scene_of
from zhiji.models.call import Call
from zhiji.models.chat import ChatMessage
from zhiji.mood.helplines import lifeline_for
from zhiji.parts import Parts
from zhiji.people.calls import People
from zhiji.plans.calls import Plans
from zhiji.privacy.calls import PrivacyCalls
from zhiji.reader.preferences import parse_preference
from zhiji.recall.calls import Filters, caught_up, recall_messages
from zhiji.recall.indexer import Progress
from zhiji.reply import record_reply
from zhiji.reread import reread
from zhiji.spaces.calls import Spaces
from zhiji.storage.fact_index import current_facts, last_active, public_fact
from zhiji.storage.rooms import space_named, speaker_named
from zhiji.storage.shard import DEFAULT_ROOM, Room
from zhiji.text.inputs import checked_choice, checked_time, clean_field, clean_text, optional_id
from zhiji.transfer.calls import Transfer
from zhiji.transfer.chat_log import observe
from zhiji.transfer.export import EXPORT_FORMAT, export_records
from zhiji.transfer.given import given_messages
from zhiji.turn import read_again, take_turn
from zhiji.types import (
    DEFAULT_SPACE,
    Brief,
    CheckIn,
    Completeness,
    Fact,
    Kind,
    Line,
    Memory,
    Message,
    Mood,
    Observed,
    Request,
    Reread,
    RuleOutcome,
)


class User(PrivacyCalls):
    """Get one from `Zhiji.user`. Every `at` is an aware datetime, and defaults to now unless it says otherwise."""

    def __init__(self, parts: Parts, user_id: str, room: Room = DEFAULT_ROOM) -> None:
        account, indexer = parts.account(user_id, room), parts.indexer
        super().__init__(account, indexer, parts.masker)
        self._parts = parts
        self.id = user_id
        self.space = room.space or DEFAULT_SPACE
        self.is_speaker = bool(room.speaker)
        self.spaces = Spaces(account)
        self.profile = Profile(account, indexer, parts.reader)
        self.people = People(account, indexer)
        self.plans = Plans(account, indexer)
        self.history = History(account)
        self.checkins = CheckIns(account, indexer, parts.templates, parts.models)
        self.interests = Interests(account)
        self.ratings = Ratings(account, parts.templates)
        self.transfer = Transfer(account, indexer, parts.reader)
        self.items = Items(account, indexer, self.profile)

    def in_space(self, name: str | None) -> "User":
        """The same person in another of their spaces."""
        return User(self._parts, self.id, Room(space_named(name)))

    def speaker(self, name: str) -> "User":
        """One speaker of a group in this space. Its calls reach only what they said there."""
        return User(self._parts, self.id, Room(self._account.room.space, speaker_named(name)))

    def everywhere(self) -> list["User"]:
        """The person in each of their spaces, and each speaker of their groups."""
        with self._account.read() as shard:
            return [User(self._parts, self.id, one.room) for one in shard.rooms()]

    def turn(
        self,
        text: str,
        *,
        speaker: str | None = None,
        session: str | None = None,
        at: datetime | None = None,
        mood: Mood | None = None,
        request: Request | None = None,
        may_erase: bool = True,
    ) -> Brief:
        """Learns from a message, obeys a spoken control, and returns the brief. It is stored when this returns.

        `mood` is the host's own reading, from voice, say. With `request`, a repeat returns the first brief while
        that still holds. Without `may_erase`, a request to forget is left to the host's own call of `forget`.
        With a `speaker` it is a group's message, and nothing of the person's own memory is read or changed.
        """
        account = self.speaker(speaker)._account if speaker is not None else self._account
        at, session = checked_time(at), optional_id(session, "session")
        return take_turn(self._parts, account, clean_text(text), at, session, mood, request, may_erase=may_erase)

    def replied(
        self, text: str, *, session: str | None = None, at: datetime | None = None, to: Brief | None = None
    ) -> str | None:
        """Records the assistant's reply and returns its id, or None when the message that it answers is not kept.

        It answers the conversation's latest turn. With `to` it answers that one, and replaces an earlier reply to it.
        """
        text, at, session = clean_text(text), checked_time(at), optional_id(session, "session")
        return record_reply(self._account, self._indexer, self._masker, text, at, session, to) if text else None

    @overload
    def chat(
        self,
        text: str,
        *,
        stream: Literal[True],
        session: str | None = None,
        at: datetime | None = None,
        system: str | None = None,
        history: Sequence[Line] | None = None,
        again: str | None = None,
    ) -> ReplyStream: ...

    @overload
    def chat(
        self,
        text: str,
        *,
        stream: Literal[False] = False,
        session: str | None = None,
        at: datetime | None = None,
        system: str | None = None,
        history: Sequence[Line] | None = None,
        again: str | None = None,
    ) -> str: ...

    def chat(
        self,
        text: str,
        *,
        stream: bool = False,
        session: str | None = None,
        at: datetime | None = None,
        system: str | None = None,
        history: Sequence[Line] | None = None,
        again: str | None = None,
    ) -> str | ReplyStream:
        """`turn`, the configured model, then `replied`. In a crisis, a missing or failing model gives a helpline.

        `history` is the chat so far, in place of the stored one. `again` is the id of `text` where it is stored
        already: it then teaches nothing anew, and the reply replaces the earlier one.
        """
        parts, account, text, now = self._parts, self._account, clean_text(text), checked_time(at)
        is_alone = parts.models.connected() is None
        if is_alone and (
            fixed := reply_without_model(account, parts.indexer, parts.reader, parts.templates, text, now)
        ):
            return fixed if stream else fixed.read()
        model = parts.models.required()
        text, request = request_to_repeat(account, again) if again else (text, None)
        brief = self.turn(text, session=session, at=now, request=request)
        prompt = self.prompt(brief, text, at=now, system=system, history=history)
        record, call = partial(self.replied, at=at, to=brief), Call()
        # A reply in a crisis is not reviewed: asking again whether they are safe is no fault.
        if stream or brief.mood.crisis:
            pieces = ReplyStream(brief, model.stream(prompt, call=call), record, self.lifeline(brief), call)
            return pieces if stream else pieces.read()
        reply = reviewed_reply(account, parts.templates, model, prompt, brief, text, now)
        record(reply)
        return reply

    def prompt(
        self,
        brief: Brief,
        text: str,
        *,
        at: datetime | None = None,
        system: str | None = None,
        history: Sequence[Line] | None = None,
    ) -> list[ChatMessage]:
        """What `chat` sends: the conversation so far, then the brief and the message."""
        system = system and clean_text(system, "system prompt")
        return prompt_for(self._account, brief, clean_text(text), checked_time(at), system, history)

    def lifeline(self, brief: Brief) -> str | None:
        """A kind sentence and a helpline, to show when no model answers. None outside a crisis."""
        return lifeline_for(self._account, self._parts.templates, brief)

    def nudge(self, *, at: datetime | None = None) -> CheckIn | None:
        """The check-in to send now, or None. It is stored as the assistant's message, and never returned twice."""
        return nudge(self._account, self._indexer, self._parts.templates, self._parts.models, checked_time(at))

    def tool_called(self, name: str, arguments: object, *, at: datetime | None = None) -> list[Fact]:
        """Runs the inference rules, and returns the guesses that the call made or strengthened."""
        account, now = self._account, checked_time(at)
        on_call = partial(note_tool, account.resources, at=now)
        return infer_from_tool(account, self._indexer, name, arguments, now, on_call)

    def explain_tool_call(self, name: str, arguments: object, *, at: datetime | None = None) -> list[RuleOutcome]:
        """Why each rule would or would not fire. Stores nothing."""
        return explain_tool(self._account, name, arguments, checked_time(at))

    def observe(
        self,
        messages: Iterable[Message | Mapping[str, Any]],
        *,
        session: str | None = None,
        at: datetime | None = None,
        progress: Progress | None = None,
    ) -> Observed:
        """Learns from history in bulk: `Message`s or OpenAI-style dicts. It runs no spoken control.

        `session` and `at` are for the messages that have none. Sending a history again adds only what is new.
        """
        given = given_messages(messages, optional_id(session, "session"), checked_time(at))
        return observe(self._account, self._indexer, self._parts.reader, self._masker, given, progress)

    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        at: datetime | None = None,
        kind: str | None = None,
        topic: str | None = None,
        person: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        mood: Mood | None = None,
    ) -> list[Memory]:
        """Past messages, best first. `person` is a name, a relationship or an id; `mood` favours what fits it."""
        if not isinstance(limit, int) or limit < 0:
            raise InvalidInputError(f"The limit must be a whole number from 0 up, not {limit!r}.")
        filters = Filters(
            kind=checked_choice(kind, Kind, "kind") if kind else None,
            topic=clean_field(topic, "topic").lower() if topic else None,
            person=clean_field(person, "person") if person else None,
            since=since and checked_time(since),
            until=until and checked_time(until),
        )
        query, at = clean_text(query, "query"), checked_time(at)
        if not (query and limit):
            return []
        account, indexer, passage = self._account, self._indexer, self._indexer.searchable(query)
        with caught_up(account, indexer) as shard:
            found = recall_messages(account, shard, passage, at, limit, filters, mood)
            return with_told_facts(account.resources, indexer, shard, passage, filters, found)[:limit]

    def facts(self, *, at: datetime | None = None) -> list[Fact]:
        """Current facts, oldest first. What has faded is judged at `at`, by default the person's latest activity."""
        resources = self._account.resources
        with self._account.read() as shard:
            facts = current_facts(resources, shard, checked_time(at or last_active(shard)))
            return [public_fact(resources, shard, fact) for fact in facts]

    def completeness(self, *, at: datetime | None = None) -> Completeness:
        """How much of onboarding is known, and where each step stands at `at`, by default their latest activity."""
        with self._account.read() as shard:
            return completeness(scene_of(self._account, shard, checked_time(at or last_active(shard))))

    def preferences(self) -> dict[str, str]:
        with self._account.read() as shard:
            return current_preferences(shard)

    def set_preference(self, name: str, value: str | None, *, at: datetime | None = None) -> dict[str, str]:
        """An empty value clears it. Returns them all."""
        name, value = parse_preference(self._account.resources, name, value)
        with self._account.write() as shard:
            set_preferences(shard, {name: value}, checked_time(at), force=True)
            return current_preferences(shard)

    def export(self) -> dict[str, Any]:
        """All that is stored about the person, in every space, as JSON-ready data."""
        with self._account.read() as shard:
            return {"zhiji_export": EXPORT_FORMAT, "user": self.id, **export_records(shard)}

    def deepen(self, *, at: datetime | None = None) -> None:
        """Runs the chat model's pass over recent messages now, instead of in the background."""
        read_again(self._parts, self._account, checked_time(at))

    def reread(self, *, with_model: bool = False, progress: Progress | None = None) -> Reread:
        """Reads every stored message again. What the person added, confirmed, rejected or hid stays as it is.

        `with_model` then sends the chat model every message that it has not read. See `reread_tokens` first.
        """
        return reread(self._parts, self._account, progress, with_model=with_model)

    def reread_tokens(self) -> int:
        """About how many tokens `reread(with_model=True)` would cost. It sends nothing."""
        return self._parts.second_reading(self._account).history_tokens()

    def reindex(self, progress: Progress | None = None) -> None:
        """Finishes queued encoding now, as after a change of recall encoder, instead of in the background."""
        self._indexer.catch_up(self._account, progress)
