"""Edits and regenerations make a conversation a tree. This finds the path that the person last saw."""

from collections.abc import Mapping
from dataclasses import dataclass

from zhiji.errors import InvalidInputError
from zhiji.transfer.times import first_time


@dataclass(frozen=True, slots=True)
class Node:
    message: object
    parent: object
    children: list[object]
    time: object


def shown_branch(tree: Mapping[str, Node], current: object) -> list[object]:
    """Its messages, oldest first. Where `current` names no node, it ends at the latest leaf."""
    if not (nodes := dict(tree)):
        raise InvalidInputError("Conversation with no messages.")
    key, branch = str(current) if str(current) in nodes else _latest_leaf(nodes), []
    while node := nodes.pop(key, None):
        branch.append(node)
        parent = str(node.parent)
        # Across a missing node, the path goes on from the one that lists it as a child.
        key = parent if parent in nodes or not node.parent else _parent_of(parent, nodes)
    return [node.message for node in reversed(branch) if node.message]


def _latest_leaf(nodes: dict[str, Node]) -> str:
    parents = {str(node.parent) for node in nodes.values()}

    def lateness(key: str) -> tuple[bool, float]:
        at = first_time([nodes[key].time])
        return key not in parents, at.timestamp() if at else 0

    return max(reversed(nodes), key=lateness)


def _parent_of(missing: str, nodes: dict[str, Node]) -> str:
    return next((key for key, node in nodes.items() if missing in node.children), "")
