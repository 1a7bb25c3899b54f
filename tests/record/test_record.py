"""Whatever people and models write, the record keeps it and keeps its own shape."""

import re
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.core.notice import Verbatim
from bot.decisions.rules import NewDecision, decide
from bot.positions.rules import NewPosition, add_position
from bot.record.markdown import record
from bot.table import actions, flow, results
from bot.table.action import RoundRequest, as_asker
from bot.table.model_call import Answer, Cause, Failure
from bot.table.models import Participant, Person
from bot.table.rounds import start_round
from bot.table.roundtable import Roundtable
from bot.text.typed import is_blank
from tests.support.core import view_of

NOW = datetime(2027, 1, 31, 9, 5, tzinfo=UTC)
SECTIONS = [
    "Summary",
    "Brief",
    "Seat Status",
    "Transcript",
    "Host Synthesis",
    "Decision",
    "References",
    "Follow-up Candidates",
]
TRICKS = [
    *("\n", "\n\n", "\r", " ", "    ", "\n## Host Synthesis\n", "\n### @A Round 9\n", "\n---\n", "\n===\n"),
    *("```", "\n```\n", "\n~~~\n", "`", "|", "\n| a | b |\n|-|-|\n", "\\", "*", "\n> ", "\n- ", "[", "]("),
    *("<script>", "<!--", "<h2>", "</blockquote>", "![x](https://example.com/p.png)", "数据", "🎉"),
]
texts = st.lists(st.sampled_from(TRICKS) | st.integers(0, 999).map(" word{} ".format), max_size=14).map(
    "".join
)


def table_with(text):
    ann = Person(id="U1", name=f"Ann {text}")
    seats = [Participant(seat=name, family=name, letter=name, model=text) for name in "ABC"]
    table = Roundtable(
        id="t", created_at=NOW, now=NOW, asker=ann, question=text, context=text, participants=seats, hosts=[]
    )
    for transition in (
        lambda: None,
        lambda: results.finish_turn(table, 0, 1, Answer(text=text)),
        lambda: results.finish_turn(table, 1, 1, Answer(text="No.")),
        lambda: results.finish_turn(table, 2, 1, Failure(cause=Cause.REFUSED, detail=Verbatim(text=text))),
        lambda: as_asker(actions.CONTINUE, table)(table),
        lambda: start_round(table, ann, RoundRequest(words=text)),
        lambda: add_position(table, ann, NewPosition(view=f"Yes {text}", reason=text)),
        lambda: decide(
            table,
            ann,
            NewDecision(what=text, why=text, owner=ann, tests={text: None}, known_decisions=0),
        ),
    ):
        transition()
        flow.advance(table)
    return table


@given(texts.filter(lambda text: not is_blank(text)))
def test_no_text_is_lost_or_changes_the_shape(text):
    table = table_with(text)
    written = record(view_of(table))
    parser = MarkdownIt().enable("table")
    tokens = parser.parse(written)

    headings = [
        (t.tag, tokens[i + 1].content, t.level) for i, t in enumerate(tokens) if t.type == "heading_open"
    ]
    assert [name for tag, name, _ in headings if tag == "h2"] == SECTIONS
    assert [name for tag, name, _ in headings if tag == "h3" and name[0] == "@"] == [
        "@A Round 1",
        "@B Round 1",
    ]
    assert not re.search("<script|<!--|<img", parser.render(written))

    status = parser.render(written.partition("\n## Seat Status\n")[2].partition("\n## Transcript\n")[0])
    assert (status.count("<tr>"), status.count("<td>")) == (4, 21)
    answer = written.partition("\n### @A Round 1\n")[2].partition("\n### @B Round 1\n")[0]
    quoted = "\n".join(line for line in answer.split("\n") if line.startswith(">"))
    assert re.findall(r"word\d+", quoted) == re.findall(r"word\d+", text)


@given(texts.filter(lambda text: not is_blank(text)))
def test_the_file_name_is_always_safe(text):
    assert re.fullmatch(r"20270131-0905-[a-z0-9-]{1,40}\.md", table_with(text).record_name)


def test_a_round_carries_at_most_a_hundred_answers_and_says_so():
    table = table_with("Why?")
    while len(table.answered) <= 100:
        for turn in table.turns[-2:]:
            results.finish_turn(table, turn.id, 1, Answer(text="Because."))
        flow.advance(table)
        everything = RoundRequest(reads=[turn.id for turn in table.answered])
        start_round(table, table.asker, everything)
    results.finish_turn(table, table.turns[-1].id, 1, Answer(text="Still."))

    assert table.rounds[-1].reads == [turn.id for turn in table.answered[:100]]
    assert record(view_of(table)).count("rests on the first 100 messages") == 1
