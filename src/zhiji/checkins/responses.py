"""Closes the loop on an opening: whether the reply really asked it, and what the person made of it."""

from zhiji.brief.cues import Cue, Section
from zhiji.brief.turn_scene import TurnScene
from zhiji.checkins.limits import ANSWER_WINDOW, note_heard, sent_fact_stands
from zhiji.checkins.onboarding import Step, asks_for, has_sign, note_talk, steps
from zhiji.facts import inference
from zhiji.interests.bank import topic_bank
from zhiji.interests.mentions import is_their_habit, notice_interests, touch_id_of
from zhiji.interests.scores import stance_on, tastes
from zhiji.messages.raised import Opening, awaited, note_asked, note_offered, raised
from zhiji.mood.feelings import is_low, is_upset
from zhiji.people.identity import merge_people
from zhiji.privacy.copies import drop_briefs
from zhiji.reader.busy import read_busy
from zhiji.reader.moments import Moment, overlap, questions_in, says
from zhiji.reader.reactions import read_reaction, read_verdict
from zhiji.recall.indexer import Indexer
from zhiji.resources import Resources
from zhiji.storage.records import Awaited, Purpose, Reaction, Sent, StoredFact, StoredMessage, StoredPerson, Touch
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import attribute_of, relationships
from zhiji.text.spelling import excerpt, fold, mentions
from zhiji.types import Role

_ELSEWHERE = (Moment.TASK, Moment.GREETING, Moment.THANKS, Moment.FAREWELL)
_SAME_SUBJECT = 0.4
_SAME_QUESTION = 0.7
_CHECKIN_CHARACTERS = 200


def hear_reply(resources: Resources, shard: Shard, reply: StoredMessage, folded: str, offered: str | None) -> None:
    """`offered` is the wording of the opening that the model was given, if it was given one."""
    questions, offer = questions_in(resources, folded), awaited(shard)
    if offer and offered and _is_raised(resources, shard, offer, folded, questions, fold(offered)):
        note_asked(shard, offer, reply.id, reply.at)
        return
    for name in steps(resources) if questions else ():  # A model may ask for a name of its own accord.
        if any(asks_for(resources, name, question) for question in questions):
            offer = note_offered(shard, Opening(Purpose.STEP, name, "", ""), reply.at, reply.session)
            note_asked(shard, offer, reply.id, reply.at)


def listen(turn: TurnScene, indexer: Indexer) -> list[Cue]:
    """Learns what a message says about being kept company. Returns what the reply needs to know of that."""
    resources, shard, passage = turn.resources, turn.shard, turn.reading.passage
    message, checkin = turn.message, turn.checkin
    rebuffed = message is not None and says(resources, "rebuff", passage.folded)
    busy = read_busy(resources, turn.reading, turn.now) if message else None
    note_heard(turn, rebuffed=rebuffed, busy=busy)
    if message is None:
        return []
    cues = _checkin_cues(turn, checkin, is_welcome=not rebuffed and not busy) if checkin else []
    question = _question_before(turn, message)
    if turn.reading.bans:
        return cues + [cue for subject in turn.reading.bans for cue in _ban(turn, subject, question)][:1]
    if question and not turn.reading.mood.crisis and not turn.outcomes:
        cues += _answer(turn, indexer, question, message, is_put_off=rebuffed or busy is not None)
    notice_interests(resources, shard, message, turn.reading, turn.learnt, question.key if question else None)
    if not is_low(turn.reading.mood):  # A painful birthday is no cue to ask for theirs, even later.
        note_talk(turn, passage.folded)
    return cues


def _is_raised(
    resources: Resources, shard: Shard, offer: Awaited, folded: str, questions: list[str], offered: str
) -> bool:
    if offer.purpose == Purpose.STEP and has_sign(resources, offer.key):
        return any(asks_for(resources, offer.key, question) for question in questions)
    if offer.purpose == Purpose.CONFIRM:
        # A bare yes will be taken as its answer, so it must be the only question.
        fact = shard.table(StoredFact).get(offer.key)
        return bool(fact) and len(questions) == 1 and _confirms(resources, fact, questions[0], offered)
    if offer.purpose == Purpose.SAME:
        return len(questions) == 1 and overlap(questions[0], offered) >= _SAME_QUESTION
    if offer.purpose == Purpose.TOPIC and offer.key in topic_bank(resources).raised_in(folded):
        return True
    fact = shard.table(StoredFact).get(offer.fact_id)
    if fact and questions and overlap(fact.key, folded) >= _SAME_SUBJECT:
        return True
    return any(overlap(question, offered) >= _SAME_SUBJECT for question in questions)


def _confirms(resources: Resources, fact: StoredFact | None, question: str, offered: str) -> bool:
    if fact is None or says(resources, "open_question", question):
        return False
    is_named = asks_for(resources, fact.attribute, question) if fact.key == "yes" else mentions(question, fact.key)
    return is_named or overlap(question, offered) >= _SAME_QUESTION


