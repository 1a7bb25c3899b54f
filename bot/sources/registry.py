"""The source readers, and which of them takes a given file or link.

There is no list of readers. Every module or package in `formats/` that defines `READER = FileReader(...)` is a
file reader, and every one in `links/` that defines `READER = LinkReader(...)` is a link reader.
"""

import pkgutil
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from bot.sources.file import File
from bot.sources.reading import Extract, Reading

if TYPE_CHECKING:
    from bot.config.sections import SourcesConfig
    from bot.core.domain.models import Channel
    from bot.sources.reader import Reader


class Clue(IntEnum):
    """What a file reader knows its files by. When several readers take a file, the surest clue wins."""

    SIGNATURE = 1  # The first bytes, or the members of a zip file.
    MARKUP = 2  # How a text begins. Files in a known binary format never get this far.
    NAME = 3  # The suffix or the media type, or a guess from the text.


@dataclass(frozen=True)
class FileReader:
    """Reads one format.

    `takes` also runs in the main process, so it must be quick and use no parser. `read` runs only in the
    limited child process. It imports its parser itself, so that a process loads only the one that it needs.
    """

    takes: Callable[[File], bool]
    read: Callable[[File], Extract]
    clue: Clue = Clue.SIGNATURE


@dataclass(frozen=True)
class Link:
    """A link to read, with all that a link reader may need for it."""

    url: str
    channel: "Channel | None"  # Where the roundtable is held. One in a terminal has no channel.
    config: "SourcesConfig"
    environ: Mapping[str, str] = field(repr=False)
    reader: "Reader"  # Fetches within the rules on addresses, and reads the files that come back.


@dataclass(frozen=True)
class LinkReader:
    """Reads the links of one service. `read` runs in the main process, within a source's time limit."""

    takes: Callable[[Link], bool]
    read: Callable[[Link], Awaitable[Reading]]


def file_reader_for(file: File, *clues: Clue) -> FileReader | None:
    """The reader that takes this file by the first of these clues."""
    readers = _discover("formats", FileReader)
    return next((each for clue in clues for each in readers if each.clue is clue and each.takes(file)), None)


def link_reader_for(link: Link) -> LinkReader | None:
    return next((each for each in _discover("links", LinkReader) if each.takes(link)), None)


_R = TypeVar("_R")


def _discover(folder: str, kind: type[_R]) -> list[_R]:
    return [reader for reader in _declared_in(folder) if isinstance(reader, kind)]


@cache
def _declared_in(folder: str) -> list[object]:
    package = import_module(f"bot.sources.{folder}")
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return [getattr(import_module(module.name), "READER", None) for module in modules]
