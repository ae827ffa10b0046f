"""Reads stored messages again, so that what an older reader got wrong goes and what it missed is learnt."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from zhiji.checkins.follow_ups import close_past_events
from zhiji.facts.intake import context_of, learn
from zhiji.facts.misreadings import is_settled, unread
from zhiji.facts.owners import is_meant
from zhiji.messages.speakers import other_speaker
from zhiji.messages.transcript import read_from
from zhiji.parts import Parts
from zhiji.privacy.tombstones import is_refused
from zhiji.reader.claims import Claim
from zhiji.reader.passage import Context, Passage
from zhiji.recall.indexer import Progress
from zhiji.storage.account import Account
from zhiji.storage.records import Statement, StoredFact, StoredMessage
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import PLANS
from zhiji.text.inputs import checked_time
from zhiji.text.spelling import comparable
from zhiji.types import Reread

_BATCH = 32


def reread(parts: Parts, account: Account, progress: Progress | None, *, with_model: bool) -> Reread:
    """Oldest first, a transaction a batch. Stopping it loses nothing, and it may be run again."""
    model = (parts.models.hidden() or parts.models.required()) if with_model else None
    with account.read() as shard:
        account.require_learning(shard)
        own = [message for message in shard.view(Timeline).messages if not message.is_assistant]
        before, run = _standing(shard), _Run(parts, account)
        for fact in shard.table(StoredFact):
            for message_id in dict.fromkeys(said.message_id for said in fact.statements):
                run.taught[message_id].append(fact.id)
    for start in range(0, len(own), _BATCH):
        run.read(own[start : start + _BATCH])
        if progress:
            progress(min(start + _BATCH, len(own)), len(own))
    if model:
        parts.second_reading(account).history(model, progress)
    with account.read() as shard:
        after = _standing(shard)
    return Reread(len(own), added=(after - before).total(), removed=(before - after).total())


def _standing(shard: Shard) -> Counter[tuple[str | None, str, str]]:
    return Counter((fact.person_id, fact.attribute, fact.key) for fact in shard.table(StoredFact) if not fact.ended_at)


@dataclass
class _Run:
    parts: Parts
    account: Account
    taught: dict[str | None, list[str]] = field(default_factory=lambda: defaultdict(list))  # fact ids, by message

    def read(self, batch: list[StoredMessage]) -> None:
        passages = self.parts.indexer.read([message.text for message in batch])
        with self.account.read() as shard:
            contexts = [self._context(shard, message) for message in batch]
        self.parts.reader.prepare(passages, contexts)
        with self.account.learning() as shard:
            for seen, passage in zip(batch, passages, strict=True):
                message = shard.table(StoredMessage).get(seen.id)
                if message and message.text == passage.text:  # It may have been forgotten or cut meanwhile.
                    self._read_one(shard, message, passage)

    def _context(self, shard: Shard, message: StoredMessage) -> Context:
        return context_of(self.account, shard, message.at, message.session, before=message)

    def _read_one(self, shard: Shard, message: StoredMessage, passage: Passage) -> None:
        resources, other = self.parts.resources, other_speaker(shard, self.account.user_id, message.name)
        reading = self.parts.reader.read_from_log(passage, self._context(shard, message), other)
        read = read_from(reading) | ({"feeling": message.feeling} if message.is_feeling_given else {})
        if any(getattr(message, name) != value for name, value in read.items()):
            message = shard.update(message, **read)
        claims = reading.claims
        for fact in filter(None, map(shard.table(StoredFact).get, self.taught[message.id])):
            said = [said for said in fact.statements if said.message_id == message.id]
            agreeing = [claim for claim in reading.claims if self._says(shard, claim, fact)]
            if is_settled(shard, fact) or any(one.by_model for one in said):
                claims = [claim for claim in claims if claim.attribute != fact.attribute]
            elif agreeing:
                claims = [claim for claim in claims if claim not in agreeing]
                if len(fact.statements) == 1 and agreeing[0].is_believed and not fact.is_believed:
                    claims.append(agreeing[0])
            elif said:
                is_moved = any(claim.holds and comparable(claim.value) == fact.key for claim in reading.claims)
                unread(resources, shard, fact, message.id, is_moved=is_moved)
        for claim in claims:
            if claim.quote in message.visible and not is_refused(shard, claim.attribute, claim.quote, message.at):
                statement = Statement(claim.quote, message.at, message.id, message.session)
                if learnt := learn(resources, shard, claim, passage, statement, mood=message.mood):
                    close_past_events(shard, [learnt], checked_time(None).date())

    def _says(self, shard: Shard, claim: Claim, fact: StoredFact) -> bool:
        key = comparable(claim.value)
        if fact.attribute in PLANS and claim.attribute in PLANS and (claim.becomes or len(fact.statements) > 1):
            return claim.quote in (said.quote for said in fact.statements)  # It took its value from the plan.
        is_same = key == fact.key or (len(fact.statements) > 1 and key in fact.key)  # A repeat may have made it fuller.
        return (
            is_same
            and (claim.attribute, claim.holds, claim.on) == (fact.attribute, not fact.is_denial, fact.on)
            and is_meant(self.parts.resources, shard, claim.about, fact.person_id)
        )
