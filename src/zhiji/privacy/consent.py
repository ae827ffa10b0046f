"""Pausing, consent and erasing everything."""

from zhiji.settings import Settings
from zhiji.storage.records import Controls
from zhiji.storage.shard import Shard


def set_controls(shard: Shard, **changes: object) -> Controls:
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
    """Refusals outlive the erasure, or it would quietly turn learning or check-ins back on."""
    old = shard.state(Controls)
    shard.reset()
    refusals = Controls(
        paused=old.paused,
        consent=False if old.consent is False else None,
        checkins=False if old.checkins is False else None,
    )
    if refusals != Controls():
        shard.put(refusals)
