"""Optional dependencies."""

import logging
from importlib.util import find_spec

from zhiji.errors import ZhijiError


def prepare_mcp() -> None:
    """For Zhiji's own processes. It raises if the extra is missing, and silences a log that would quote people."""
    if find_spec("mcp") is None:
        raise ZhijiError("MCP is an extra: in Zhiji's clone, run pip install '.[mcp]'")
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
