"""Jinja templates, by version, name and language: templates/v1/brief.zh.j2."""

import hashlib
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from zhiji.errors import InvalidInputError
from zhiji.resources import Resources

BASE_VERSION = "v1"
BASE_LANGUAGE = "en"
_NO_TAGS = str.maketrans("<＜﹤>＞﹥", "‹‹‹›››")


class Templates:
    def __init__(self, resources: Resources, versions: Sequence[str]) -> None:
        """`versions` are those that people are split between."""
        self._resources, self._versions = resources, versions
        self._modules: dict[tuple[str, str, str], Any] = {}
        self.require(versions)

    def require(self, versions: Sequence[str]) -> None:
        folders = (folder for root in self._resources.folders for folder in (root / "templates").glob("*"))
        known = sorted({folder.name for folder in folders if folder.is_dir()})
        for version in versions:
            if version not in known:
                raise InvalidInputError(
                    f"There is no template version {version!r}, only {', '.join(known)}. "
                    f"Add one as templates/{version}/ in the folder that the `overrides` setting names."
                )

    def version_for(self, user_id: str) -> str:
        """The same in every process, and after every restart."""
        return self._versions[hashlib.sha256(user_id.encode()).digest()[0] % len(self._versions)]

    def macros(self, name: str, language: str, version: str = BASE_VERSION) -> Any:
        """A file needs only the macros that differ from the packaged ones. A language with no file gets English."""
        if (name, language, version) not in self._modules:
            choices = [f"{v}/{name}.{lang}.j2" for lang in (language, BASE_LANGUAGE) for v in (version, BASE_VERSION)]
            layers = dict.fromkeys((Resources(), self._resources))
            macros = {key: value for layer in layers for key, value in vars(_module(layer, choices)).items()}
            self._modules[name, language, version] = SimpleNamespace(**macros)
        return self._modules[name, language, version]


def _module(resources: Resources, choices: list[str]) -> object:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder / "templates" for folder in resources.folders], encoding="utf-8-sig"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    try:
        return environment.select_template(choices).module
    except jinja2.TemplateSyntaxError as error:
        raise InvalidInputError(f"Cannot use {error.filename}, line {error.lineno}: {error}") from error


def filled(template: str, **values: str) -> str:
    try:
        return template.format_map(values)
    except (KeyError, IndexError, ValueError) as error:
        raise InvalidInputError(f"The wording {template!r} can use only these in braces: {list(values)}.") from error


def as_line(text: str) -> str:
    """Remembered text can neither close the delimiter nor pose as a line of its own."""
    return " ".join(text.translate(_NO_TAGS).split())
