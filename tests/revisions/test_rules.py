"""When an objection counts as fixed, and when a new version takes the old one's place."""

import pytest

from bot.core.errors import Refusal
from bot.objections.models import Entry
from bot.objections.rules import add_entry
from bot.revisions.proof import checked_marks, undone_fixes
from bot.revisions.rules import CHECK_REVISION, NewVersion, finish_check, finish_comparing
from bot.revisions.wording import headline, result_markdown
from bot.sources.models import Evidence, Source
from bot.sources.rules import finish_reading, request_reading
from bot.table import flow, gates, results, steering
from bot.table.action import as_asker
from bot.table.model_call import Answer, Cause, Failure
from bot.table.models import Participant
from bot.table.prompts import material_for
from bot.table.roundtable import Roundtable, Stage
from tests.support.core import ANN, NOW, answer_round, view_of
from tests.support.review import FIRST, NO_BACKUP, ROLLBACK, SECOND, THIRD, WEEKEND

ROOM = 10_000
FIXED = f'Objection 1: fixed "{ROLLBACK}"'


def file(name):
    return Source(kind="file", name=name, location=f"/plans/{name}", by=ANN)


def reviewed(texts=(FIRST,), context=""):
    """@One has raised objection 1, and @Two objection 2."""
    seats = [Participant(seat=name, family=name, letter=name[1]) for name in ("One", "Two")]
    table = Roundtable(
        id="t",
        created_at=NOW,
        now=NOW,
        asker=ANN,
        question="Good?",
        context=context,
        participants=seats,
        hosts=[],
    )
    request_reading(table, [file(f"plan-{number}.md") for number in range(len(texts))])
    read(table, {number: Evidence(text=text) for number, text in enumerate(texts)})
    answer_round(table, "Objections\n- Blocking: There is no way back.", "Objections\n- It cannot be undone.")
    return table


def read(table, found, then=lambda: None):
    finish_reading(table, found, ROOM)
    then()
    flow.advance(table)
    if table.gate:
        gates.approve(table, ANN)
        flow.advance(table)


def revise(table, text, replaces=None, name="new.md"):
    as_asker(CHECK_REVISION, table, NewVersion(source=file(name), replaces=replaces))(table)
    new, view = table.sources[-1], view_of(table)
    old = None if new.replaces is None else table.sources[new.replaces]
    old_texts, undone = [view.source_text(old) if old else table.context], undone_fixes(view, old, text)
    read(table, {new.id: Evidence(text=text)}, lambda: finish_comparing(table, new.id, old_texts, undone))


def reply(table, *texts):
    """None is a seat that fails."""
    for turn, text in zip(table.turns[-2:], texts, strict=True):
        result = Failure(cause=Cause.TIMEOUT) if text is None else Answer(text=text)
        results.finish_turn(table, turn.id, 1, result)
    for turn in table.turns_to_check:
        finish_check(table, turn.id, 1, checked_marks(view_of(table), turn))
    flow.advance(table)
    if table.stage is Stage.INCOMPLETE:
        steering.continue_without_missing(table, ANN)
        flow.advance(table)


def prompt_of(table, window=None):
    return material_for(view_of(table), table.turns[-2], window)


def findings(table):
    return [mark.finding for mark in table.revisions[-1].marks]


@pytest.mark.parametrize(
    ("mark", "finding", "status"),
    [
        (f'fixed "{ROLLBACK}"', "added", "fixed"),
        (f"fixed: {ROLLBACK.lower()}", "added", "fixed"),
        (f'fixed. It said "{WEEKEND}", and now adds "{ROLLBACK}"', "added", "fixed"),
        (f'fixed, since "{NO_BACKUP}" is gone', "removed", "fixed"),
        (f'fixed "{WEEKEND}"', "not_new", "open"),
        ('fixed "rolled back"', "too_short", "open"),
        (f'fixed "{ROLLBACK.replace("one hour", "one minute")}"', "not_found", "open"),
        ('fixed, it removed "We never test anything at all."', "not_found", "open"),
        ("fixed, as the plan now has a way back", "no_quotation", "open"),
        (f'open, though it says "{ROLLBACK}"', "open", "open"),
        (f'fixed "{ROLLBACK}"\nObjection 1: open', "open", "open"),
        ("withdrawn: I misread the plan.", "withdrawn", "withdrawn"),
        ("withdrawn.", "no_reason", "open"),
        ("I have thought about it.", "silent", "open"),
    ],
)
def test_only_a_proof_fixes_an_objection(mark, finding, status):
    table = reviewed()
    revise(table, SECOND)
    reply(table, f"Verdict: Go.\n\nObjection 1: {mark}", "Verdict: Go.")

    assert findings(table) == [finding, "silent"]
    assert (table.objection(1).status, table.objection(2).status) == (status, "open")


