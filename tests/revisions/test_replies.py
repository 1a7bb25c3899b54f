"""Reading a seat's marks, in the markup that models use."""

import pytest

from bot.revisions.replies import read_marks

OBJECTIONS = {3: "The port is open. No fixed schedule exists.", 5: "Nobody is on call."}
WORDS = "We roll back within an hour"


def claims(reply):
    return [(each.number, each.claim) for each in read_marks(reply, OBJECTIONS)]


@pytest.mark.parametrize(
    "reply",
    [
        f'Objection 3: fixed "{WORDS}"\nObjection 5: open, nobody is named',
        f"**Objection 3:** **Fixed.** “{WORDS}.”\n\n**Objection 5:** **Still open.** Nobody is named.",
        f"- **Objection 3 (blocking) — FIXED**: *«{WORDS}»*\r\n- __Objection 5__ — not fixed",
        f"1. Objection 3: ✅ Fixed – '{WORDS}'\n2. Objection 5: ❌ Open",
        "### Objection 3\n**Status:** fixed\n> We roll back\n> within an hour\n\n### Objection 5\nOpen",
        f'| # | Status | Evidence |\n|---|---|---|\n| 3 | Fixed | "{WORDS}" |\n| 5 | Open | No name |',
        f'3. Fixed: "{WORDS}"\n5. Partially fixed: "Someone will be named"',
        f'#3 is fixed by "{WORDS}". \n#5 remains open because nobody is named.',
        f'Fixed: Objection 3, "{WORDS}"\nOpen: Objection 5',
        f'## Fixed\n- #3: "{WORDS}"\n\n## Still open\n- #5: nobody is named',
        f'Objection 3: {OBJECTIONS[3]} Fixed: "{WORDS}"\nObjection 5: fixed, but only in part',
        f'Objection 3: "fixed" "{WORDS}"\nObjection 5: "open" nobody is named',
        f'```\nObjection 3: fixed, "Added: {WORDS}"\nObjection 5: open\n```',
        f'Objection 3: fixed. "{WORDS}" Objection 5: open. Nobody is named.',
        f"Objection 3 (the open port): Resolved — 「{WORDS}」\nObjection 5: Fixed? No, it is still open.",
        f'Objection 3: fixed "{WORDS}"\nObjection 5: Addressed, but not sufficiently.',
        f'Objection 3: fixed "{WORDS}"\nObjection 5: fixed, if somebody accepts.',
        f'Objection 3: fixed "{WORDS}"\nObjection 5: fixed in wording only.',
        f'Objection 3: fixed "{WORDS}"\nObjection 5: Fixed: no. Nobody is named.',
        f'Objection 5: open Nobody is named.\nObjection 3: fixed "{WORDS}"\n\nNew issues:\n- Cost: still open.',
        f'Objection 3: fixed\n- "{WORDS}"\nObjection 5: This has not been fixed.',
        f'Objection 3: It has been fixed: "{WORDS}"\nObjection 5: fixed for weekdays. Still open for Sundays.',
    ],
)
def test_marks_are_read_with_their_quotations(reply):
    reply = f"Verdict: Go ahead.\n\n{reply}\n\nObjections\n- None"
    assert sorted(claims(reply)) == [(3, "fixed"), (5, "open")]
    (fixed,) = (each for each in read_marks(reply, OBJECTIONS) if each.number == 3)
    assert WORDS in [each.rstrip(".") for each in fixed.quotations]


@pytest.mark.parametrize(
    "reply",
    [
        "Everything is fixed.",
        f"Objection 3: {OBJECTIONS[3]}",
        "Objection 3: it needs a fixed-size pool, and an open port.",
        'Objection 3: the text says "Status: fixed." and nothing more',
        "Objection 3 would be fixed by a rollback plan.",
        "Objection 3: it can be considered as fixed if a rollback plan is added.",
        f'1. Fixed: "{WORDS}"\n2. Open.\n3. Fixed: "{WORDS}"',
        f'Objection 3: I do not think this is fixed by "{WORDS}".',
        f'Objection 3: un-fixed: "{WORDS}"',
        "3 replicas are fixed.",
    ],
)
def test_nothing_else_passes_for_a_mark(reply):
    assert claims(reply) == []


def test_several_objections_can_share_a_mark():
    assert claims("Objections 3 and 5: withdrawn, I misread the plan") == [(3, "withdrawn"), (5, "withdrawn")]


@pytest.mark.parametrize(
    "opening",
    ["- Blocking:", "Blocking:", "Objections:\n", "**New concerns**\n", "What would change my mind:"],
)
def test_a_quotation_in_a_new_objection_proves_no_fix(opening):
    (mark,) = read_marks(f'- Objection 3: fixed\n{opening} "{WORDS}" is too slow', OBJECTIONS)
    assert mark.quotations == []
