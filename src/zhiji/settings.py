"""Settings: arguments first, then ZHIJI_* variables, then config.toml."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from zhiji.errors import InvalidInputError
from zhiji.text.zones import parse_zone

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def config_folder() -> Path:
    return Path(os.environ.get("ZHIJI_CONFIG_DIR") or platformdirs.user_config_path("zhiji")).expanduser()


def checked_url(url: str) -> str:
    if not url.strip().lower().startswith(("http://", "https://")):
        raise InvalidInputError("A base URL starts with http:// or https://, as in http://localhost:11434/v1.")
    return url.strip().rstrip("/")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ZHIJI_", env_ignore_empty=True, frozen=True, extra="forbid", str_strip_whitespace=True
    )

    store: str = Field(
        default_factory=lambda: platformdirs.user_data_dir("zhiji"), description="A folder or a postgresql:// URL."
    )
    key: SecretStr | None = Field(None, description="Master keys, newest first, separated by commas.")
    cache_mb: int = Field(512, ge=1, description="Memory for decrypted people, per process.")
    overrides: Path | None = Field(None, description="A folder whose files replace or add to the packaged data files.")

    encoder: str = Field(DEFAULT_ENCODER, description="The default encoder's hub name, or a folder that holds a copy.")
    recall_encoder: str | None = Field(None, description="Another encoder for recall: a hub name, folder or model id.")
    recall_encoder_url: str | None = Field(None, description="An OpenAI-compatible base URL serving `recall_encoder`.")
    recall_encoder_key: SecretStr | None = Field(None, description="The key for `recall_encoder_url`.")
    model_cache: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("zhiji"), description="Where converted encoders are kept."
    )
    threads: int = Field(0, ge=0, description="Encoder threads; 0 picks one a core, up to four.")

    upstream: str | None = Field(None, description="The chat model's OpenAI-compatible base URL.")
    upstream_key: SecretStr | None = Field(None, description="The key for `upstream`.")
    model: str | None = Field(None, description="The chat model's name.")
    small_model: str | None = Field(None, description="A cheaper model on `upstream` for hidden calls.")
    groups: bool = Field(True, description="The proxy takes a user message's `name` for a speaker in a group.")
    translate: Literal["auto", "always", "never"] = Field(
        "auto",
        description="When the proxy sends Responses and Messages requests as chat completions: auto (when `upstream` "
        "lacks the route), always or never.",
    )
    deepen: bool = Field(True, description="Let the chat model mend facts and write summaries.")
    focus: Literal["auto", "always", "never"] = Field(
        "auto", description="When a hidden call finds a turn's focus: auto (only with `small_model`), always or never."
    )
    focus_deadline: float = Field(2.5, gt=0, description="Seconds that a turn waits for that call.")

    persona: str | None = Field(None, description="Who the assistant is; it opens every brief.")
    brief_tokens: int = Field(1200, ge=150, description="The most that any brief may take.")
    templates: list[str] = Field(
        ["v1"], min_length=1, max_length=2, description="Template versions to split people by."
    )
    require_consent: bool = Field(False, description="Store nothing about a person until they agree.")
    timezone: str | None = Field(None, description="The time zone of people who have not given theirs.")
    region: str | None = Field(None, description="The country code for helplines, where a person's is unknown.")

    checkins: bool = Field(False, description="Turn check-ins on for people with a time zone who have not chosen.")
    webhooks: dict[str, str] = Field(
        {}, description="Apprise URLs for check-ins, by user id; `*` is for everyone else."
    )
    feeds: list[str] = Field([], description="RSS or Atom URLs that supply fresh topics.")
    allowed_hosts: list[str] = Field([], description="Host names that the server answers to besides loopback.")

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name:
            parse_zone(name)
        return name

    @field_validator("upstream", "recall_encoder_url")
    @classmethod
    def _http_url(cls, url: str | None) -> str | None:
        return url and checked_url(url)

    @field_validator("overrides")
    @classmethod
    def _existing_folder(cls, folder: Path | None) -> Path | None:
        if folder and not folder.expanduser().is_dir():
            raise ValueError(f"{folder} is not a folder")
        return folder and folder.expanduser()


def load_settings(**given: Any) -> Settings:
    """An argument that is None counts as not given."""
    path = config_folder() / "config.toml"
    try:
        saved = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"Cannot read {path} as UTF-8 TOML: {error}") from error
    try:
        values = {name.lower(): value for name, value in saved.items()} | EnvSettingsSource(Settings)()
        return Settings(**values | {name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise InvalidInputError(f"Bad setting (arguments, ZHIJI_* variables or {path}): {faults}") from None
    except ValueError as error:
        raise InvalidInputError(f"Bad ZHIJI_* variable (lists and tables are written as JSON): {error}") from None
