"""The objections in Slack: one message that is kept up to date, and one line in the channel."""

from tests.support.hosts import AUTO, hold_round, host_says
from tests.support.providers import Reply
from tests.support.team import QUESTION


def lists(thread):
    return [each for each in thread.messages if "*Objections*" in each.shown]


def seats_object(team):
    team.providers.script(
        "claude-seat", Reply("Verdict: Wait.\n\n## Objections\n- No rollback.\n- <!channel> is dear.")
    )
    team.providers.script("gpt-seat", Reply("Verdict: No.\n\nObjections:\n1. Blocking: It cannot be undone."))


async def test_the_list_shows_without_a_host_and_is_edited_in_place(team):
    seats_object(team)
    thread = await team.ask()
    await thread.offers("Synthesize")
    (listed,) = lists(thread)
    assert listed.shown.index("cannot be undone") < listed.shown.index("No rollback")
    assert "@Gemini first answered without a list" in listed.shown
    await team.until(lambda: "1 blocking objection open, 2 others" in thread.root.shown)

    await thread.fill("Add objection", {"text": "We have *no* budget.", "blocking": ["yes"]}, team.bob)
    await team.until(lambda: "Bob (team)" in listed.shown and "2 blocking objections" in thread.root.shown)
    await thread.press("Close my objection")
    await team.told("Only its author closes")
    await thread.fill("Close my objection", {"reason": "Finance agreed."}, team.bob)
    await team.until(lambda: "Finance agreed." in listed.shown)

    (blocker,) = (await team.stored(thread)).open_entries_of("GPT")
    team.providers.script(
        "gpt-seat", Reply(f"Verdict: Yes.\n\nWithdraw #{blocker.number}: a snapshot undoes it.")
    )
    await hold_round(thread, 2)
    await team.until(lambda: "2 objections open, none blocking" in thread.root.shown)
    await team.until(lambda: "a snapshot undoes it." in listed.shown)
    assert lists(thread) == [listed]


async def test_a_host_that_ignores_the_form_loses_none(team):
    seats_object(team)
    host_says(team, lambda synthesis: "All is well.")
    thread = await team.ask(AUTO)
    listed = (await thread.concluded()).partition("\n## Objections\n")[2].partition("\n## ")[0]
    assert listed.count("\n- **#") == 3


async def test_the_list_waits_for_the_reveal(team):
    seats_object(team)
    thread = await team.ask(f"--sealed {QUESTION}")
    await thread.offers("Reveal")
    await team.idle()
    assert "objection" not in (thread.root.shown + thread.shown).lower()
    await thread.press("Reveal")
    await team.until(lambda: lists(thread) and "1 blocking" in thread.root.shown)


async def test_shortening_never_hides_a_blocking_one(team):
    filler = "It goes on at some length. " * 8
    items = [f"- Minor point {n}. {filler}" for n in range(60)]
    items += [f"- Blocking: Fault {n}. {filler * (1 if n else 100)}" for n in range(70)]
    team.providers.script("gpt-seat", Reply("Verdict: No.\n\n## Objections\n" + "\n".join(items)))
    thread = await team.ask(AUTO)
    record = await thread.concluded()
    shown = "".join(each.shown for each in lists(thread))
    assert all(f"Fault {n}." in shown for n in range(70))
    assert "60 more are in the record" in shown and "the rest is in its answer" in shown
    assert record.partition("\n## Objections\n")[2].count("\n- **#") == 130


async def test_a_plain_question_has_no_list(team):
    thread = await team.ask(AUTO)
    assert "## Objections" not in await thread.concluded()
    assert not lists(thread) and "objection" not in thread.root.shown
