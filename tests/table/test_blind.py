"""Names out for the models, and back in for people."""

from datetime import UTC, datetime

import pytest

from bot.table import blinding, flow, rounds
from bot.table.model_call import Answer
from bot.table.models import Participant, Person, Round
from bot.table.roundtable import Roundtable
from bot.table.wording import legend_for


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
    rounds.open_round(made, Round(number=1), [made.participants[0].label])
    return blinding.masked(made, made.turns[0], text)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("As ChatGPT, I would wait.", "As Seat A, I would wait."),
        ("No. **Speaking as GPT-5.1, my view is firm.**", "No. **Speaking as Seat A, my view is firm.**"),
        ("[A1] Wait. [A2] As GPT, I doubt it.", "[A1] Wait. [A2] As Seat A, I doubt it."),
        ("I'm GPT-5.1, and I say use GPT.", "I'm Seat A, and I say use GPT."),
        ("**@GPT:** Wait.", "**Seat A:** Wait."),
        ("## [A1] @GPT\n\nWait.", "## [A1] Seat A\n\nWait."),
        ("Wait.\n\n— GPT", "Wait.\n\n— Seat A"),
        ("Als GPT empfehle ich zu warten.", "Als Seat A empfehle ich zu warten."),
        ("作为GPT，我建议用GPT。", "作为Seat A，我建议用GPT。"),
    ],
)
def test_a_seats_identifying_itself_is_masked(written, read):
    assert masked(written) == read


@pytest.mark.parametrize(
    "written",
    [
        "Use GPT.",
        "GPT",
        "Buy @GPT, not Claude.",
        "GPT: the cheapest.",
        "As GPT is cheaper, buy it.",
        "As GPT, Claude and Gemini cost the same, pick any.",
        "With a model such as GPT, I would worry.",
        "I am GPT's harshest critic.",
        "Choose from:\n- Claude\n- GPT",
    ],
)
def test_any_other_mention_of_its_name_stays(written):
    assert masked(written, question="Which model should we buy?") == written


def test_a_role_gives_its_author_away_too():
    assert masked("As the Skeptic, no.", role="Skeptic") == "As the Seat A, no."


@pytest.mark.parametrize(
    ("written", "quoted", "read"),
    [
        ("⟦A⟧ and Seat ⟦B⟧ agree.", ["GPT", "Claude"], "@GPT and @Claude agree."),
        ("席位⟦A⟧は賛成", ["GPT"], "席位@GPTは賛成"),
        ("It is cheap [A3, A4].", ["GPT"], "It is cheap [@GPT]."),
        ("Mark Answer B as correct, then plan A.", [], "Mark Answer B as correct, then plan A."),
        ("⟦A⟧ and ⟦B⟧ agree.", ["GPT"], "The Host's own reading: @GPT and @Claude agree."),
        ("@claude confirms it.", [], "The Host's own reading: @claude confirms it."),
        ("Claude confirms it.", [], "The Host's own reading: Claude confirms it."),
        ("席位A反对。", [], "The Host's own reading: 席位A反对。 (Seat A is @GPT)"),
    ],
)
def test_only_the_hosts_tokens_become_names_and_a_name_without_a_quotation_is_marked(written, quoted, read):
    assert str(blinding.host_text(table(), written, quoted)) == read


@pytest.mark.parametrize(
    ("said", "letters"),
    [
        ("Seat B is wrong.", "B"),
        ("Seats A and B are wrong.", "AB"),
        ("我不同意席位B。", "B"),
        ("Die Sitze A und B irren.", "AB"),
        ("I now recommend (B).", ""),
        ("B is cheaper than A, and B's risk is low.", ""),
        ("I agree with Seat A on B.", "A"),
        ("Unlike Seat A, B is my choice.", "A"),
        ("Seat A is wrong, and so is Seat B.", "AB"),
        ("A plan B would need A/B tests.", ""),
    ],
)
def test_a_quotation_from_a_round_knows_the_letters_in_it(said, letters):
    made = table()
    rounds.open_round(made, Round(number=1), ["GPT"])
    made.turns[0].status = flow.Status.OK
    rounds.open_round(made, Round(number=2, reads=[0]), ["GPT"])
    assert "".join(blinding.quotation_from(made, made.turns[1], said, 0).letters) == letters
    assert not blinding.quotation_from(made, made.turns[0], said, 0).letters


@pytest.mark.parametrize(
    ("given", "legend"),
    [({"reads": [0]}, "Seat B is @Claude"), ({"synthesis": 0}, "Seat B is @Claude"), ({}, "")],
    ids=["answers", "only the synthesis", "a fresh take"],
)
def test_a_reply_to_anything_lettered_says_who_its_letters_are(given, legend):
    made = table()
    rounds.open_round(made, Round(number=1), ["GPT"])
    made.turns[0].status = flow.Status.OK
    rounds.open_round(made, Round(number=2, **given), ["GPT"])
    assert legend_for(made, made.turns[1], Answer(text="Seat B is wrong.")) == legend
