"""Finds the faults that make a companion tiresome or untruthful, in text that has not been shown yet."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from zhiji.brief.cues import Section
from zhiji.checkins.onboarding import asks_for, settled, steps
from zhiji.checkins.openings import recent_questions
from zhiji.messages.scene import Scene
from zhiji.reader.moments import SCANNED_CHARACTERS, questions_in, says
from zhiji.resources import Resources
from zhiji.storage.records import StoredFact
from zhiji.text.patterns import found, phrasebooks
from zhiji.text.spelling import fold, mentions
from zhiji.types import Brief

_SAME_QUESTION = 0.85
_RECITAL = 4


@dataclass(frozen=True, slots=True)
class Reviewer:
    """Holds what it needs, so that it can be used outside a transaction."""

    resources: Resources
    asked: list[str]
    settled_steps: list[str]
    values: list[str]
    message: str

    @classmethod
    def of(cls, scene: Scene, brief: Brief | None = None, message: str = "") -> "Reviewer":
        """A safety constraint is meant to be repeated, so it does not count towards a recital."""
        shown = [part.ref for part in (brief.parts if brief else ()) if part.section == Section.FACT]
        facts = map(scene.shard.table(StoredFact).get, shown)
        return cls(
            scene.resources,
            [fold(question) for question in recent_questions(scene)],
            [name for name in steps(scene.resources) if settled(scene, name)],
            list({fact.key for fact in facts if fact}),
            fold(message[:SCANNED_CHARACTERS]),
        )

    def faults(self, text: str) -> list[str]:
        """Each names a macro of the `retry` template. What the person asked for is no fault."""
        resources, folded = self.resources, fold(text)
        if says(resources, "writing", self.message):
            return []
        unprompted = sum(mentions(folded, value) and not mentions(self.message, value) for value in self.values)
        checks = {
            "repeated_question": any(map(self._is_repeat, questions_in(resources, folded))),
            "recited_profile": unprompted >= _RECITAL and not says(resources, "asks_profile", self.message),
            "life_story": found(phrasebooks(resources, "moments"), "life_story", folded),
        }
        return [fault for fault, is_found in checks.items() if is_found]

    def _is_repeat(self, question: str) -> bool:
        if any(asks_for(self.resources, step, question) for step in self.settled_steps):
            return True
        return any(SequenceMatcher(None, question, earlier).ratio() >= _SAME_QUESTION for earlier in self.asked)
