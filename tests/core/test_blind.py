"""Names out for the models, and back in for people."""

from datetime import UTC, datetime

import pytest

from bot.core.domain import flow
from bot.core.domain.models import Participant, Person
from bot.core.domain.roundtable import Roundtable
from bot.core.prompts import blinding


def table(question="Which database?", role=None):
    now = datetime.now(UTC)
    seats = [
        Participant(seat="GPT", family="GPT", letter="A", role=role),
        Participant(seat="Claude", family="Claude", letter="B"),
    ]
    asker = Person(id="U1", name="Ann")
    return Roundtable(
        id="t", created_at=now, now=now, asker=asker, question=question, participants=seats, hosts=[]
    )


def masked(text, **terms):
    made = table(**terms)
    flow.open_round(made, flow.Round(number=1), [made.participants[0].label])
    return blinding.masked(made, made.turns[0], text)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("As ChatGPT, I would wait.", "As Seat A, I would wait."),
        ("I'm GPT-5.1, and @gpt says no.", "I'm Seat A, and Seat A says no."),
        ("GPT thinks so.", "Seat A thinks so."),
        ("Buy GPT-5 or GPT Enterprise, not Claude.", "Buy GPT-5 or GPT Enterprise, not Claude."),
    ],
)
def test_a_seats_mention_of_itself_is_masked(written, read):
    assert masked(written) == read


def test_a_name_that_is_the_topic_stays():
    assert (
        masked("As GPT, I find GPT cheaper.", question="Claude or GPT?") == "As Seat A, I find GPT cheaper."
    )


def test_a_role_gives_its_author_away_too():
    assert masked("As the Skeptic, no.", role="Skeptic") == "As the Seat A, no."


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Seat A and B agree; Seats A & B too.", "@GPT and @Claude agree; @GPT & @Claude too."),
        ("Seat Aは賛成", "@GPTは賛成"),
        ("Seat B's point, and I agree.", "@Claude's point, and I agree."),
        ("Take option [B], in seat Z.", "Take option [B], in seat Z."),
    ],
)
def test_the_hosts_letters_become_names(written, read):
    assert blinding.with_names(table(), written) == read
