"""Fetches and converts an encoder once, however many processes ask for it together."""

import hashlib
import re
import shutil
from pathlib import Path

from zhiji.errors import EncoderError

_FORMAT = "int8-3"
_REQUIRED = ["config.json", "model.safetensors", "tokenizer.json"]
_OPTIONAL = ["sentence_bert_config.json", "1_Pooling/config.json"]
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def converted_folder(name: str, cache: Path) -> Path:
    """`name` is a hub name or a folder. Once converted, neither the network nor the hub's cache is needed."""
    local, cache = Path(name).expanduser(), cache.expanduser()
    is_local = local.is_dir() or not _HUB_NAME.fullmatch(name)
    target = cache / f"{local.name}-{_FORMAT}-{_fingerprint(local) if is_local else _digest(name)}"
    if target.is_dir():
        return target
    try:
        _build(local if is_local else name, target)
    except OSError as error:
        raise EncoderError(f"Cannot write the encoder to {cache}: {error}. Set ZHIJI_MODEL_CACHE.") from error
    return target


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _fingerprint(folder: Path) -> str:
    if missing := [name for name in _REQUIRED if not (folder / name).is_file()]:
        raise EncoderError(f"The encoder folder {folder} lacks {', '.join(missing)}.")
    weights = (folder / "model.safetensors").stat()
    return _digest(f"{folder.resolve()} {weights.st_size} {weights.st_mtime_ns}")


def _build(source: Path | str, target: Path) -> None:
    from filelock import FileLock
    from safetensors import SafetensorError

    from zhiji.models.conversion import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if target.is_dir():
            return
        folder = source if isinstance(source, Path) else _download(source)
        partial = Path(f"{target}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            convert(folder, partial)
        except (SafetensorError, KeyError, ValueError, FileNotFoundError) as error:
            raise EncoderError(f"The encoder's files in {folder} are damaged or incomplete: {error}") from error
        partial.rename(target)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_REQUIRED + _OPTIONAL))
    except Exception as error:  # The hub's errors, and those of its HTTP client, share no narrower base.
        raise EncoderError(
            f"Cannot download the encoder {name} ({type(error).__name__}). Check the name and the network and try "
            "again; set HF_ENDPOINT to a mirror of huggingface.co; or copy "
            f"{', '.join(_REQUIRED + _OPTIONAL)} from its page into a folder and set ZHIJI_ENCODER to that folder."
        ) from error
