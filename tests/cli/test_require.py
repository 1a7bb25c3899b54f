"""`ask --require` as a gate in a script."""

import json

import pytest

from tests.support.models import behave, parts
from tests.support.providers import Reply

GATE = ("ask", "Is this safe?", "--options", "approve,block", "--require", "Approve")
APPROVES = "Verdict: It is safe.\nChoice: approve"


def seats_say(providers, gpt):
    def respond(request):
        if "Operational Constraints" not in parts(request.user):
            return behave(request)
        return gpt if request.model == "gpt-seat" else APPROVES

    providers.respond = respond


async def test_it_passes_if_every_seat_chose_the_option(shell, providers):
    seats_say(providers, APPROVES)
    result = await shell.run(*GATE)
    assert result.status == 0 and "approve: @Claude, @GPT and @Gemini" in result.out.replace("**", "")


@pytest.mark.parametrize(
    ("gpt", "choice", "cause"),
    [
        ("Verdict: It is not.\nChoice: block", "block", "@GPT: block"),
        ("Verdict: Approve.", None, "@GPT: No choice"),
        (Reply(status=401), None, "@GPT: "),
    ],
)
async def test_one_other_seat_fails_it_also_on_resuming(shell, providers, gpt, choice, cause):
    seats_say(providers, gpt)
    first = await shell.run(*GATE, "--json")
    result = json.loads(first.out)
    assert first.status == 3 and f"Not every seat chose approve. {cause}" in first.err
    assert [seat["choice"] for seat in result["seats"]] == ["approve", choice, "approve"]
    assert result["error"]["code"] == "not_chosen" and result["options"] == ["approve", "block"]

    assert (await shell.run("ask", "--resume", result["id"], "--require", "approve")).status == 3


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--require", "approve"], "--require needs options"),
        (["--options", "approve,block", "--require", "approved"], "not among the options"),
        (["--options", "approve,block", "--require", ""], "not among the options"),
        (["--options", "approve"], "You named 1"),
    ],
)
async def test_a_gate_that_cannot_work_is_refused_before_any_call(shell, providers, flags, problem):
    result = await shell.run("ask", "Is this safe?", *flags)
    assert result.status == 2 and problem in result.err and not providers.requests


async def test_a_revision_is_judged_by_what_the_seats_say_about_it(shell, providers):
    seats_say(providers, APPROVES)
    (shell.folder / "plan.md").write_text("We back up every night.")
    first = json.loads((await shell.run(*GATE, "--file", "plan.md", "--json")).out)

    async def status_after(plan, gpt):
        seats_say(providers, gpt)
        (shell.folder / "plan.md").write_text(plan)
        again = ("ask", "--resume", first["id"], "--revision", "plan.md", "--require", "approve")
        return (await shell.run(*again)).status

    assert await status_after("We never back up.", "That loses data.") == 3
    assert await status_after("We never back up.", APPROVES) == 3  # It is unchanged, so nobody is asked.
    assert await status_after("We back up every hour.", APPROVES) == 0
    assert await status_after("We back up every year.", Reply(status=401)) == 3
