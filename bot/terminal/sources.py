"""The sources that the person at the terminal gives: files, standard input and links."""

import getpass
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.documents.model import MAX_BYTES
from bot.engine.create import link_sources
from bot.sources.models import PIPED, Source
from bot.table.models import Person

_PERMALINK = re.compile(
    r"https?://(?:[\w-]+\.)*slack\.com/(?:archives|client|docs|files|lists)/", re.IGNORECASE
)


def local_person() -> Person:
    """Whoever sits at the terminal. They are the asker of every roundtable that they can resume."""
    name = "The asker"
    with suppress(KeyError, OSError):  # A container's user may have no name.
        name = getpass.getuser()
    return Person(id="terminal", name=name)


def piped_file() -> Source:
    return Source(kind="file", name="standard input", location=PIPED, by=local_person())


def local_file(path: Path) -> Source:
    """A file as a source. What can be known without reading it is refused at once."""
    if re.search("[\ud800-\udfff]", os.path.realpath(path)):
        raise Refusal(f"The path of {path} is not UTF-8. Rename the file.")
    try:
        if path.exists() and not path.is_file():
            raise Refusal(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}. Name a file.")
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
    if size > MAX_BYTES:
        raise Refusal(f"{path} holds more than {MAX_BYTES >> 20} MB. Give only the part that matters.")
    return Source(kind="file", name=path.name, location=str(path.resolve()), by=local_person())


def links(text: str, by: Person) -> list[Source]:
    return [
        source.model_copy(update={"kind": "thread"}) if _PERMALINK.match(source.location) else source
        for source in link_sources(text, by)
    ]


def typed_sources(typed: str) -> list[Source]:
    return links(typed, local_person()) or [_file(typed)]


def _file(typed: str) -> Source:
    """A path as it was typed, or as a terminal quotes a file that is dropped on it."""
    spellings = [typed]
    with suppress(ValueError):
        spellings += shlex.split(typed)[:1]
    try:
        paths = [Path(each).expanduser() for each in spellings]
        return local_file(next(filter(Path.exists, paths), paths[0]))
    except (OSError, RuntimeError, ValueError):
        raise Refusal(_("{text} is neither a link nor a file.").format(text=typed)) from None