def test_a_passage_with_one_word_corrected_was_not_removed():
    table = reviewed()
    revise(table, FIRST.replace("Monday", "Tuesday"))
    reply(table, f'Objection 1: fixed, it removed "{NO_BACKUP}"', None)
    assert findings(table) == ["not_found", "no_answer"]
    assert str(table.objection_entries[1].remark) == "no answer on the new version"


def test_a_passage_beyond_the_cut_was_not_removed():
    table = reviewed()
    revise(table, "Here is more background. " * 500 + FIRST)
    reply(table, f'Objection 1: fixed, it removed "{NO_BACKUP}"', None)
    assert findings(table)[0] == "cut"


@pytest.mark.parametrize(
    ("second", "status"), [(FIXED.replace("1", "2"), "fixed"), (FIXED, "open"), (None, "open")]
)
def test_an_objection_of_two_seats_is_fixed_only_if_each_says_so_of_its_own(second, status):
    table = reviewed()
    table.objection_entries[1].merged_into = 1
    revise(table, SECOND)
    reply(table, FIXED, second)

    assert [each.status for each in table.objections] == [status]
    counts = "1 fixed, 0 open" if status == "fixed" else "0 fixed, 1 open"
    assert headline(table, table.revisions[0]) == f"Version 2: {counts} and 0 new"


def test_a_wrong_merge_hides_no_blocker_from_the_result():
    table = reviewed()
    first, second = table.objection_entries
    first.blocking, second.blocking, second.merged_into = False, True, 1
    revise(table, SECOND)
    reply(table, FIXED, "Objection 2: open, as no backup is kept")

    assert result_markdown(table, table.revisions[0], str).splitlines()[2:] == [
        "- **#1, #2** **Blocking** · @Two: It cannot be undone. → still open: as no backup is kept",
        f"  - @One: There is no way back. → fixed by “{ROLLBACK}”",
    ]


def test_no_seat_closes_a_persons_objection():
    table = reviewed()
    add_entry(table, Entry(text="Legal has not seen it.", raised_by="One", person=ANN))
    revise(table, SECOND)
    assert "Legal" not in prompt_of(table).prompt.user
    reply(table, FIXED.replace("1", "3"), None)

    assert table.objection(3).status == "open"
    assert "only its author can close it" in result_markdown(table, table.revisions[0], str)


def test_a_new_objection_to_a_fix_is_kept_and_reopens_nothing():
    table = reviewed()
    revise(table, SECOND)
    reply(table, f"{FIXED}\n\n## Objections\n1. Objection 1's fix is slow. Still open: who runs it.", None)
    assert table.objection(1).status == "fixed" and "fix is slow" in table.objection(3).text


def test_a_seat_that_says_partly_fixed_is_reported_so():
    table = reviewed()
    revise(table, SECOND)
    reply(table, "Objection 1: partly fixed. It has a rollback.", None)
    assert table.objection(1).entries[0].reason == "partly fixed. It has a rollback."


def test_marks_under_the_heading_are_no_new_objections():
    table = reviewed()
    revise(table, SECOND)
    reply(
        table, f"## Objections\n- {FIXED}\n- Blocking: An hour is too long.", "Objections\n\n2. Open: no test"
    )

    assert [each.text for each in table.open_objections] == ["An hour is too long.", "It cannot be undone."]
    assert headline(table, table.revisions[0]) == "Version 2: 1 fixed, 1 open and 1 new; 1 blocking"


