"""A short dated summary of each conversation."""

from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar

from zhiji.memory.episodes import WITHHELD, Episode, Timeline, time_order
from zhiji.records import Conversation, Role
from zhiji.storage.shard import Record, Shard
from zhiji.understand.text import excerpt

_LINES = 3
_LINE_CHARACTERS = 90


class Summary(Record, frozen=True, kw_only=True):
    """One written by a chat model or given by the host. Without it, a summary is extracted when it is asked for."""

    KIND: ClassVar[str] = "summaries"

    session: str
    text: str
    at: datetime

    def words(self) -> Iterable[str]:
        return (self.text,)


def put_summary(shard: Shard, session: str, text: str, at: datetime) -> Summary:
    return shard.put(Summary(id=shard.fingerprint(session), session=session, text=text, at=at))


def drop_summaries(shard: Shard, episode: Episode) -> None:
    """A written summary may paraphrase any message of its conversation, so it goes when one is hidden."""
    if summary := shard.table(Summary).get(shard.fingerprint(episode.session)):
        shard.delete(summary)


def conversations(shard: Shard) -> list[Conversation]:
    """Newest first."""
    written = {summary.session: summary for summary in shard.table(Summary)}
    found = []
    for session, episodes in shard.view(Timeline).sessions.items():
        text = written.pop(session).text if session in written else _extract(episodes)
        found.append(Conversation(session, episodes[0].at, episodes[-1].at, len(episodes), text))
    found += [Conversation(summary.session, summary.at, summary.at, 0, summary.text) for summary in written.values()]
    return sorted(found, key=lambda conversation: conversation.ended, reverse=True)


def _extract(episodes: list[Episode]) -> str:
    """The person's most telling lines, in the order that they were said."""
    own = [episode for episode in episodes if episode.role == Role.USER and episode.visible.strip(f"{WITHHELD} .。")]

    def telling(episode: Episode) -> tuple[bool, float, int]:
        intensity = episode.feeling.intensity if episode.feeling else 0
        return episode.states_fact or episode is own[0], intensity, min(len(episode.text), _LINE_CHARACTERS)

    chosen = sorted(sorted(own, key=telling, reverse=True)[:_LINES], key=time_order)
    return " / ".join(dict.fromkeys(excerpt(episode.visible, _LINE_CHARACTERS) for episode in chosen))
