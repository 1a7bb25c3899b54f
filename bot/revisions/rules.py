"""The course of a revision: its new version is read and passes the gates, and only then replaces the old in a round."""

from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.notice import Notice
from bot.core.value import Value
from bot.revisions import versions
from bot.revisions.models import Mark, Revision, RevisionChecked
from bot.revisions.notices import FixUndone, Found, NotChecked, RoundtableStopped, Unchanged
from bot.revisions.versions import is_unchanged
from bot.sources.models import MAX_SOURCES, Source
from bot.sources.notices import GenericName
from bot.sources.rules import take_out_one
from bot.table import gates, rounds
from bot.table.action import READY_FOR_A_ROUND, Action, Label, Requirement, steerers
from bot.table.job import JobKind
from bot.table.models import Gate, Person, Round
from bot.table.notices import NeedsPerson
from bot.table.roundtable import Roundtable, RoundtableState, Stage


class NewVersion(Value):
    source: Source | None = None  # None reads the replaced source again from where it came.
    replaces: str | None = None  # See `versions.replaced_source`.


def request_revision(table: Roundtable, by: Person, given: NewVersion) -> None:
    """Put the new version among `sources_to_read`. Nothing else changes until it has passed the gates."""
    old = versions.replaced_source(table, given.replaces, given.source)
    if given.source:
        new = given.source.model_copy(deep=True)
    elif old and versions.can_be_read_again(old):
        new = Source(kind=old.kind, name=old.name, location=old.location, by=by)
    else:
        raise Refusal(_("Give the new version as a file or a link."))
    others = [each for each in table.current_sources if each is not old]
    if any(each.location == new.location for each in others if each.pictures_of is None):
        raise Refusal(_("The table already has that source."))
    if old is None and len(others) >= MAX_SOURCES:
        sentence = _("That makes {count} sources; a roundtable takes at most {limit}.")
        raise Refusal(sentence.format(count=len(others) + 1, limit=MAX_SOURCES))
    if table.stopped:
        table.reopen()
    new.id, new.replaces = len(table.sources), old.id if old else None
    new.version = (old.version if old else 1) + 1
    table.sources.append(new)
    table.revisions.append(Revision(by=by, source=new.id))


def finish_comparing(table: Roundtable, source_id: int, old_texts: list[str], undone: list[int]) -> None:
    """Follows `finish_reading` in the same transition, so an unchanged document reaches no gate and no seat."""
    revision, new = table.awaited_revision, table.sources[source_id]
    text = table.unsaved_texts.get(new.text_key)
    if not (revision and revision.source == source_id and isinstance(text, str)):
        return
    revision.undone = undone
    # Pictures are not compared, so a version that comes with any counts as changed.
    has_more = new.pictures or len(gates.new_sources(table)) > 1
    if not has_more and any(is_unchanged(old, text) for old in old_texts):
        give_up(table, Unchanged(is_cut=new.is_cut))


def give_up(table: Roundtable, problem: Notice) -> None:
    """End the awaited revision without a round. Its version is erased, and the old one stays in force."""
    revision = table.awaited_revision
    assert revision
    for source in gates.new_sources(table):
        take_out_one(table, source, problem)
        source.name = GenericName(of="source")
    revision.problem, table.gate = problem, None
    table.step += 1
    table.add_note(problem, revision.by)


def give_up_if_failed(table: Roundtable) -> None:
    """Runs before the gates, so that nobody is asked whether to go on with a version that is not there."""
    if not (revision := table.awaited_revision):
        return
    new = table.sources[revision.source]
    if table.stopped:
        give_up(table, NotChecked(reasons=(RoundtableStopped(),)))
    # Why a restricted source could not be read may be private too, so that question is still put.
    elif new.status == "dropped" and new not in gates.concerned(table, Gate.PRIVACY):
        give_up(table, NotChecked(reasons=tuple(new.notes)))


