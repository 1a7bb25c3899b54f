"""Recognising the files that were imported before. In doubt a file is new, since a wrong match overwrites a decision."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bot.archive.adr_import.folder import FoundAdr, lines_in
from bot.core.domain.public_view import PublicRoundtable
from bot.core.domain.team import ImportedFile

PATH_IN_CHECKOUT = 4  # As many parts as billing/docs/adr/0001.md has.


@dataclass(frozen=True)
class _Pair:
    """A file, and a stored decision that may have come from it."""

    found: FoundAdr
    table: PublicRoundtable
    stored: ImportedFile

    @property
    def folder(self) -> Path:
        """The folder that the decision came from. All that format 2 stored count as one."""
        return Path(self.stored.path).parent

    @property
    def has_same_path(self) -> bool:
        return self.stored.path_digest == self.found.file.path_digest

    @property
    def has_same_title(self) -> bool:
        return self.table.question == self.found.adr.title

    @property
    def has_same_day(self) -> bool:
        return self.table.decided_on == str(self.found.day or "")

    @cached_property
    def missing_lines(self) -> int:
        """How many of the decision's lines the file lacks."""
        decision = self.table.decisions[-1]
        text = "\n".join((decision.what, decision.why, decision.dissent, self.table.context))
        return len(lines_in(text) - self.found.lines)

    @property
    def is_intact(self) -> bool:
        """The file says what was stored. Format 2 came with another parser, so its digests may differ all the same."""
        if self.stored.digest == self.found.file.digest:
            return True
        is_format_2 = not self.stored.path
        has_other_day = self.stored.dated and not self.has_same_day
        return is_format_2 and self.has_same_title and not has_other_day and not self.missing_lines

    @property
    def was_moved(self) -> bool:
        """The earlier file is gone, or lies at the same place in another checkout."""
        old, new = Path(self.stored.path), Path(self.found.file.path)
        is_same_place = old.parts[-PATH_IN_CHECKOUT:] == new.parts[-PATH_IN_CHECKOUT:]
        return bool(self.stored.path) and (is_same_place or not old.exists())


def recognised(adrs: list[FoundAdr], tables: list[PublicRoundtable]) -> dict[str, str]:
    """The id of the decision that each file already has, by the digest of its path. No two files get the same."""
    stored = [(table, table.imported) for table in tables if table.imported]
    pairs = [
        _Pair(found, table, file)
        for found in adrs
        for table, file in stored
        if found.file.digest == file.digest or _base_name(found.file) == _base_name(file)
    ]
    copied = _copied_folders(pairs)
    replaced = _replaced_folders(adrs, [file for _table, file in stored])
    signs: list[Callable[[_Pair], bool]] = [  # From the surest to the least sure.
        lambda pair: pair.has_same_path and pair.is_intact,
        lambda pair: pair.stored.digest == pair.found.file.digest,
        lambda pair: pair.has_same_path and pair.folder not in replaced,
        lambda pair: pair.is_intact,
        lambda pair: pair.has_same_title and pair.folder in copied,
        lambda pair: pair.has_same_title and pair.has_same_day and not pair.has_same_path and pair.was_moved,
    ]
    known: dict[str, str] = {}
    for sign in signs:
        for pair in sorted(filter(sign, pairs), key=lambda pair: pair.missing_lines):
            if pair.table.id not in known.values():
                known.setdefault(pair.found.file.path_digest, pair.table.id)
    return known


def _copied_folders(pairs: list[_Pair]) -> set[Path]:
    """The earlier folders of which this one is a copy: most files with the same name and title are intact."""
    intact = defaultdict[Path, list[bool]](list)
    for pair in pairs:
        if pair.has_same_title:
            intact[pair.folder].append(pair.is_intact)
    return {folder for folder, each in intact.items() if each.count(True) > each.count(False)}


def _replaced_folders(adrs: list[FoundAdr], stored: list[ImportedFile]) -> set[Path]:
    """The folders that now hold another project's ADRs, as a container's /adr may: they share one name at most."""
    before, now = _names_by_folder(stored), _names_by_folder([each.file for each in adrs])
    return {
        folder
        for folder, names in now.items()
        if len(names & before[folder]) == 1 and len(names) > 1 and len(before[folder]) > 1
    }


def _names_by_folder(files: list[ImportedFile]) -> defaultdict[Path, set[str]]:
    names = defaultdict[Path, set[str]](set)
    for file in files:
        names[Path(file.path).parent].add(_base_name(file))
    return names


def _base_name(file: ImportedFile) -> str:
    return file.name.rpartition("/")[2]
