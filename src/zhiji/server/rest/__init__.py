"""The public API over HTTP, under /api."""

from zhiji.server.rest import (
    chat,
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
    spaces,
    transcript,
    uploads,
)

ROUTERS = [
    module.router
    for module in (
        conversation,
        chat,
        memory,
        people,
        plans,
        history,
        transcript,
        controls,
        checkins,
        interests,
        labels,
        uploads,
        ratings,
        spaces,
        installation,
    )
]
