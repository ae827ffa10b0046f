"""Closes the loop on an opening: whether the reply really asked it, and what the person made of it."""

from zhiji.companion.feelings import is_low, is_upset
from zhiji.companion.interests import Touch, stance_on, tastes
from zhiji.companion.noticing import is_their_habit, notice_interests, touch_id_of
from zhiji.companion.onboarding import Step, asks_for, has_sign, note_talk, steps
from zhiji.companion.pace import ANSWER_WINDOW, Sent, note_heard, sent_fact_stands
from zhiji.companion.raised import Awaited, Opening, Purpose, awaited, note_asked, note_offered, raised
from zhiji.companion.situation import Cue, Situation
from zhiji.memory import inference
from zhiji.memory.episodes import Episode, Timeline
from zhiji.memory.facts import StoredFact
from zhiji.memory.profile import attribute_of
from zhiji.memory.turns import drop_briefs
from zhiji.records import Role
from zhiji.resources import Resources
from zhiji.storage.shard import Shard
from zhiji.understand.busy import read_busy
from zhiji.understand.claims import relationships
from zhiji.understand.moments import Moment, overlap, questions_in, says
from zhiji.understand.reactions import Reaction, read_ban, read_reaction, read_verdict
from zhiji.understand.text import excerpt, fold, mentions
from zhiji.understand.topics import topic_bank

_ELSEWHERE = (Moment.TASK, Moment.GREETING, Moment.THANKS, Moment.FAREWELL)
_SAME_SUBJECT = 0.4
_SAME_QUESTION = 0.7
_CHECKIN_CHARACTERS = 200


def hear_reply(resources: Resources, shard: Shard, reply: Episode, folded: str, offered: str | None) -> None:
    """`offered` is the wording of the opening that the model was given, if it was given one."""
    questions, offer = questions_in(resources, folded), awaited(shard)
    if offer and offered and _is_raised(resources, shard, offer, folded, questions, fold(offered)):
        note_asked(shard, offer, reply.id, reply.at)
        return
    for name in steps(resources) if questions else ():  # A model may ask for a name of its own accord.
        if any(asks_for(resources, name, question) for question in questions):
            offer = note_offered(shard, Opening(Purpose.STEP, name, "", ""), reply.at, reply.session)
            note_asked(shard, offer, reply.id, reply.at)


def listen(situation: Situation) -> list[Cue]:
    """Learns what a message says about being kept company. Returns what the reply needs to know of that."""
    resources, shard, passage = situation.resources, situation.shard, situation.reading.passage
    episode, checkin = situation.episode, situation.checkin
    rebuffed = episode is not None and says(resources, "rebuff", passage.folded)
    busy = read_busy(resources, passage, situation.now) if episode else None
    note_heard(situation, rebuffed=rebuffed, busy=busy)
    if episode is None:
        return []
    cues = _checkin_cues(situation, checkin, is_welcome=not rebuffed and not busy) if checkin else []
    question = _question_before(situation, episode)
    if (ban := read_ban(resources, passage)) is not None:
        return cues + _ban(situation, ban, question)
    if question and not situation.reading.mood.crisis and not situation.outcomes:
        cues += _answer(situation, question, episode, is_put_off=rebuffed or busy is not None)
    notice_interests(resources, shard, episode, situation.reading, situation.learnt, question.key if question else None)
    if not is_low(situation.reading.mood):  # A painful birthday is no cue to ask for theirs, even later.
        note_talk(situation, passage.folded)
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


def _checkin_cues(situation: Situation, checkin: Episode, *, is_welcome: bool) -> list[Cue]:
    """A client's own history lacks the check-in, so the brief supplies it."""
    shard = situation.shard
    shard.update(checkin, session=situation.session)
    sent = shard.table(Sent)[checkin.id]
    record = raised(shard, Purpose.CARE, sent.topic)
    shard.update(record, answers=record.answers + is_welcome)
    if not sent_fact_stands(situation, sent):
        return []
    data = {"text": excerpt(checkin.visible, _CHECKIN_CHARACTERS)}
    return [Cue("checkin", "They may be answering this.", data, checkin.id, required=True)]


