"""When a sign of risk starts the days of extra care."""

from datetime import datetime, timedelta

from zhiji.privacy.consent import set_controls
from zhiji.reader.mood import Risk
from zhiji.reader.reading import Reading
from zhiji.storage.records import CRISIS_CALM, Controls
from zhiji.storage.shard import Shard

_CARE_AFTER_A_DENIAL = timedelta(hours=12)


def note_risk(shard: Shard, reading: Reading, at: datetime, *, is_repeat: bool) -> bool:
    """Whether the message is taken as a crisis: a sure reading, or a second likely one. A regeneration is no second."""
    controls = shard.state(Controls)
    is_doubted = not is_repeat and controls.doubt_at is not None and abs(at - controls.doubt_at) < CRISIS_CALM
    if reading.risk == Risk.SURE or (reading.risk == Risk.LIKELY and (is_doubted or controls.after_crisis(at))):
        set_controls(shard, crisis_at=at, doubt_at=None)
        return True
    if reading.risk == Risk.LIKELY:
        set_controls(shard, doubt_at=at)
    elif reading.denies_risk and (controls.doubt_at or controls.after_crisis(at)):
        shortened = controls.crisis_at and min(controls.crisis_at, at + _CARE_AFTER_A_DENIAL - CRISIS_CALM)
        set_controls(shard, crisis_at=shortened, doubt_at=None)
    return False
