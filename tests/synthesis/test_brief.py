"""The topic brief that is read from the Host's reply."""

import json

import pytest

from bot.synthesis.prompts import MAX_BRIEF_CHARS, brief_from


@pytest.mark.parametrize("room", range(0, 50, 7))
def test_a_long_brief_is_cut_to_fit_the_form_and_never_says_that_a_cut_part_was_not_stated(room):
    decision = "x" * (MAX_BRIEF_CHARS - room)
    reply = {
        "decision": decision,
        "options": ["move", "stay"],
        "criteria": ["cost"],
        "constraints": ["time"] * 9,
    }
    whole = f"Decision: {decision}\nOptions: move; stay\nCriteria: cost\nConstraints: time"

    brief = str(brief_from(json.dumps(reply), ""))

    assert MAX_BRIEF_CHARS - len("\nConstraints: ") <= len(brief) <= MAX_BRIEF_CHARS
    assert whole.startswith(brief)
