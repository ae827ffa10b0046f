"""One adapter for each API that the proxy serves. The memory path and the relay know only `Api`."""

from zhiji.server.proxy.apis.base import Api, TranslatableApi
from zhiji.server.proxy.apis.chat import CHAT
from zhiji.server.proxy.apis.messages import MESSAGES
from zhiji.server.proxy.apis.responses import RESPONSES

__all__ = ["CHAT", "MESSAGES", "RESPONSES", "Api", "TranslatableApi"]
