"""The tally counts what people judged, and ranks nothing on too few outcomes."""

from bot.decisions.tally import Score, Tally, ranked, unranked
from bot.slack.views.home import tally_blocks

GPT_WAS_RIGHT = "worse;Claude::0;GPT::1"


def names(rows):
    return [name for name, score in rows]


def test_nine_outcomes_are_listed_by_name_and_ten_are_ranked():
    nine = Tally.of([GPT_WAS_RIGHT] * 9).families
    assert (ranked(nine), names(unranked(nine))) == ([], ["Claude", "GPT"])

    ten = Tally.of([*[GPT_WAS_RIGHT] * 10, "better;Aya::1"]).families
    assert (names(ranked(ten)), names(unranked(ten))) == (["GPT", "Claude"], ["Aya"])


def test_a_family_that_plays_five_roles_gets_no_ranking_from_two_outcomes():
    roles = ("Skeptic", "Optimist", "Pragmatist", "Domain%20Expert", "Contrarian")
    tally = Tally.of([";".join(["expected", *(f"Claude:{role}:1" for role in roles)])] * 2)
    assert tally.families == {"Claude": Score(held_up=10, verdicts=10, outcomes=2)}
    assert not tally.families["Claude"].can_be_ranked
    assert tally.roles["Domain Expert"] == Score(held_up=2, verdicts=2, outcomes=2)


def test_equal_shares_take_the_same_place_and_unrated_outcomes_are_counted_apart():
    shown = str(tally_blocks(Tally.of([*["better;Claude::1;GPT::1;Gemini::0"] * 10, "-", ""])))
    for text in (
        "1. Claude: 10 of 10",
        "1. GPT: 10 of 10",
        "3. Gemini: 0 of 10",
        "Not rated: 1",
        "11 roundtables",
    ):
        assert text in shown
