"""Putting a record on disk: whole or not at all, and never over another roundtable's or a person's edits."""

import hashlib
import itertools
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.core.errors import SetupError
from bot.table.roundtable import RoundtableState
from bot.text.markdown import MAX_SLUG, inline

# The record's own line. Whatever people and models wrote is quoted, so none of it can start a line like this.
_ID_LINE = re.compile(r"^- \*\*Roundtable:\*\* (.+)$", re.MULTILINE)


@dataclass
class Folder:
    """A folder of records that people may edit. A file that is no longer as we wrote it is copied before it is rewritten."""

    path: Path
    data_dir: Path  # It keeps a digest of each file that was written, from one run to the next.
    copies: list[Path] = field(default_factory=list)
    _digests: dict[Path, str] = field(default_factory=dict)

    def write_record(self, table: RoundtableState, text: str) -> Path:
        """Write over this roundtable's file, or else under the first name that is free."""
        self.path.mkdir(parents=True, exist_ok=True)
        path = next(path for path in _names(self.path, table) if _claim(path, table))
        self.write(path, text)
        return path

    def write(self, path: Path, text: str) -> None:
        remembered = self.data_dir / "digests" / _digest(os.fsencode(path.resolve()))
        claim = id_line(owner_of(path) or "")  # All that a file holds when its name has just been claimed.
        ours = {self._digests.get(path), _digest(text.encode()), _digest(claim.encode())}
        with suppress(OSError):
            ours.add(remembered.read_text())
        if path.exists() and _digest(path.read_bytes()) not in ours:
            backups = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
            self.copies.append(next(each for each in backups if not each.exists()))
            shutil.copy(path, self.copies[-1])
        replace(path, text)
        self._digests[path] = _digest(text.encode())
        with suppress(OSError):  # The next run then only makes a needless copy.
            remembered.parent.mkdir(parents=True, exist_ok=True)
            remembered.write_text(self._digests[path])


def record_path(folder: Path, table: RoundtableState) -> Path:
    """Where `Folder.write_record` would write. It claims no name, so the caller must be the folder's only writer."""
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
    """A file is recognised by it, so it is the same in every language."""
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


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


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
