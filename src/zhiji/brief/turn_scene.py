"""All that is known of a turn by the time its brief is planned."""

from dataclasses import dataclass

from zhiji.messages.scene import Scene
from zhiji.privacy.spoken_controls import Outcome
from zhiji.reader.moments import Moment
from zhiji.reader.passage import Passage
from zhiji.reader.reading import Reading
from zhiji.storage.records import Reminder, StoredFact, StoredMessage


@dataclass(frozen=True, slots=True)
class TurnScene(Scene):
    session: str
    is_in_crisis: bool  # as against one uncertain sign of it
    reading: Reading
    searchable: Passage  # the message as recall's encoder read it
    query: Passage  # the same, or for a follow-up, the message before it
    subject: Passage  # `query` as the built-in encoder read it, which is what facts are compared with
    resent: frozenset[str]  # the texts that the client is sending anyway
    preferences: dict[str, str]
    outcomes: list[Outcome]
    message: StoredMessage | None  # None when the message is not stored
    learnt: list[StoredFact]
    checkin: StoredMessage | None  # one that the message may be answering
    fallen_due: list[Reminder]  # which nothing has delivered
    can_deliver: bool

    @property
    def moment(self) -> Moment:
        return self.reading.moment

    @property
    def is_follow_up(self) -> bool:
        return self.query is not self.searchable

    def did(self, name: str) -> bool:
        return any(outcome.name == name for outcome in self.outcomes)

    @property
    def is_discreet(self) -> bool:
        return any(outcome.is_discreet for outcome in self.outcomes)
