"""What the other speakers of a group have said in it."""

from dataclasses import replace

from zhiji.brief.cues import Cue, Section
from zhiji.brief.fact_cues import constraint_cues
from zhiji.brief.message_cues import related_cues
from zhiji.brief.reach import Depth, Reach
from zhiji.brief.turn_scene import TurnScene
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.spelling import fold, mentions

_MOST_SPEAKERS = 12


def group_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """Of those who are named, and then of those who spoke last."""
    room = turn.shard.room
    if not room.speaker:
        return []
    cues = [Cue(Section.GUIDANCE, "This is a group.", lambda say: say.group(room.speaker), required=True)]
    others = [
        one for one in turn.shard.rooms() if one.room.space == room.space and one.room.speaker not in ("", room.speaker)
    ]

    def nearness(other: Shard) -> tuple[bool, float]:
        latest = other.view(Timeline).latest(turn.at)
        return mentions(turn.reading.passage.folded, fold(other.room.speaker)), latest.at.timestamp() if latest else 0

    if turn.is_discreet or reach.depth == Depth.BARE:
        return cues
    scenes = [
        replace(turn, shard=other, message=None)
        for other in sorted(others, key=nearness, reverse=True)[:_MOST_SPEAKERS]
    ]
    cues += [cue for scene in scenes for cue in constraint_cues(scene, scene.shard.room.speaker)]
    return cues + [cue for scene in scenes for cue in related_cues(scene, reach)]
