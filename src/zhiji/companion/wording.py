"""Ready-made sentences, in the person's language."""

from functools import cache

from zhiji.companion.raised import Opening, Purpose, freshest, raised, wording_id
from zhiji.companion.situation import Scene
from zhiji.companion.templates import BASE_LANGUAGE
from zhiji.errors import InvalidInputError
from zhiji.resources import Resources


@cache
def _sentences(resources: Resources, folder: str) -> dict[str, dict[str, list[str]]]:
    return resources.load_all(f"{folder}/wording", dict[str, list[str]])


def wordings(scene: Scene, folder: str, name: str) -> list[str]:
    """Empty when there are none of that name."""
    languages = _sentences(scene.resources, folder)
    return languages.get(scene.language, {}).get(name) or languages[BASE_LANGUAGE].get(name, [])


def likely_language(resources: Resources, zone: str) -> str:
    """For someone who has not written yet."""
    languages = _sentences(resources, "checkins").items()
    return next((language for language, lists in languages if zone in lists.get("zones", ())), BASE_LANGUAGE)


def filled(template: str, **values: str) -> str:
    try:
        return template.format_map(values)
    except (KeyError, IndexError, ValueError) as error:
        raise InvalidInputError(f"The wording {template!r} can use only these in braces: {list(values)}.") from error


def worded(
    scene: Scene,
    purpose: Purpose,
    key: str,
    templates: list[str],
    why: str,
    fact_id: str | None = None,
    **values: str,
) -> Opening:
    if not templates:
        raise InvalidInputError(f"The data files have no wording for the {purpose} {key!r}.")
    template = freshest(templates, raised(scene.shard, purpose, key))
    return Opening(purpose, key, filled(template, **values), why, fact_id, wording=wording_id(template))
