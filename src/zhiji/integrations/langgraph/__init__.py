"""A LangGraph store, a node and a LangChain middleware."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if find_spec("langgraph") is None:
    raise ImportError("The LangGraph integration is an extra: in Zhiji's clone, run pip install '.[langgraph]'")

from zhiji.integrations.langgraph.node import model_node
from zhiji.integrations.langgraph.store import ZhijiStore

if TYPE_CHECKING:
    from zhiji.integrations.langgraph.middleware import ZhijiMiddleware

__all__ = ["ZhijiMiddleware", "ZhijiStore", "model_node"]


def __getattr__(name: str) -> Any:
    """Only the middleware needs the langchain package."""
    if name != "ZhijiMiddleware":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from zhiji.integrations.langgraph.middleware import ZhijiMiddleware

    return ZhijiMiddleware
