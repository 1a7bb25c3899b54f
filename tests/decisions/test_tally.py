"""The tally counts what people judged, and ranks nothing on too few outcomes."""

from bot.decisions.models import JudgedVerdict, Rating
from bot.decisions.slack_views import tally_blocks
from bot.decisions.tally import Score, Scorecard, Tally, standings


def scorecard(rating, **held_up):
    verdicts = (JudgedVerdict(label=name, family=name, held_up=held) for name, held in held_up.items())
    return Scorecard(rating, tuple(verdicts))


GPT_WAS_RIGHT = scorecard(Rating.WORSE, Claude=False, GPT=True)


def test_nine_outcomes_are_listed_by_name_and_ten_are_ranked():
    nine = Tally.of([GPT_WAS_RIGHT] * 9).families
    assert standings(nine) == [(None, "Claude"), (None, "GPT")]

    ten = Tally.of([*[GPT_WAS_RIGHT] * 10, scorecard(Rating.BETTER, Aya=True)]).families
    assert standings(ten) == [(1, "GPT"), (2, "Claude"), (None, "Aya")]


def test_a_family_that_plays_five_roles_gets_no_ranking_from_two_outcomes():
    roles = ("Skeptic", "Optimist", "Pragmatist", "Domain Expert", "Contrarian")
    verdicts = tuple(JudgedVerdict(label=role, family="Claude", role=role, held_up=True) for role in roles)
    tally = Tally.of([Scorecard(Rating.AS_EXPECTED, verdicts)] * 2)
    assert tally.families == {"Claude": Score(held_up=10, verdicts=10, outcomes=2)}
    others = {name: Score(held_up=5, verdicts=10, outcomes=10) for name in ("GPT", "Gemini")}
    assert standings(tally.families | others)[-1] == (None, "Claude")
    assert tally.roles["Domain Expert"] == Score(held_up=2, verdicts=2, outcomes=2)


def test_equal_shares_take_the_same_place_and_unrated_outcomes_are_counted_apart():
    rated = scorecard(Rating.BETTER, Claude=True, GPT=True, Gemini=False)
    shown = str(tally_blocks(Tally.of([*[rated] * 10, scorecard(None), None])))
    for text in (
        "1. Claude: 10 of 10",
        "1. GPT: 10 of 10",
        "3. Gemini: 0 of 10",
        "Not rated: 1",
        "11 roundtables",
    ):
        assert text in shown
