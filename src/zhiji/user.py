"""One person, as an assistant meets them."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import Any, Literal, overload

from zhiji.api.base import Scoped
from zhiji.api.checkins import CheckIns
from zhiji.api.history import History
from zhiji.api.interests import Interests
from zhiji.api.people import People
from zhiji.api.profile import Profile
from zhiji.api.ratings import Ratings
from zhiji.companion.onboarding import completeness
from zhiji.errors import InvalidInputError
from zhiji.memory.controls import Controls, pause_learning, resume_learning, set_consent
from zhiji.memory.exporting import EXPORT_FORMAT, export_records
from zhiji.memory.facts import zone_name
from zhiji.memory.preferences import current_preferences, set_preferences
from zhiji.memory.profile import current_facts, last_active, public_fact
from zhiji.pipeline.chatting import ReplyStream, lifeline_for, prompt_for, reply_without_model, reviewed_reply
from zhiji.pipeline.core import Core
from zhiji.pipeline.deepening import deepen
from zhiji.pipeline.forgetting import Matches, chosen, describe, erase_person, erase_records, find_matches
from zhiji.pipeline.indexing import Progress
from zhiji.pipeline.inputs import checked_choice, checked_time, clean_field, clean_text, optional_id
from zhiji.pipeline.nudging import nudge
from zhiji.pipeline.observing import observe
from zhiji.pipeline.recalling import Filters, recall
from zhiji.pipeline.replying import record_reply
from zhiji.pipeline.scenes import scene_of
from zhiji.pipeline.tools import explain_tool, infer_from_tool
from zhiji.pipeline.turn import take_turn
from zhiji.records import (
    Brief,
    CheckIn,
    Completeness,
    Fact,
    Forgotten,
    Kind,
    Memory,
    Message,
    Mood,
    Observed,
    Request,
    RuleOutcome,
    Standing,
)
from zhiji.understand.preferences import parse_preference


class User(Scoped):
    """Get one from `Zhiji.user`. Every `at` is an aware datetime, and defaults to now unless it says otherwise."""

    def __init__(self, core: Core, user_id: str) -> None:
        super().__init__(core, user_id)
        self.id = user_id
        self.profile = Profile(core, user_id)
        self.people = People(core, user_id)
        self.history = History(core, user_id)
        self.checkins = CheckIns(core, user_id)
        self.interests = Interests(core, user_id)
        self.ratings = Ratings(core, user_id)

    def turn(
        self,
        text: str,
        *,
        session: str | None = None,
        at: datetime | None = None,
        mood: Mood | None = None,
        request: Request | None = None,
        may_erase: bool = True,
    ) -> Brief:
        """Learns from a message, obeys a spoken control, and returns the brief. It is stored when this returns.

        `mood` is the host's own reading, from voice, say. With `request`, a repeat returns the first brief while
        that still holds. Without `may_erase`, a request to forget is left to the host's own call of `forget`.
        """
        at, session = checked_time(at), optional_id(session, "session")
        return take_turn(self._core, self.id, clean_text(text), at, session, mood, request, may_erase=may_erase)

    def replied(
        self, text: str, *, session: str | None = None, at: datetime | None = None, to: Brief | None = None
    ) -> str | None:
        """Records the assistant's reply and returns its id, or None when the message that it answers is not kept.

        It answers the conversation's latest turn. With `to` it answers that one, and replaces an earlier reply to it.
        """
        text, at, session = clean_text(text), checked_time(at), optional_id(session, "session")
        return record_reply(self._core, self.id, text, at, session, to) if text else None

    @overload
    def chat(
        self,
        text: str,
        *,
        stream: Literal[True],
        session: str | None = None,
        at: datetime | None = None,
        system: str | None = None,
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
    ) -> str: ...

    def chat(
        self,
        text: str,
        *,
        stream: bool = False,
        session: str | None = None,
        at: datetime | None = None,
        system: str | None = None,
    ) -> str | ReplyStream:
        """`turn`, the configured model, then `replied`. In a crisis, a missing or failing model gives a helpline."""
        now = checked_time(at)
        if not self._core.chat_model() and (fixed := reply_without_model(self._core, self.id, clean_text(text), now)):
            return fixed if stream else fixed.read()
        model = self._core.required_model()
        brief = self.turn(text, session=session, at=now)
        prompt = prompt_for(
            self._core, self.id, brief, clean_text(text), now, system and clean_text(system, "system prompt")
        )
        record = partial(self.replied, at=at, to=brief)
        # A reply in a crisis is not reviewed: asking again whether they are safe is no fault.
        if stream or brief.mood.crisis:
            pieces = ReplyStream(brief, model.stream(prompt), record, lifeline_for(self._core, self.id, brief))
            return pieces if stream else pieces.read()
        reply = reviewed_reply(self._core, self.id, model, prompt, brief, text, now)
        record(reply)
        return reply

    def nudge(self, *, at: datetime | None = None) -> CheckIn | None:
        """The check-in to send now, or None. It is stored as the assistant's message, and never returned twice."""
        return nudge(self._core, self.id, checked_time(at))

    def tool_called(self, name: str, arguments: object, *, at: datetime | None = None) -> list[Fact]:
        """Runs the inference rules, and returns the guesses that the call made or strengthened."""
        return infer_from_tool(self._core, self.id, name, arguments, checked_time(at))

    def explain_tool_call(self, name: str, arguments: object, *, at: datetime | None = None) -> list[RuleOutcome]:
        """Why each rule would or would not fire. Stores nothing."""
        return explain_tool(self._core, self.id, name, arguments, checked_time(at))

    def observe(self, messages: Iterable[Message], *, progress: Progress | None = None) -> Observed:
        """Learns from history in bulk. It runs no spoken control, and the same id twice changes nothing."""
        return observe(self._core, self.id, messages, progress)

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
        return recall(self._core, self.id, query, at, limit, filters, mood) if query and limit else []

    def facts(self, *, at: datetime | None = None) -> list[Fact]:
        """Current facts, oldest first. What has faded is judged at `at`, by default the person's latest activity."""
        resources = self._core.resources
        with self._read() as shard:
            facts = current_facts(resources, shard, checked_time(at or last_active(shard)))
            return [public_fact(resources, shard, fact) for fact in facts]

    def completeness(self, *, at: datetime | None = None) -> Completeness:
        """How much of onboarding is known, and where each step stands at `at`, by default their latest activity."""
        with self._read() as shard:
            return completeness(scene_of(self._core, shard, self.id, checked_time(at or last_active(shard))))

    def preferences(self) -> dict[str, str]:
        with self._read() as shard:
            return current_preferences(shard)

    def set_preference(self, name: str, value: str | None, *, at: datetime | None = None) -> dict[str, str]:
        """An empty value clears it. Returns them all."""
        name, value = parse_preference(self._core.resources, name, value)
        with self._write() as shard:
            set_preferences(shard, {name: value}, checked_time(at), force=True)
            return current_preferences(shard)

    def standing(self) -> Standing:
        with self._read() as shard:
            controls, zone = shard.state(Controls), zone_name(shard, self._core.settings)
            return Standing(self._core.is_learning(shard), controls.paused, controls.consent, zone)

    def pause(self) -> None:
        """Stops learning. What is known is still used."""
        with self._write() as shard:
            pause_learning(shard)

    def resume(self) -> None:
        with self._write() as shard:
            resume_learning(shard, self._core.settings)

    def consent(self, given: bool = True) -> None:
        with self._write() as shard:
            set_consent(shard, self._core.settings, given)

    def forget(
        self, about: str, *, similar: bool = False, preview: bool = False, only: Iterable[str] | None = None
    ) -> Forgotten:
        """Erases what concerns a subject, and says what that was. With `preview`, it only says.

        `only` holds the ids of those of a preview's `items` that are to go. Nothing else does, but their replies.
        """
        about = clean_field(about, "subject to forget")
        self._core.indexer.catch_up(self.id)
        with self._read() if preview else self._write() as shard:
            matches = find_matches(self._core, shard, about) if only is None else Matches(chosen(shard, only), {})
            records, left = (matches.certain | matches.doubtful, {}) if similar else (matches.certain, matches.doubtful)
            forgotten = describe(self._core, shard, records, left)
            if not preview:
                erase_records(self._core, shard, records)
            return forgotten

    def erase(self) -> None:
        """Erases everything about the person, and their key. Only a refusal of learning or check-ins is kept."""
        with self._write() as shard:
            erase_person(self._core, shard, self.id)

    def export(self) -> dict[str, Any]:
        """All that is stored about the person, as JSON-ready data."""
        with self._read() as shard:
            return {"zhiji_export": EXPORT_FORMAT, "user": self.id, **export_records(shard)}

    def deepen(self, *, at: datetime | None = None) -> None:
        """Runs the chat model's pass over recent messages now, instead of in the background."""
        deepen(self._core, self.id, checked_time(at))

    def reindex(self, progress: Progress | None = None) -> None:
        """Finishes queued encoding now, as after a change of recall encoder, instead of in the background."""
        self._core.indexer.catch_up(self.id, progress)
