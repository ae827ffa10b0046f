"""The OpenAI-compatible proxy, under /v1."""

from zhiji.server.proxy.routes import lifespan, router

__all__ = ["lifespan", "router"]