@pytest.mark.parametrize(
    ("words", "third", "is_undone"),
    [
        (ROLLBACK, THIRD, True),
        (ROLLBACK, SECOND + "More.", False),
        (NO_BACKUP, FIRST, True),
        (NO_BACKUP, THIRD, False),
    ],
)
def test_an_objection_is_open_again_when_its_fix_is_gone(words, third, is_undone):
    table = reviewed()
    revise(table, SECOND)
    reply(table, f'Objection 1: fixed "{words}"', "Objection 2: open")
    before = result_markdown(table, table.revisions[0], str)
    revise(table, third)

    assert ("Objection 1 (blocking): There is no way back." in prompt_of(table).request) == is_undone
    reply(table, "Verdict: Hm.", "Verdict: Hm.")
    assert table.objection(1).status == ("open" if is_undone else "fixed")
    assert ("its earlier fix is gone" in result_markdown(table, table.revisions[1], str)) == is_undone
    assert result_markdown(table, table.revisions[0], str) == before


def test_a_seat_that_missed_a_version_gets_its_changes_and_can_quote_it():
    table = reviewed()
    revise(table, SECOND)
    reply(table, None, "Objection 2: open")
    revise(table, SECOND + "\nAnn runs it.")

    assert f"Removed: {NO_BACKUP}\nAdded: {ROLLBACK}\nAnn runs it." in prompt_of(table).carried[0]
    reply(table, FIXED, "Objection 2: open")
    assert headline(table, table.revisions[1]) == "Version 3: 1 fixed, 1 open and 0 new"


def test_a_proposal_in_the_context_can_be_revised():
    table = reviewed(texts=(), context=FIRST)
    revise(table, FIRST)
    assert table.revisions[0].problem and len(table.rounds) == 1

    revise(table, SECOND)
    reply(table, FIXED, f'Objection 2: fixed "{WEEKEND}"')
    assert findings(table) == ["added", "not_new"]


def test_the_new_version_has_the_old_ones_room():
    table = reviewed(["A sentence. " * 700])
    revise(table, "Another one. " * 700)
    assert [(each.name, each.is_cut) for each in table.sources_for(2)] == [("new.md", False)]


@pytest.mark.parametrize("ending", ["", "A change that no seat would get."])
def test_a_document_that_is_cut_is_unchanged_if_the_seats_would_get_the_same(ending):
    table = reviewed(["A sentence. " * 1000])
    revise(table, "A sentence. " * 1000 + ending)
    assert "that fits the seats is unchanged" in str(table.revisions[0].problem)
    assert table.stage is Stage.OPEN and len(table.rounds) == 1


def test_changes_are_fitted_to_the_window_and_objections_are_not():
    table = reviewed(["\n\n".join(f"Step {n} takes a day. It is easy, {n}." for n in range(150))])
    revise(table, "\n\n".join(f"Step {n} takes a week. It is easy, {n}." for n in range(150)))

    material = prompt_of(table, window=14_000)

    assert len(str(material.prompt).encode()) <= 14_000
    assert "more changes are left out" in material.carried[0] and "no way back" in material.request
    assert str(material.unread) == "the whole list of changes"
    assert prompt_of(table).unread is None


@pytest.mark.parametrize(
    ("replaces", "name"), [("plan-1.md", "new.md"), ("2", "new.md"), (None, "plan-1.md")]
)
def test_one_of_several_sources_is_replaced(replaces, name):
    table = reviewed(["Some background.", FIRST])
    revise(table, SECOND, replaces, name)
    assert [each.id for each in table.sources_for(2)] == [0, 2]


@pytest.mark.parametrize("replaces", [None, "other.md"])
def test_which_of_several_sources_is_never_guessed(replaces):
    with pytest.raises(Refusal, match=r"1 \(plan-0.md\); 2 \(plan-1.md\); question"):
        revise(reviewed(["Some background.", FIRST]), SECOND, replaces)


def test_revising_another_document_undoes_no_fix():
    table = reviewed(["Some background.", FIRST])
    revise(table, SECOND, "2")
    reply(table, FIXED, None)
    revise(table, "Other background.", "1", "background.md")
    assert table.objection(1).status == "fixed"


def test_a_new_objection_that_the_seat_numbers_and_marks_itself_is_kept():
    table = reviewed()
    revise(table, SECOND)
    reply(table, f"{FIXED}\n\n## Objections\n- Objection 9: open. An hour is too long.", None)
    assert "An hour is too long." in table.objection(3).text
