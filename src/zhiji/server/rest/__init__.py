"""The public API over HTTP, under /api."""

from zhiji.server.rest import (
    checkins,
    controls,
    conversation,
    history,
    installation,
    interests,
    labels,
    memory,
    people,
    plans,
    ratings,
    uploads,
)

ROUTERS = [
    module.router
    for module in (
        conversation,
        memory,
        people,
        plans,
        history,
        controls,
        checkins,
        interests,
        labels,
        uploads,
        ratings,
        installation,
    )
]
