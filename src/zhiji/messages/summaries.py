"""A short dated summary of each conversation."""

from datetime import datetime

from zhiji.storage.records import WITHHELD, StoredMessage, Summary
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline, time_order
from zhiji.text.spelling import excerpt
from zhiji.types import Conversation, Role

_LINES = 3
_LINE_CHARACTERS = 90


def put_summary(shard: Shard, session: str, text: str, at: datetime) -> Summary:
    return shard.put(Summary(id=shard.fingerprint(session), session=session, text=text, at=at))


def conversations(shard: Shard) -> list[Conversation]:
    """Newest first."""
    written = {summary.session: summary for summary in shard.table(Summary)}
    found = []
    for session, messages in shard.view(Timeline).sessions.items():
        text = written.pop(session).text if session in written else _extract(messages)
        found.append(Conversation(session, messages[0].at, messages[-1].at, len(messages), text))
    found += [Conversation(summary.session, summary.at, summary.at, 0, summary.text) for summary in written.values()]
    return sorted(found, key=lambda conversation: conversation.ended, reverse=True)


def _extract(messages: list[StoredMessage]) -> str:
    """The person's most telling lines, in the order that they were said."""
    own = [message for message in messages if message.role == Role.USER and message.visible.strip(f"{WITHHELD} .。")]

    def telling(message: StoredMessage) -> tuple[bool, float, int]:
        intensity = message.feeling.intensity if message.feeling else 0
        return message.states_fact or message is own[0], intensity, min(len(message.text), _LINE_CHARACTERS)

    chosen = sorted(sorted(own, key=telling, reverse=True)[:_LINES], key=time_order)
    return " / ".join(dict.fromkeys(excerpt(message.visible, _LINE_CHARACTERS) for message in chosen))