def round_to_open(table: Roundtable) -> Round | None:
    """Runs after the gates. Once the awaited version has passed them, it takes the old one's place."""
    if not (revision := table.awaited_revision):
        return None
    if table.gate and revision.by.is_client and table.responsible.is_client:
        give_up(table, NeedsPerson(name=revision.by.name, gate=table.gate.value))
    new = table.sources[revision.source]
    if revision.problem or new.from_round is None:
        return None
    for old in table.replaced_by(new):
        old.until_round, old.is_replaced, old.holds_pictures = len(table.rounds), True, False
    for entry in table.objection_entries:
        if entry.number in revision.undone:
            entry.mark("open", remark=FixUndone())
        if entry.status == "open":
            label = None if entry.person else entry.raised_by
            mark = Mark(number=entry.number, label=label, finding="no_answer" if label else "person")
            revision.marks.append(mark)
    table.reopen()
    # A program's revision goes on by itself and within that program's budget, as its first round did.
    table.reopened = not revision.by.is_client
    check = rounds.fresh_round(table, revision.by)
    check.is_revision, revision.round = True, check.number
    return check


def finish_check(table: Roundtable, turn_id: int, attempt: int, marks: list[Mark]) -> None:
    """Give each of a seat's objections the status that its reply has shown."""
    turn = table.turns[turn_id]
    if turn not in table.turns_to_check or turn.attempt != attempt:
        return
    revision = table.revision_in(turn.round)
    revision.checked[turn.id] = attempt
    by_number = {mark.number: mark for mark in marks}
    revision.marks = [by_number.get(mark.number, mark) for mark in revision.marks]
    for entry in table.objection_entries:
        if not (mark := by_number.get(entry.number)):
            continue
        if mark.finding in ("open", "withdrawn"):
            entry.mark(mark.status, turn.id, reason=mark.words)
        elif mark.status == "fixed":
            remark = Found(finding="removed") if mark.finding == "removed" else None
            entry.mark("fixed", turn.id, quotation=mark.words, remark=remark)
        else:
            entry.mark("open", turn.id, remark=Found(finding=mark.finding))


def show_result(table: Roundtable) -> None:
    """The result is shown once, when its round is over. A later answer amends it."""
    for revision in table.revisions:
        if revision.is_shown or revision.round is None:
            continue
        if table.turns_to_check or not table.rounds[revision.round - 1].settled:
            continue
        revision.is_shown = True
        unanswered = [mark.number for mark in revision.marks if mark.finding == "no_answer"]
        for entry in table.objection_entries:
            if entry.number in unanswered and entry.status == "open":
                entry.mark("open", remark=Found(finding="no_answer"))
        table.add_event(RevisionChecked(at=table.now, round=revision.round))


def _steerers_or_its_client(table: RoundtableState, by: Person) -> None:
    if not (by.is_client and by.id == table.asker.id):
        steerers(table, by)


def _can_be_checked(table: RoundtableState) -> bool:
    able = rounds.usual_responders(table)
    return bool(able) and table.has_quorum and not (table.sealed or gates.new_sources(table))


def _is_next_step(table: RoundtableState) -> bool:
    has_reviewed = table.concluded or table.is_just_revised
    is_over = bool(table.decision and (table.decision.outcome or table.decision.superseded_by))
    return has_reviewed and not is_over and bool(versions.documents(table) and table.open_objections)


CHECK_REVISION = Action(
    id="check_revision",
    label=Label(N_("Check revision"), "v"),
    transition=request_revision,
    stages=[*READY_FOR_A_ROUND, Stage.STOPPED],
    requires=Requirement(
        _can_be_checked, N_("A revision can be checked once the answers are shown and no source is waiting.")
    ),
    who=_steerers_or_its_client,
    once_per_step=True,
    main=_is_next_step,
)


CHECK_JOB = JobKind(
    name="check",
    pending=lambda table: [(turn.id, turn.attempt) for turn in table.turns_to_check],
    give_up=lambda table, job, reason: finish_check(table, job.ref, job.attempt, []),
    is_side_call=True,
)

ACTIONS = {180: CHECK_REVISION}
JOB_KINDS = [CHECK_JOB]
