"""Putting a record on disk: whole or not at all, and never over another roundtable's."""

import itertools
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.core.domain.state import RoundtableState
from bot.core.errors import SetupError
from bot.core.text.markdown import inline
from bot.core.text.slug import MAX_SLUG

# The record's own line. Whatever people and models wrote is quoted, so none of it can start a line like this.
_ID_LINE = re.compile(r"^- \*\*Roundtable:\*\* (.+)$", re.MULTILINE)


def write_record(folder: Path, table: RoundtableState, text: str) -> Path:
    """Write over this roundtable's file in the folder, or else under the first name that is free."""
    folder.mkdir(parents=True, exist_ok=True)
    path = next(path for path in _names(folder, table) if _claim(path, table))
    replace(path, text)
    return path


def record_path(folder: Path, table: RoundtableState) -> Path:
    """Where `write_record` would write. It claims no name, so the caller must be the folder's only writer."""
    return next(
        path for path in _names(folder, table) if not path.exists() or owner_of(path) == inline(table.id)
    )


def replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def id_line(owner: str) -> str:
    return f"- **Roundtable:** {owner}"


def owner_of(path: Path) -> str | None:
    """What a file's `Roundtable:` line says."""
    try:
        found = _ID_LINE.search(path.read_text(encoding="utf-8", errors="replace"))
    except OSError:
        return None
    return found[1] if found else None


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise SetupError(f"Cannot write in {folder}: {cause}. Name another folder with --out.") from None


def _names(folder: Path, table: RoundtableState) -> Iterator[Path]:
    yield folder / table.record_name
    stamp = table.record_name.removesuffix(f"{table.slug}.md")
    for number in itertools.count(2):
        slug = table.slug[: MAX_SLUG - len(f"-{number}")].rstrip("-")
        yield folder / f"{stamp}{slug}-{number}.md"


def _claim(path: Path, table: RoundtableState) -> bool:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(id_line(inline(table.id)))
    except FileExistsError:
        return owner_of(path) == inline(table.id)
    return True