def _question_before(situation: Situation, episode: Episode) -> Awaited | None:
    """The opening that the message just before this one asked. It is answered now or never."""
    shard, offer = situation.shard, awaited(situation.shard)
    if offer is None:
        return None
    shard.delete(offer)
    earlier = (one for one in shard.view(Timeline).before(episode.at) if one.id != episode.id)
    last = next(earlier, None)
    is_next = last and last.role == Role.ASSISTANT and last.id == offer.message_id and last.session == episode.session
    is_seen = situation.checkin is not None or offer.message_id not in shard.table(Sent)
    return offer if is_next and is_seen and situation.at - offer.at < ANSWER_WINDOW else None


def _ban(situation: Situation, subject: str, question: Awaited | None) -> list[Cue]:
    shard = situation.shard
    if question and (not subject or question.purpose != Purpose.TOPIC):
        shard.update(raised(shard, question.purpose, question.key), declined=True)
    if question and not subject:
        taste = tastes(situation).get(question.key)
        subject = taste.name if taste else ""
    if subject:
        shard.update(stance_on(situation.resources, shard, subject, situation.at), banned=True)
        drop_briefs(shard)
    return [Cue("dropped", "They asked for this.", required=True)] if subject or question else []


def _answer(situation: Situation, question: Awaited, episode: Episode, *, is_put_off: bool) -> list[Cue]:
    resources, shard, folded = situation.resources, situation.shard, situation.reading.passage.folded
    record = raised(shard, question.purpose, question.key)
    if question.purpose == Purpose.TOPIC:
        if not is_put_off:  # Bad timing says nothing about the topic.
            _react(situation, question, episode)
    elif says(resources, "decline", folded):
        shard.update(record, declined=True)
        return [Cue("dropped", "They declined to answer.", required=True)]
    elif question.purpose == Purpose.CONFIRM and not is_put_off:
        _settle_guess(situation, question.key, read_verdict(resources, folded))
    elif question.purpose == Purpose.STEP and not is_put_off and situation.moment not in _ELSEWHERE:
        shard.update(record, replied=True, answers=int(_is_answer_enough(situation, question.key)))
    return []


def _is_answer_enough(situation: Situation, name: str) -> bool:
    """An answer that leaves no fact of the step's own: "none", or a mention of someone close."""
    step, folded = steps(situation.resources).get(name, Step()), situation.reading.passage.folded
    kin = (word for kind in relationships(situation.resources).values() for word in (*kind.en, *kind.zh))
    if step.people and (any(fact.person_id for fact in situation.learnt) or any(mentions(folded, one) for one in kin)):
        return True
    return step.may_be_none and says(situation.resources, "nothing", folded)


def _react(situation: Situation, question: Awaited, episode: Episode) -> None:
    resources, shard, reading = situation.resources, situation.shard, situation.reading
    opener = fold(shard.table(Episode)[question.message_id or ""].text)
    reaction = read_reaction(resources, reading.passage, reading.mood, opener)
    if reaction is None or situation.moment in (Moment.GREETING, Moment.FAREWELL):
        return
    if is_upset(resources, reading) and reaction != Reaction.BRUSH_OFF:
        return
    if reaction == Reaction.MILD and is_their_habit(resources, situation.learnt, question.key):
        reaction = Reaction.EAGER
    shard.put(
        Touch(
            id=touch_id_of(shard, f"{question.key} {question.message_id}", episode),
            key=question.key,
            at=episode.at,
            reaction=reaction,
            message_id=episode.id,
            opener_id=question.message_id,
            fact_id=question.fact_id,
            style=question.style,
            angle=question.angle,
        )
    )


def _settle_guess(situation: Situation, fact_id: str, verdict: bool | None) -> None:
    shard = situation.shard
    fact = shard.table(StoredFact).get(fact_id)
    if verdict is None or fact is None or fact.ended_at:
        return
    attribute = attribute_of(situation.resources, fact.attribute)
    if verdict:
        inference.confirm(shard, fact, attribute)
    else:
        inference.reject(situation.resources, shard, fact, attribute, situation.at)
