"""The file readers, and which of them takes a given file. Each module in `formats/` defines one as `READER`."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from importlib import import_module

from bot.documents import formats
from bot.documents.file import File
from bot.documents.model import Extract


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


def file_reader_for(file: File, *clues: Clue) -> FileReader | None:
    """The reader that takes this file by the first of these clues."""
    readers = _readers()
    return next((each for clue in clues for each in readers if each.clue is clue and each.takes(file)), None)


@cache
def _readers() -> list[FileReader]:
    modules = pkgutil.iter_modules(formats.__path__, f"{formats.__name__}.")
    return [import_module(module.name).READER for module in modules]
