"""Zhiji (知己) lets any chat assistant get to know the person it talks to."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zhiji.errors import ZhijiError
from zhiji.types import Brief, Fact, FreshItem, Memory, Message, Mood, Person, Request

if TYPE_CHECKING:
    from zhiji.brief.placing import with_brief
    from zhiji.client import Zhiji
    from zhiji.user import User

__all__ = [
    "Brief",
    "Fact",
    "FreshItem",
    "Memory",
    "Message",
    "Mood",
    "Person",
    "Request",
    "User",
    "Zhiji",
    "ZhijiError",
    "with_brief",
]

# These bring in numpy and SQLAlchemy, which `zhiji --help` must not wait for.
_HEAVY = {"Zhiji": "client", "User": "user", "with_brief": "brief.placing"}


def __getattr__(name: str) -> Any:
    if name not in _HEAVY:
        raise AttributeError(f"module 'zhiji' has no attribute {name!r}")
    return getattr(import_module(f"zhiji.{_HEAVY[name]}"), name)
