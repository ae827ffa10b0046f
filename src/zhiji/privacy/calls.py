"""The calls by which a person controls what is kept. `User` has them as its own."""

from collections.abc import Iterable

from zhiji.errors import InvalidInputError
from zhiji.privacy.consent import pause_learning, resume_learning, set_consent
from zhiji.privacy.forgetting import chosen, describe, erase_person, erase_records
from zhiji.privacy.masker import Masker
from zhiji.privacy.matches import Matches, find_matches
from zhiji.privacy.spoken_controls import Obedience
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account
from zhiji.storage.fact_index import zone_name
from zhiji.storage.records import Asked, Controls
from zhiji.text.inputs import checked_choice, checked_id, checked_time, clean_field
from zhiji.types import Control, Forgotten, Standing


class PrivacyCalls:
    def __init__(self, account: Account, indexer: Indexer, masker: Masker) -> None:
        self._account = account
        self._indexer = indexer
        self._masker = masker

    def standing(self) -> Standing:
        with self._account.read() as shard:
            controls, zone = shard.state(Controls), zone_name(shard, self._account.settings)
            return Standing(self._account.is_learning(shard), controls.paused, controls.consent, zone)

    def pause(self) -> None:
        """Stops learning. What is known is still used."""
        with self._account.write() as shard:
            pause_learning(shard)

    def resume(self) -> None:
        with self._account.write() as shard:
            resume_learning(shard, self._account.settings)

    def consent(self, given: bool = True) -> None:
        with self._account.write() as shard:
            set_consent(shard, self._account.settings, given)

    def forget(
        self, about: str, *, similar: bool = False, preview: bool = False, only: Iterable[str] | None = None
    ) -> Forgotten:
        """Erases what concerns a subject, and says what that was. With `preview`, it only says.

        `only` holds the ids of those of a preview's `items` that are to go. Nothing else does, but their replies.
        """
        about, resources, indexer = clean_field(about, "subject to forget"), self._account.resources, self._indexer
        indexer.catch_up(self._account)
        with self._account.read() if preview else self._account.write() as shard:
            found = find_matches(resources, indexer, shard, about) if only is None else Matches(chosen(shard, only), {})
            records, left = (found.certain | found.doubtful, {}) if similar else (found.certain, found.doubtful)
            forgotten = describe(resources, shard, records, left)
            if not preview:
                erase_records(resources, indexer, shard, records)
            return forgotten

    def answer(self, about: str, yes: bool, *, session: str) -> list[Control]:
        """Answers a brief's "ask_forget", "ask_pause" or "ask_erase", until the next message. `about` names which."""
        asked, session = checked_choice(about, Asked, "question"), checked_id(session, "session")
        if asked == Asked.CONSENT:
            raise InvalidInputError("Consent is given or refused with `consent`.")
        with self._account.write() as shard:
            obedience = Obedience(
                self._account, self._indexer, self._masker, shard, checked_time(None), session, "", may_erase=True
            )
            return [outcome.public for outcome in obedience.answer(asked, yes)]

    def erase(self) -> None:
        """Erases everything about the person, and their key. Only a refusal of learning or check-ins is kept."""
        with self._account.write() as shard:
            erase_person(self._account, self._masker, shard)
