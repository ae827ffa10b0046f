"""Reads the clauses of one message in order, carrying the subject from each to the next."""

from dataclasses import replace

from zhiji.reader.claims import Claim
from zhiji.reader.facts.answers import LONGEST_ANSWER, correct, last_question
from zhiji.reader.facts.clauses import Clause, clauses
from zhiji.reader.facts.ledger import HEDGED, JOKING, QUOTED, Ledger
from zhiji.reader.facts.predicates import (
    ACROSS,
    BARE,
    FOLLOW,
    PET,
    VERB,
    Stance,
    first_accepted,
    matches_anywhere,
    walk,
)
from zhiji.reader.facts.rules import RuleReader
from zhiji.reader.facts.subjects import Cast, Party
from zhiji.reader.facts.values import ValueReader
from zhiji.reader.lasting import THRESHOLD, LastingReader
from zhiji.reader.passage import Context, Passage
from zhiji.reader.voice import own_words
from zhiji.resources import Resources
from zhiji.text.attributes import relationships
from zhiji.text.secrets import MASK
from zhiji.text.spelling import Span
from zhiji.types import Kind

# How sure the fitted head must be to keep a clause that no rule knows. Its own threshold assumes nothing; less is
# enough when the speaker is the subject, and less again when the message is a remark with room for little else.
SPEAKER_THRESHOLD = 0.85
SPEAKER_REMARK_THRESHOLD = 0.55
REMARK_THRESHOLD = 0.88
LONGEST_REMARK_BYTES = 64
# In a longer message, a clause with no subject is more often a line of a document than the speaker's shorthand.
LONGEST_SHORTHAND = 240
# About 35 English words or 65 Chinese characters.
LONGEST_QUOTE_BYTES = 200
ANSWERING_CLAUSES = 3
# How far a comment may stand from the start of its topic.
TOPIC_CLAUSES = 2
TOPIC_REACH = 80
_ONLY_FILLER = "(?:{filler}{gap}){0,4}"


