"""Fetches and converts an encoder once, however many processes ask for it together."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from zhiji.errors import EncoderError
from zhiji.models.hosts import is_loopback, proxy_url

Build = Callable[[Path, Path], None]  # from the folder of original files into an empty one

_FORMAT = "int8-4"
_REQUIRED = ["config.json", "model.safetensors", "tokenizer.json"]
_OPTIONAL = ["sentence_bert_config.json", "1_Pooling/config.json"]
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def converted_folder(name: str, cache: Path) -> Path:
    """`name` is a hub name or a folder. Once converted, neither the network nor the hub's cache is needed."""
    source = _source(name)
    key = _fingerprint(source) if isinstance(source, Path) else _digest(name)
    return _once(source, cache.expanduser() / f"{Path(name).expanduser().name}-{_FORMAT}-{key}", _convert)


def derived_folder(name: str, cache: Path, key: str, build: Build) -> Path:
    """Something else that is made from the encoder's original files, kept inside its converted folder."""
    return _once(_source(name), converted_folder(name, cache) / key, build)


def original_folder(name: str) -> Path:
    source = _source(name)
    return source if isinstance(source, Path) else _download(source)


def _source(name: str) -> Path | str:
    local = Path(name).expanduser()
    return local if local.is_dir() or not _HUB_NAME.fullmatch(name) else name


def _convert(source: Path, target: Path) -> None:
    from zhiji.models.conversion import convert

    convert(source, target)


def _once(source: Path | str, target: Path, build: Build) -> Path:
    if target.is_dir():
        return target
    try:
        _build(source, target, build)
    except OSError as error:
        raise EncoderError(f"Cannot write the encoder to {target.parent}: {error}. Set ZHIJI_MODEL_CACHE.") from error
    return target


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _fingerprint(folder: Path) -> str:
    if missing := [name for name in _REQUIRED if not (folder / name).is_file()]:
        raise EncoderError(f"The encoder folder {folder} lacks {', '.join(missing)}.")
    weights = (folder / "model.safetensors").stat()
    return _digest(f"{folder.resolve()} {weights.st_size} {weights.st_mtime_ns}")


def _build(source: Path | str, target: Path, build: Build) -> None:
    from filelock import FileLock
    from safetensors import SafetensorError

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if target.is_dir():
            return
        folder = source if isinstance(source, Path) else _download(source)
        partial = Path(f"{target}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            build(folder, partial)
        except (SafetensorError, KeyError, ValueError, FileNotFoundError) as error:
            raise EncoderError(f"The encoder's files in {folder} are damaged or incomplete: {error}") from error
        partial.rename(target)


@contextmanager
def _plain_http() -> Iterator[None]:
    """A mirror passes on the hub's pointers to its Xet hosts, which whoever needs a mirror cannot reach.

    The hub's client has only process-wide switches, so they are put back for the host program's own use of it.
    """
    from huggingface_hub import close_session, constants

    was_disabled, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
    proxies = {name: value for name, value in os.environ.items() if value and name.lower() in _PROXY_VARIABLES}
    is_local = is_loopback(constants.ENDPOINT)
    os.environ.update({name: "" if is_local else proxy_url(value) for name, value in proxies.items()})
    if proxies:
        close_session()  # Its client reads the variables when it is made.
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_XET = was_disabled
        os.environ.update(proxies)
        if proxies:
            close_session()


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        with _plain_http():
            return Path(snapshot_download(name, allow_patterns=_REQUIRED + _OPTIONAL))
    except Exception as error:  # The hub's errors, and those of its HTTP client, share no narrower base.
        raise EncoderError(
            f"Cannot download the encoder {name} ({type(error).__name__}). Check the name and the network and try "
            "again; set HF_ENDPOINT to a mirror of huggingface.co; or copy "
            f"{', '.join(_REQUIRED + _OPTIONAL)} from its page into a folder and set ZHIJI_ENCODER to that folder."
        ) from error