def _checkin_cues(turn: TurnScene, checkin: StoredMessage, *, is_welcome: bool) -> list[Cue]:
    """A client's own history lacks the check-in, so the brief supplies it."""
    shard = turn.shard
    shard.update(checkin, session=turn.session)
    sent = shard.table(Sent)[checkin.id]
    record = raised(shard, Purpose.CARE, sent.topic)
    shard.update(record, answers=record.answers + is_welcome)
    if not sent_fact_stands(turn, sent):
        return []
    text = excerpt(checkin.visible, _CHECKIN_CHARACTERS)
    return [
        Cue(Section.CHECKIN, "They may be answering this.", lambda say: say.checkin(text), checkin.id, required=True)
    ]


def _question_before(turn: TurnScene, message: StoredMessage) -> Awaited | None:
    """The opening that the message just before this one asked. It is answered now or never."""
    shard, offer = turn.shard, awaited(turn.shard)
    if offer is None:
        return None
    shard.delete(offer)
    earlier = (one for one in shard.view(Timeline).before(message.at) if one.id != message.id)
    last = next(earlier, None)
    is_next = last and last.role == Role.ASSISTANT and last.id == offer.message_id and last.session == message.session
    is_seen = turn.checkin is not None or offer.message_id not in shard.table(Sent)
    return offer if is_next and is_seen and turn.at - offer.at < ANSWER_WINDOW else None


def _ban(turn: TurnScene, subject: str, question: Awaited | None) -> list[Cue]:
    shard = turn.shard
    if question and (not subject or question.purpose != Purpose.TOPIC):
        shard.update(raised(shard, question.purpose, question.key), declined=True)
    if question and not subject:
        taste = tastes(turn).get(question.key)
        subject = taste.name if taste else ""
    if subject:
        shard.update(stance_on(turn.resources, shard, subject, turn.at), banned=True)
        drop_briefs(shard)
    return [_dropped("They asked for this.")] if subject or question else []


def _dropped(why: str) -> Cue:
    return Cue(Section.DROPPED, why, lambda say: say.dropped(), required=True)


def _answer(
    turn: TurnScene, indexer: Indexer, question: Awaited, message: StoredMessage, *, is_put_off: bool
) -> list[Cue]:
    resources, shard, folded = turn.resources, turn.shard, turn.reading.passage.folded
    record = raised(shard, question.purpose, question.key)
    if question.purpose == Purpose.TOPIC:
        if not is_put_off:  # Bad timing says nothing about the topic.
            _react(turn, question, message)
    elif says(resources, "decline", folded):
        shard.update(record, declined=True)
        return [_dropped("They declined to answer.")]
    elif question.purpose == Purpose.CONFIRM and not is_put_off:
        _settle_guess(turn, question.key, read_verdict(resources, folded))
    elif question.purpose == Purpose.SAME and read_verdict(resources, folded) and not is_put_off:
        kept, duplicate = map(shard.table(StoredPerson).get, question.key.split())
        if kept and duplicate:
            merge_people(resources, indexer, shard, kept, duplicate, turn.at)
    elif question.purpose == Purpose.STEP and not is_put_off and turn.moment not in _ELSEWHERE:
        shard.update(record, replied=True, answers=int(_is_answer_enough(turn, question.key)))
    return []


def _is_answer_enough(turn: TurnScene, name: str) -> bool:
    """An answer that leaves no fact of the step's own: "none", or a mention of someone close."""
    step, folded = steps(turn.resources).get(name, Step()), turn.reading.passage.folded
    kin = (word for kind in relationships(turn.resources).values() for word in (*kind.en, *kind.zh))
    if step.people and (any(fact.person_id for fact in turn.learnt) or any(mentions(folded, one) for one in kin)):
        return True
    return step.may_be_none and says(turn.resources, "nothing", folded)


def _react(turn: TurnScene, question: Awaited, message: StoredMessage) -> None:
    resources, shard, reading = turn.resources, turn.shard, turn.reading
    opener = fold(shard.table(StoredMessage)[question.message_id or ""].text)
    reaction = read_reaction(resources, reading, opener)
    if reaction is None or turn.moment in (Moment.GREETING, Moment.FAREWELL):
        return
    if is_upset(resources, reading) and reaction != Reaction.BRUSH_OFF:
        return
    if reaction == Reaction.MILD and is_their_habit(resources, turn.learnt, question.key):
        reaction = Reaction.EAGER
    shard.put(
        Touch(
            id=touch_id_of(shard, f"{question.key} {question.message_id}", message),
            key=question.key,
            at=message.at,
            reaction=reaction,
            message_id=message.id,
            opener_id=question.message_id,
            fact_id=question.fact_id,
            style=question.style,
            angle=question.angle,
        )
    )


def _settle_guess(turn: TurnScene, fact_id: str, verdict: bool | None) -> None:
    shard = turn.shard
    fact = shard.table(StoredFact).get(fact_id)
    if verdict is None or fact is None or fact.ended_at:
        return
    attribute = attribute_of(turn.resources, fact.attribute)
    if verdict:
        inference.confirm(shard, fact, attribute)
    else:
        inference.reject(turn.resources, shard, fact, attribute, turn.at)
