"""A document's versions: which source a new one replaces, whether it differs, and what an earlier round had read."""

from bot.core.errors import Refusal
from bot.core.formatting import clauses
from bot.core.i18n import _
from bot.sources.models import PIPED, Source
from bot.table.public_view import PromptView
from bot.table.roundtable import RoundtableState

QUESTION = "question"  # Stands for a proposal that was written out in the question or its context.


def documents(table: RoundtableState) -> list[Source]:
    """The sources that a new version could replace."""
    in_force = table.sources_for(len(table.rounds) + 1)
    return [source for source in in_force if source.pictures_of is None and source.kind != "decision"]


def choices(table: RoundtableState) -> dict[str, str]:
    """What a person may name as replaced, and how to offer it. A source goes by its place among all the sources."""
    offered = {str(source.id + 1): str(source.name) for source in documents(table)}
    if not any(lineage(table, source)[-1].version > 1 for source in documents(table)):
        offered[QUESTION] = _("The proposal in the question")
    return offered


def usual_choice(table: RoundtableState) -> str | None:
    """What a form starts with: the only document, or else the one that was revised last."""
    likely = documents(table)
    if len(likely) > 1:
        likely = [source for source in likely if source.version > 1]
    return str(likely[-1].id + 1) if likely else None


def replaced_source(table: RoundtableState, named: str | None, new: Source | None) -> Source | None:
    """The document that is named, or else the only one that can be meant. None is the proposal in the question."""
    found = documents(table)
    if (named is None and not found) or (named == QUESTION and QUESTION in choices(table)):
        return None
    if named is not None:
        found = [each for each in found if named in (str(each.id + 1), each.english_name, each.location)]
    elif new and len(found) > 1:
        same_place = [each for each in found if each.location == new.location]
        found = same_place or [each for each in found if each.name == new.name]
    if len(found) != 1:
        offered = clauses(f"{key} ({name})" for key, name in choices(table).items())
        raise Refusal(_("Say which source it replaces: {choices}.").format(choices=offered))
    return found[0]


def the_one(given: list[Source]) -> Source | None:
    if len(given) > 1:
        raise Refusal(_("Give one file or one link."))
    return given[0] if given else None


def can_be_read_again(source: Source) -> bool:
    """Whether it has an address. An upload, or text that was piped in, is only ever what it was."""
    return source.kind in ("link", "thread", "slack_file") or (
        source.kind == "file" and source.location != PIPED
    )


def lineage(table: RoundtableState, source: Source) -> list[Source]:
    """A source and the versions before it, newest first."""
    versions = [source]
    while (earlier := versions[-1].replaces) is not None:
        versions.append(table.sources[earlier])
    return versions


def text_in_round(view: PromptView, source: Source | None, round_number: int) -> str:
    """A document as a round got it. If it got no version, it knew only what the question and the context say."""
    for version in lineage(view.table, source) if source else ():
        if version.from_round is not None and version.from_round <= round_number:
            return view.source_text(version)
    return f"{view.table.question}\n\n{view.table.context}"


def is_unchanged(old: str, new: str) -> bool:
    """Whether they have the same words. The same lines with other indentation are a change, as in code."""
    if old.split() != new.split():
        return False
    before, after = ([line for line in text.splitlines() if line.strip()] for text in (old, new))
    is_rewrapped = list(map(str.split, before)) != list(map(str.split, after))
    return is_rewrapped or list(map(_indent, before)) == list(map(_indent, after))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
