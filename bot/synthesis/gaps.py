"""What a roundtable lacks, which its synthesis and its channel message name before anything else."""

from bot.core.notice import Notice
from bot.documents.notices import is_gap
from bot.sources.models import Source
from bot.sources.notices import PictureAccess, PicturesDiffered
from bot.synthesis.models import Draft
from bot.synthesis.notices import OneFamily, RelatedUnseen, SourceGap
from bot.table.public_view import PublicRoundtable, PublicView
from bot.table.roundtable import RoundtableState
from bot.table.wording import absences, picture_access


def gaps(table: PublicRoundtable) -> tuple[Notice, ...]:
    """All that is missing from a synthesis written now."""
    return (*absences(table), *picture_gaps(table), *changing_gaps(table), *merged_families(table))


def missing_from(view: PublicView, draft: Draft) -> tuple[Notice, ...]:
    """All that a shown synthesis lacks. A source can be added or taken out after the Host has written it."""
    written = view.synthesis(draft).absences
    if view.table.is_outdated(draft):
        return written
    now = changing_gaps(view.table)
    still_true = (each for each in written if not isinstance(each, SourceGap | RelatedUnseen) or each in now)
    return (*still_true, *(each for each in now if each not in written))


def changing_gaps(table: PublicRoundtable) -> list[Notice]:
    """Those that can come or go while a synthesis stands."""
    count = table.unused_related_count
    return [*source_gaps(table), *([RelatedUnseen(count=count)] if count else [])]


def source_gaps(table: RoundtableState) -> list[SourceGap]:
    """The sources that were dropped, cut or read with limits, and those that came too late for every seat."""
    found = (_gap(table, source) for source in table.sources if source.from_round is not None)
    return [gap for gap in found if gap]


def picture_gaps(table: RoundtableState) -> list[PicturesDiffered]:
    """What a synthesis must say if any of its seats may not have seen the pictures that others had."""
    sources = [source for source in table.admitted_sources if source.pictures]
    found = [PicturesDiffered(seats=_seats_by_access(table, each), name=each.name) for each in sources]
    if found and all(each.seats == found[0].seats for each in found):
        found = [PicturesDiffered(seats=found[0].seats)]
    return [each for each in found if set(each.seats) != {"seen"} and set(each.seats) - {"earlier", "later"}]


def merged_families(table: RoundtableState) -> list[OneFamily]:
    """Seats of different families whose latest answers came from one family, because the config changed."""
    by_family: dict[str, list[str]] = {}
    for turn in table.latest_answers:
        by_family.setdefault(table.family_of(turn), []).append(turn.label)
    return [
        OneFamily(seats=tuple(seats), family=family)
        for family, seats in by_family.items()
        if len({table.participant(label).family for label in seats}) > 1
    ]


def _seats_by_access(table: RoundtableState, source: Source) -> dict[PictureAccess, tuple[str, ...]]:
    """How one source's pictures reached each seat, in any of its turns."""
    seats: dict[PictureAccess, tuple[str, ...]] = {}
    for latest in table.latest_answers:
        own = (turn for turn in table.answered if turn.label == latest.label)
        with_source = (turn for turn in own if source in table.sources_for(turn.round))
        ways = [picture_access(table, turn, source.picture_keys) for turn in with_source]
        if ways:
            access: PictureAccess = "seen" if "seen" in ways else ways[-1]
        else:
            access = "earlier" if latest.round < (source.from_round or 0) else "later"
        seats[access] = (*seats.get(access, ()), latest.label)
    return seats


def _gap(table: RoundtableState, source: Source) -> SourceGap | None:
    name, notes = source.name, tuple(source.notes)
    latest_round = max((turn.round for turn in table.answered), default=None)
    if source.until_round is not None and source not in table.sources_for(source.until_round):
        return None  # It was taken out before any seat got it.
    if source.status == "dropped":
        return SourceGap(name=name, gap="dropped", notes=notes)
    if latest_round and latest_round < (source.from_round or 0):
        return SourceGap(name=name, gap="late")
    if source.is_cut:
        return SourceGap(name=name, gap="shortened", notes=notes)
    return SourceGap(name=name, gap="incomplete", notes=notes) if any(map(is_gap, notes)) else None
