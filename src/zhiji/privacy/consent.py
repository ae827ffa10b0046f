"""Pausing, consent and erasing everything."""

from zhiji.privacy.copies import drop_briefs
from zhiji.settings import Settings
from zhiji.storage.records import Controls
from zhiji.storage.shard import Shard


def set_controls(shard: Shard, **changes: object) -> Controls:
    """A pause or a refusal in one space holds in all."""
    shared = {name: changes[name] for name in ("paused", "consent") if name in changes}
    for other in shard.spaces()[1:] if shared else ():
        other.update(other.state(Controls), **shared)
    return shard.update(shard.state(Controls), **changes)


def pause_learning(shard: Shard) -> None:
    set_controls(shard, paused=True, missed_a_turn=True)


def resume_learning(shard: Shard, settings: Settings) -> None:
    """Asking to be remembered is consent."""
    set_controls(shard, paused=False)
    set_consent(shard, settings, True)


def set_consent(shard: Shard, settings: Settings, given: bool) -> None:
    if set_controls(shard, consent=given).wants_checkins(settings) and given:
        shard.due = 0  # The scheduler works out the real time when it next looks.


def erase_everything(shard: Shard) -> None:
    """Every space, or a speaker's own part of a group. Refusals outlive it, or it would quietly turn learning on."""
    whole = shard if shard.room.speaker else shard.root
    old = whole.state(Controls)
    if shard.room.speaker:
        shard.clear()
        drop_briefs(shard)
    else:
        shard.reset()
    refusals = Controls(
        paused=old.paused,
        consent=False if old.consent is False else None,
        checkins=False if old.checkins is False else None,
    )
    if refusals != Controls():
        whole.put(refusals)
