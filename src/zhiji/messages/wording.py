"""Ready-made sentences, in the person's language."""

from zhiji.errors import InvalidInputError
from zhiji.messages.raised import Opening, freshest, raised, wording_id
from zhiji.messages.scene import Scene, sentences_in
from zhiji.privacy.covers import shown_label, to_withhold
from zhiji.storage.records import Purpose, StoredPerson
from zhiji.text.templates import BASE_LANGUAGE, filled


def wordings(scene: Scene, folder: str, name: str) -> list[str]:
    """Empty when there are none of that name."""
    languages = sentences_in(scene.resources, folder)
    return languages.get(scene.language, {}).get(name) or languages[BASE_LANGUAGE].get(name, [])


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


def called(scene: Scene, person: StoredPerson) -> str:
    """Their name, or "your mother". Empty where that is hidden."""
    if person.name:
        return "" if to_withhold(scene.shard, person.name) else person.name[0].upper() + person.name[1:]
    label = shown_label(scene.resources, scene.shard, person, scene.language)
    return label and filled(wordings(scene, "checkins", "relative")[0], label=label)
