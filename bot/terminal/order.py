"""What `roundtable ask` was told to do."""

import getpass
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.core.errors import Refusal
from bot.documents.model import MAX_BYTES
from bot.revisions.rules import NewVersion
from bot.sources.models import PIPED, Source
from bot.table.models import Person
from bot.text.command import Command


@dataclass(frozen=True)
class Answers:
    """The flags that answer for the asker."""

    accept_sources: bool = False
    search: bool | None = None
    allow_credential: bool = False
    reveal: bool = False
    retry: bool = False
    allow_unchecked: bool = False


@dataclass(frozen=True)
class Order:
    command: Command
    files: list[Source]
    context: str
    out: Path | None
    resume: str | None
    answers: Answers
    revision: NewVersion | None = None
    as_json: bool = False
    require: str | None = None  # The option that every seat must choose.
    piped: bytes = b""  # The content of `piped_file`, which is kept off the disk until it is checked.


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