class FactReader:
    """Pure: the same passage and context always give the same claims, in the order in which they were said."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._lasting = LastingReader(resources)

    def read(self, passage: Passage, context: Context) -> list[Claim]:
        ledger = Ledger(self._resources, passage, self._lasting)
        own = list(clauses(self._resources, passage, own_words(self._resources, passage)))
        _Discourse(self._resources, passage, context, ledger).read(own)
        return ledger.claims()


class _Discourse:
    """What one message's clauses so far mean for the next."""

    def __init__(self, resources: Resources, passage: Passage, context: Context, ledger: Ledger) -> None:
        self._ledger = ledger
        self._passage = passage
        self._earlier: list[Clause] = []
        self._just_said = context.just_said
        values = ValueReader(resources, context.at.astimezone(context.zone).date())
        self._cast = Cast(relationships(resources), context.known_names)
        self._rules = RuleReader(values, self._cast, ledger, context.just_said)
        is_short = len(passage.text) <= LONGEST_SHORTHAND
        if is_short and len(people := {claim.about for claim in context.just_said if claim.about}) == 1:
            self._cast.note(*people)  # "She's allergic to eggs", of the daughter in the message before.
        self._asked = last_question(resources, context.last_reply) if is_short and context.last_reply else None
        self._is_remark = is_short and len(passage.text.encode()) <= LONGEST_REMARK_BYTES
        self._clauses_read = 0
        self._sentence: Span | None = None
        self._correcting = False
        self._last = Stance(Party.SPEAKER if is_short else Party.STRANGER, BARE)
        self._last_attribute: str | None = None

    def read(self, clauses: list[Clause]) -> None:
        if not self._amends(clauses):
            for clause in clauses:
                self._read_clause(clause)

    def _amends(self, clauses: list[Clause]) -> bool:
        """Whether the whole message only puts right a word of the one before."""
        if not (self._just_said and clauses) or len(self._passage.text) > LONGEST_ANSWER or clauses[-1].question:
            return False
        whole = replace(clauses[0], start=0).through(clauses[-1], self._passage)
        return whole.says("amending") and correct(whole, self._just_said, self._rules)

    def _read_clause(self, clause: Clause) -> None:
        if self._takes_back(clause):
            for claim in self._just_said:
                self._ledger.withdraw(clause, claim)
            return
        before = len(self._ledger)
        self._correcting = self._correcting or clause.says("correcting")
        stance = self._read_comment(clause) or walk(clause, self._opening(clause), self._cast, self._rules.accept)
        if self._asked and self._may_answer(clause):
            self._asked.answer(clause, self._rules)
        if len(self._ledger) == before:
            stance = self._drifted(clause, stance)
            self._keep_as_quote(clause, stance)
        self._last, self._sentence = stance, clause.sentence
        self._last_attribute = self._ledger.last_attribute if len(self._ledger) > before else None
        self._read_mentions(clause)
        if clause.says("joking"):
            self._ledger.doubt_latest(clause, JOKING)
        elif clause.says("doubting"):
            self._ledger.doubt_latest(clause, HEDGED)
        self._clauses_read += 1
        self._earlier = [clause, *self._earlier][:TOPIC_CLAUSES] if stance.subject is Party.SPEAKER else []

    def _read_comment(self, clause: Clause) -> Stance | None:
        """A fact may name its topic in one clause and say what holds of it in the next: 说到海鲜，我过敏."""
        topics = [earlier for earlier in self._earlier if clause.start - earlier.start <= TOPIC_REACH]
        if not topics or not clause.grammar["comment"].match(clause.folded):
            return None
        opening = Stance(Party.SPEAKER, ACROSS, stated=True, change=self._correcting)
        for topic in topics:
            if stance := first_accepted(topic.through(clause, self._passage), opening, self._rules.accept):
                return stance
        return None

    def _opening(self, clause: Clause) -> Stance:
        """A clause that names no subject of its own continues with the last one."""
        subject = self._last.subject
        if self._last_attribute in ("pets", "has_children") and clause.says("dependant_detail"):
            subject = Party.PET if self._last_attribute == "pets" else Party.STRANGER
        places: tuple[str, ...] = BARE
        stated = self._last.stated and clause.sentence == self._sentence
        if subject is Party.PET:
            places = PET
        elif stated and (clause.joined or clause.grammar.file.drops_subjects):
            places = VERB + BARE
        elif self._last_attribute and clause.sentence == self._sentence:
            places = FOLLOW + BARE
        return Stance(subject, places, stated=stated, change=self._correcting)

    def _drifted(self, clause: Clause, stance: Stance) -> Stance:
        """A clause that no rule understood may have turned to somebody else: 给我妈挑个礼物，喜欢养花."""
        if stance.named:
            return stance
        if people := self._cast.relatives_in(clause):
            return replace(stance, subject=people[-1].subject)
        return replace(stance, subject=Party.STRANGER) if clause.says("stranger") else stance

    def _read_mentions(self, clause: Clause) -> None:
        """What "my daughter" or "my peanut allergy" takes for granted holds even inside a question."""
        for mention in self._cast.relatives_in(clause):
            self._rules.introduce(clause, mention)
        for rule, match in matches_anywhere(clause):
            self._rules.accept(clause, Stance(Party.SPEAKER, BARE, start=match.start(), stated=True), rule, match)

    def _may_answer(self, clause: Clause) -> bool:
        return self._clauses_read < ANSWERING_CLAUSES and not len(self._ledger) and not clause.question

    def _takes_back(self, clause: Clause) -> bool:
        """After words of its own, as in "You're useless. Just kidding", it takes back only those."""
        if (
            not self._just_said
            or not self._may_answer(clause)
            or not clause.grammar["taking_back"].fullmatch(clause.folded)
        ):
            return False
        return bool(clause.grammar.pattern(_ONLY_FILLER).fullmatch(self._passage.folded, 0, clause.start))

    def _keep_as_quote(self, clause: Clause, stance: Stance) -> None:
        if stance.subject is not Party.SPEAKER or clause.question or stance.past or clause.says("passing"):
            return
        if len(clause.text.encode()) > LONGEST_QUOTE_BYTES or MASK in clause.text:
            return
        lasting = self._ledger.judge(clause)
        if lasting.probability >= self._threshold(stance):
            attribute = "note" if lasting.kind is Kind.IDENTITY else lasting.kind.value
            said, on = replace(stance, denied=False), self._rules.date_of(clause, attribute)
            quote = clause.text[stance.start :]
            self._ledger.add(clause, said, attribute, quote, end=len(clause.text), confidence=QUOTED, on=on)

    def _threshold(self, stance: Stance) -> float:
        if stance.stated:
            return SPEAKER_REMARK_THRESHOLD if self._is_remark and stance.named else SPEAKER_THRESHOLD
        return REMARK_THRESHOLD if self._is_remark and not self._clauses_read else THRESHOLD
