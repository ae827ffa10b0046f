"""Finds the JSON files in a file, a folder or a ZIP, without unpacking anything to disk."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.transfer.json_items import LINE_SUFFIXES
from zhiji.transfer.report import Skips

MAX_NESTING = 3
MAX_INNER_ZIPS = 200
# JSON shrinks about tenfold. Past the allowance, a ZIP may inflate only so many times.
INFLATION_ALLOWANCE = 2**30
MAX_INFLATION = 200

# zipfile reports an encrypted member as a RuntimeError, and a name that it cannot decode as a UnicodeDecodeError.
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)
# zipfile inflates the other methods with no bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_EXPECTED = re.compile(
    r"(^|/)((conversations|user-profile|topic-exploration)([-_ ]?\(?\d+\)?)?|insights/\d{4}-\d\d-\d\d"
    r"|[^/]*Gemini[^/]*/(My ?Activity|我的活[动動][^/]*))\.json$",
    re.I,
)
_TAKEOUT_PAGE = re.compile(r"(^|/)(My ?Activity|我的活[动動][^/]*|Takeout/.*Gemini.*)\.html$", re.I)
_ASK_FOR_JSON = "This Takeout is in HTML. Export it again, and under Multiple formats choose JSON for My Activity."


@dataclass(frozen=True)
class File:
    name: str  # with forward slashes
    open: Callable[[], IO[bytes]]
    size: int


def json_files(source: Path | IO[bytes], name: str, stack: ExitStack, skips: Skips) -> list[File]:
    """Where an export has its usual file names, the other JSON in it is settings and attachments, and is left."""
    finder = _Finder(stack, skips)
    if isinstance(source, Path) and source.is_dir():
        files = [_on_disk(path, path.relative_to(source.parent).as_posix()) for path in sorted(source.rglob("*"))]
        finder.stored = sum(file.size for file in files if file.name.lower().endswith(".zip"))
        found = list(finder.among(files, depth=0))
    else:
        stream = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        file = File(name, lambda: stream, stream.seek(0, os.SEEK_END))
        stream.seek(0)
        is_zip = stream.read(2) == b"PK"
        stream.seek(0)
        if not is_zip:
            if _TAKEOUT_PAGE.search(name):
                raise InvalidInputError(_ASK_FOR_JSON)
            return [file]
        finder.stored = file.size
        found = list(finder.inside(file, depth=1))
    found = [file for file in found if _EXPECTED.search(file.name)] or found
    if not found:
        if finder.saw_takeout_page:
            raise InvalidInputError(_ASK_FOR_JSON)
        causes = "".join(f" {skipped.reason}" for skipped in skips.all())
        raise InvalidInputError(f"There is no conversations.json or other JSON file in {name}.{causes}")
    return found


def _on_disk(path: Path, name: str) -> File:
    return File(name, lambda: path.open("rb"), path.stat().st_size if path.is_file() else 0)


class _Finder:
    def __init__(self, stack: ExitStack, skips: Skips) -> None:
        self._stack, self._skips = stack, skips
        self.stored = 0
        self.saw_takeout_page = False
        self._inflated = self._zips = 0

    def among(self, files: list[File], depth: int) -> Iterator[File]:
        self.saw_takeout_page |= any(_TAKEOUT_PAGE.search(file.name) for file in files)
        for file in filter(_is_wanted, files):
            if not file.name.lower().endswith(".zip"):
                yield file
                continue
            try:
                yield from self.inside(file, depth + 1)
            except TooLargeError:
                raise
            except InvalidInputError as error:  # It may be only an attachment.
                self._skips.place = file.name
                self._skips.add(error)

    def inside(self, file: File, depth: int) -> Iterator[File]:
        self._zips += 1
        if depth > MAX_NESTING or self._zips > MAX_INNER_ZIPS:
            raise InvalidInputError(f"ZIPs are opened {MAX_NESTING} deep and {MAX_INNER_ZIPS} in all; unpack it first.")
        try:
            archive = self._stack.enter_context(zipfile.ZipFile(self._stack.enter_context(file.open())))
        except ZIP_FAULTS as error:
            raise InvalidInputError(
                f"{file.name} is a ZIP that is cut off or damaged ({error}). Download it again."
            ) from None
        members = [
            File(f"{file.name}/{entry.filename}".replace("\\", "/"), partial(_member, archive, entry), entry.file_size)
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename)
        ]
        # zipfile never reads past a member's declared size, so the declared sizes can be trusted.
        self._inflated += sum(member.size for member in members if _is_wanted(member))
        if self._inflated > max(INFLATION_ALLOWANCE, MAX_INFLATION * self.stored):
            raise TooLargeError(
                f"{file.name} inflates to {self._inflated:,} bytes, over {MAX_INFLATION} times its size. "
                "No export does that; if it is one, unpack it and import the folder."
            )
        yield from self.among(members, depth)


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1 or entry.compress_type not in _METHODS:
        raise InvalidInputError(f"{entry.filename} has a password or an unusual compression. Unpack the ZIP first.")
    if entry.header_offset < 0:
        raise zipfile.BadZipFile("a member starts before the file")
    return archive.open(entry)


def _is_wanted(file: File) -> bool:
    """macOS puts a ._twin beside each file that it archives."""
    path = PurePosixPath(file.name.lower())
    return file.size > 0 and path.suffix in (".json", *LINE_SUFFIXES, ".zip") and not path.name.startswith("._")
