"""The public API over HTTP, under /api."""

from zhiji.server.rest import (
    checkins,
    controls,
    conversation,
    history,
    importing,
    installation,
    interests,
    labels,
    memory,
    people,
    ratings,
)

ROUTERS = [
    module.router
    for module in (
        conversation,
        memory,
        people,
        history,
        controls,
        checkins,
        interests,
        labels,
        importing,
        ratings,
        installation,
    )
]
