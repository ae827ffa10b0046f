"""The hidden call that finds a turn's focus. It runs between two transactions, and never fails the turn."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from zhiji.companion.brief import as_line, render
from zhiji.companion.focus import Answer, Line, checked_focus, second_opinion
from zhiji.companion.plan import refocused
from zhiji.companion.situation import Cue
from zhiji.errors import ChatModelError
from zhiji.memory.episodes import Episode
from zhiji.memory.turns import turn_of
from zhiji.pipeline.core import Core
from zhiji.records import Brief

log = logging.getLogger("zhiji")

_EVIDENCE = ("safety", "fact", "episode")


def focused(core: Core, user_id: str, brief: Brief, cues: list[Cue], turns: list[Line], *, keep_mood: bool) -> Brief:
    """`keep_mood` is for a mood that the host has had a say in, from signs that the model cannot see."""
    answer = _ask(core, brief, turns)
    if answer is None or (focus := checked_focus(answer, turns)) is None:
        return brief
    mood = brief.mood if keep_mood else second_opinion(brief.mood, answer, turns)
    macros = core.templates.macros("brief", brief.language, brief.template)
    text, parts = render(macros, refocused(cues, focus, mood), core.settings.brief_tokens)
    better = replace(brief, text=text, parts=parts, mood=mood, focus=focus)
    with core.store.write(user_id) as shard:
        turn, episode = turn_of(shard, brief.id), shard.table(Episode).get(brief.message_id)
        if turn and turn.brief and episode:  # Otherwise something was hidden or forgotten meanwhile.
            shard.update(turn, brief=better)
            if mood.label != brief.mood.label:
                shard.update(episode, feeling=replace(mood, cause=None))
    return better


def _ask(core: Core, brief: Brief, turns: list[Line]) -> Answer | None:
    if (model := core.hidden_model()) is None:
        return None
    deadline = core.settings.focus_deadline
    prompt = core.templates.macros("focus", brief.language, brief.template).prompt(
        turns=[(role, as_line(text)) for role, text in turns],
        evidence=[part.text for part in brief.parts if part.section in _EVIDENCE],
    )
    # The client's own timeouts apply to each read, so only waiting from outside bounds the whole call.
    caller = ThreadPoolExecutor(1, thread_name_prefix="zhiji-focus")
    try:
        return caller.submit(model.ask_json, str(prompt), Answer, deadline=deadline).result(deadline)
    except (ChatModelError, TimeoutError) as error:
        log.info("The turn goes on without a focus (%s).", type(error).__name__)
        return None
    finally:
        caller.shutdown(wait=False)
