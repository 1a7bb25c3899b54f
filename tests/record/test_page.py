"""The record's summary stands alone on one page, and the ADR holds the same."""

import re
from datetime import timedelta

import pytest

from bot.decisions.adr_reading import parse_adr
from bot.decisions.rules import NewDecision, decide
from bot.options.models import Choice
from bot.positions.rules import NewPosition, add_position
from bot.record.madr import standing_adr
from bot.record.markdown import record
from bot.record.outline import PAGE_WORDS
from bot.table.action import RoundRequest
from bot.table.models import Person
from bot.table.rounds import start_round
from tests.stories.test_options import ASKED, SAID, by_cost, seats_say
from tests.support.core import ANN, answer_round, table_answered_by, view_of

BOB = Person(id="U2", name="Bob")
PROSE = " ".join(f"Service {number} is not ready for the move." for number in range(250))


def page_of(table):
    return record(view_of(table)).partition("## Summary\n")[2].partition("\n## ")[0]


def objecting(seat, count, blocking):
    items = (
        f"- {'Blocking: ' if n < blocking else ''}The plan of {seat} fails in case {n} of ours."
        for n in range(count)
    )
    return "Verdict: No.\n\nObjections\n" + "\n".join(items)


def with_options(*options):
    table = table_answered_by("Verdict: Yes.", "Verdict: No.")
    table.options = options
    for turn, option in zip(table.turns, options, strict=False):
        turn.choice = Choice(option=option)
    return table


def decide_on(table, **terms):
    decide(
        table,
        ANN,
        NewDecision(**{"what": "Go.", "owner": ANN, "known_decisions": len(table.decisions)} | terms),
    )


def test_a_crowded_page_keeps_its_length_and_says_where_the_rest_is():
    table = table_answered_by(objecting("one", 20, 2), objecting("two", 20, 1))
    table.question, table.context = f"{PROSE} Should we move? {PROSE}", PROSE
    decide_on(table, why=PROSE[:2000], dissent="Legal has not agreed.", dissenters=[BOB])

    page = page_of(table)

    assert len(page.split()) <= PAGE_WORDS + 25  # A list's dashes are no words.
    assert "for the move. (…) Should we move? (…) *Shortened here: see [Brief](#brief).*" in page
    assert page.count("**Blocking**") == 3 and "**Dissent (Bob):** Legal has not agreed." in page
    more = int(re.search(r"(\d+) more in \[Objections\]\(#objections\)", page)[1])
    assert more + page.count("fails in case") == 40
    adr = standing_adr(view_of(table))
    assert table.question in adr and adr.count("fails in case") == 40 and "(…)" not in adr


def test_no_blocking_objection_and_no_dissent_is_left_out_however_long_the_page_gets():
    table = table_answered_by(objecting("one", 20, 20), objecting("two", 20, 20))
    table.objection_entries[-1].merged_into = 1
    decide_on(table, dissent=PROSE[:2000].strip())
    page = page_of(table)
    assert page.count("fails in case") == 40 and PROSE[:2000].strip() in page


def test_a_link_passes_over_an_answers_heading_of_the_same_name():
    table = table_answered_by("## Decision\n\nYes.", "No.")
    decide_on(table, why=PROSE)
    assert "[Decision](#decision-1)" in page_of(table)


@pytest.mark.parametrize("sealed", [False, True])
def test_every_option_is_there_with_who_chose_it_unless_that_is_sealed(sealed):
    table = with_options(*(f"Plan {number}" for number in range(8)))
    if sealed:
        table.sealed_until, table.events = table.now + timedelta(days=1), []
    add_position(table, BOB, NewPosition(choice=Choice(option="Plan 1"), reason="It is cheap."))
    page = page_of(table)
    assert all(f"**Plan {number}:**" in page for number in range(8))
    assert ("**Plan 1:** @Two; team: Bob" in page, "cheap" in page, "nobody" in page) == (not sealed,) * 3


def test_an_adr_has_the_verdicts_from_before_its_decision_and_the_objections_that_are_open_now():
    table = table_answered_by("Verdict: Yes.", "Verdict: No.")
    decide_on(table)
    table.now += timedelta(hours=1)
    start_round(table, ANN, RoundRequest(words="Think again."))
    answer_round(table, "Verdict: Never.", objecting("Seat A", 1, 1))
    adr = standing_adr(view_of(table))
    assert "fails in case 0" in adr
    assert "“Yes.”" in adr and "Never" not in adr and "Think again" not in adr and "Never" in page_of(table)


def test_our_own_adr_is_imported_whole_whatever_its_options_are_called():
    table = with_options("Status", "Data", "Decision", "Context API")
    table.context = "Status: rejected\nDate: 2001-01-01"
    decide_on(table, why="It is cheap.", dissent="It is slow.", dissenters=[BOB], tests={"Time it.": None})
    text = standing_adr(view_of(table))

    adr = parse_adr(text, "")

    assert (adr.status, adr.date, adr.dissent) == ("accepted", "2027-01-31", "**Bob:** It is slow.")
    kept = "\n".join([adr.decision, adr.why, adr.dissent, adr.rest])
    lost = [line for line in text.split("---\n")[2].splitlines() if line not in kept]
    assert lost == ["# Go.", "## Decision Outcome", "### Dissent"] and "Option" not in adr.decision


def test_paragraphs_wrap_on_the_page_and_only_an_indented_text_is_a_code_block():
    table = with_options("approve", "block")
    decide_on(table, why="It is cheap.\r\n\r\n# It is <b>fast</b>.", reversal="if lost:\n    revert()")

    page = page_of(table)

    assert "> It is cheap.\n>\n> `# It is <b>fast</b>.`\n" in page
    assert "> ```text\n> if lost:\n>     revert()\n> ```" in page


def test_an_adr_for_an_option_has_the_question_in_its_title():
    table = with_options("approve", "block")
    decide_on(table, option="approve", what="")
    assert "\n# What should we do? → approve\n" in standing_adr(view_of(table))


async def test_an_adr_keeps_the_caveat_on_a_point(team, decided):
    seats_say(
        team, SAID, lambda request: [each | {"cites": [*each["cites"], "Z9"]} for each in by_cost(request)]
    )
    thread = await team.ask(f"{ASKED} --auto")
    await thread.concluded()
    await decided(thread, "Take Celery.")
    await team.idle()
    await thread.press("Get ADR")

    caveat = "It is free (@Claude; checked only for those quoted)"
    await team.until(lambda: any(caveat in each.text for each in thread.files))


async def test_get_adr_attaches_one_file_that_follows_the_decision(team, decided):
    def adr(holding):
        files = [each.text for each in thread.files if each.name == "adr-which-queue.md"]
        return len(files) == 1 and holding in files[0] and files[0]

    seats_say(team, SAID, by_cost)
    thread = await team.ask(f"{ASKED} --auto")
    await thread.concluded()
    await decided(thread, "Take Celery.")
    await team.idle()
    await thread.press("Get ADR", team.bob)

    text = await team.until(lambda: adr("Take Celery."))
    assert "- **Good (cost):** It is free (@Claude)\n- **Bad (cost):** Its broker is dear (@GPT)" in text
    assert "### Option 2: Huey\n\nThe Host set out nothing for or against it." in text
    await decided(thread, "Take Huey.")
    await team.until(lambda: adr("# Take Huey."))
