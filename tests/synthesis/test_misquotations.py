"""A seat's own quotations are looked for in what it was given."""

from datetime import UTC, datetime

import pytest

from bot.sources.models import Source
from bot.synthesis.misquotations import with_quotations_checked
from bot.table import results, rounds
from bot.table.model_call import Answer
from bot.table.models import Participant, Person, Round
from bot.table.roundtable import Roundtable
from tests.support.core import view_of

NOW = datetime(2027, 1, 31, tzinfo=UTC)
ANN = Person(id="U1", name="Ann")
PLAN = "It is **not safe to ship on a\nFriday**, and it doesn't scale. 我们将在五月测量写入峰值。"
INVENTED = "not suitable for production use"


def not_found(answer, *, source=PLAN, search=False, earlier=None):
    seats = [Participant(seat="GPT", family="GPT", letter="A", search=search)]
    question = "Should we move billing to Postgres?"
    table = Roundtable(
        id="t", created_at=NOW, now=NOW, asker=ANN, question=question, participants=seats, hosts=[]
    )
    if source:
        table.sources.append(
            Source(kind="file", name="plan", location="", by=ANN, status="read", from_round=1)
        )
        table.save_text(table.sources[0].text_key, source)
    rounds.open_round(table, Round(number=1), ["GPT"])
    if earlier:
        results.accept(table, table.turns[0], Answer(text=earlier))
        rounds.open_round(table, Round(number=2, reads=[0], words="We have no staff for that."), ["GPT"])
    return list(
        with_quotations_checked(view_of(table), table.turns[-1], Answer(text=answer)).quotations_not_found
    )


@pytest.mark.parametrize(
    "marks", ['""', "“”", "„“", "„”", "””", "«»", "»«", "‹›", "「」", "『』", "''", "‘’", "‚‘"]
)
def test_the_quotation_marks_of_many_languages_are_read(marks):
    opening, closing = marks
    answer = (
        f"The team's plan: {opening}it doesn't scale{closing} and {opening}{INVENTED}{closing}, it's said."
    )
    assert not_found(answer) == [INVENTED]


def test_words_are_counted_in_a_script_with_no_spaces():
    assert not_found("它说“我们将在五月测量写入峰值”，又说“不适合在生产环境中使用”和“很快”。") == [
        "不适合在生产环境中使用"
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "It says “Not safe to ship on a Friday.”",
        "It says « safe to ship on a Friday ».",
        'It says "[the plan] is not safe … and it doesn’t *scale*".',
        'It says "[n]ot safe to ship on a Friday".',
        'You ask: "should we move billing to Postgres"',
        'Ask the team: "Who will run the database at night?"',
        'It is "only four words long".',
        'The pitch is easy: "a better model for the same price".',
        'Open the meeting with "We found the risk and have a plan".',
        'Section 3 should say "the limit is ten thousand rows".',
        'In the draft, replace "not safe to ship on a Friday" with "safe to ship on any weekday".',
        "Suggested wording:\n\n> The limit is ten thousand rows.",
        "> Note: all figures below are rough estimates.",
        'Run `echo "five words in some code"`.\n\n```\nprint("five more words in code")\n```',
        'Buy the 27" screen for the team, and not the 32" one.',
        "In the '90s it was what all of the users' teams did, and it's still what they're doing.",
        '[The guide](https://example.com "a title that has five words")',
    ],
)
def test_there_is_no_false_alarm(answer):
    assert not_found(answer) == []


@pytest.mark.parametrize(
    "answer",
    [
        'I would reject it if it really is "{}".',
        'It hedges, with phrases such as "{}".',
        'The change is described as "{}".',
        'The pitch in the proposal is "{}".',
        "The proposal says:\n\n> {}",
        '| Claim | Where |\n|---|---|\n| "{}" | Top |',
        "Der Entwurf nennt es „{}“.",
    ],
)
def test_words_that_a_reader_would_take_for_the_documents_are_checked(answer):
    assert not_found(answer.format(INVENTED)) == [INVENTED]


@pytest.mark.parametrize(
    "answer",
    ['The authors are frank: "{}".', '"{}", it admits.', 'Key quotes:\n\n- "It is not safe"\n- "{}"'],
)
def test_words_in_the_first_person_are_checked_where_they_are_reported(answer):
    assert not_found(answer.format("We have never tested a restore")) == ["We have never tested a restore"]


def test_a_changed_word_is_noticed():
    assert not_found('"It is safe to ship on a Friday"') == ["It is safe to ship on a Friday"]
    assert not_found('Wait: "we will measure in June".', source="We will measure in May.")


def test_earlier_turns_and_peoples_words_may_be_quoted():
    answer = f'Seat A said "the ledger needs real transactions", you said "we have no staff for that". Seat A: "{INVENTED}"'
    assert not_found(answer, source="", earlier="The ledger needs real transactions.") == [INVENTED]


def test_with_no_document_only_words_put_in_someones_mouth_are_checked():
    answer = f'Pitch it as "the same price for more speed".\n\nThe proposal says it is "{INVENTED}".'
    assert not_found(answer, source="") == [INVENTED]


def test_a_seat_that_could_search_is_not_checked():
    assert not_found(f'"{INVENTED}"', search=True) == []
