"""Talking to a roundtable on a terminal."""

import json

from tests.support.models import behave, honest_synthesis, is_host, is_inquiry, parts
from tests.support.providers import Reply
from tests.support.team import QUESTION


async def test_the_asker_asks_the_host_brings_in_a_seat_and_takes_words_and_a_source_out(shell, providers):
    (shell.folder / "old.md").write_text("The old plan says May.")
    providers.script("gemini-seat", Reply(status=401))
    terminal = await shell.terminal("ask", QUESTION)
    await terminal.answer("Choose [t]:", "c")

    await terminal.answer("Choose [s]:", "h")
    await terminal.answer("Your question to the Host:", "Who raised the ledger?")
    await terminal.sees("It came up in the first round.")

    await terminal.answer("Choose [s]:", "a")
    await terminal.answer("path of a file:", "old.md")
    await terminal.answer("Choose [s]:", "b")
    await terminal.answer("Take out which?", "1")

    await terminal.answer("Choose [s]:", "i")
    await terminal.answer("Your words to the table:", "We may not use AWS.")
    await terminal.sees("@Gemini (joins with an independent answer)")
    await terminal.answer("Who responds? [1 2]", "1 2 3")
    await terminal.answer("What do they read?")

    await terminal.answer("Choose [s]:", "r")
    await terminal.answer("Who responds? [1 2 3]")
    await terminal.answer("What do they read?")
    await terminal.answer("Which earlier words still hold? [1]", "none")
    await terminal.answer("Any words of your own:")
    await terminal.answer("Choose [s]:", "q")
    result = await terminal.ended()

    assert sum(map(is_inquiry, providers.requests)) == 1
    replies = [each for each in providers.requests if "How to reply" in parts(each.user)]
    assert ["AWS" in each.user for each in replies] == [True] * 2 + [False] * 3
    assert not any("says May" in each.user for each in replies)
    assert "### Question to the Host by ann" in result.record and "### @Gemini Round 2" in result.record


async def test_the_asker_answers_one_of_the_questions_on_which_the_advice_depends(shell, providers):
    def respond(request):
        asks = {"open_questions": ["How many services?", "Who is on call?"], "needs_answers": True}
        return json.dumps(honest_synthesis(request) | asks) if is_host(request) else behave(request)

    providers.respond = respond
    terminal = await shell.terminal("ask", QUESTION)
    await terminal.answer("Choose [s]:")
    await terminal.sees("The advice depends on facts")
    await terminal.answer("Choose [?]:")
    await terminal.answer("How many services?")
    await terminal.answer("Who is on call?", "Only me.")
    await terminal.answer("Choose [s]:", "q")
    result = await terminal.ended()

    context = parts(providers.requests[-1].user)["Objective Context"]
    assert context == "From ann, in answer to the Host's questions:\nWho is on call?\n→ Only me."
    assert "### Answers by ann, Round 2" in result.record


async def test_the_asker_reads_the_objections_and_adds_and_closes_one(shell, providers):
    providers.script("gpt-seat", Reply("Verdict: No.\n\n## Objections\n- Blocking: It cannot be undone."))
    terminal = await shell.terminal("ask", QUESTION)
    await terminal.sees("1 blocking objection open")
    await terminal.answer("Choose [s]:", "j")
    await terminal.answer("Your objection:", "We have no budget.")
    await terminal.answer("Should it stop the decision?", "y")
    await terminal.sees("2 blocking objections open")

    await terminal.answer("Choose [s]:", "cj")
    await terminal.answer("Close which?", "1")
    await terminal.answer("Was it fixed?", "y")
    await terminal.answer("Why (optional):", "Finance agreed.")
    await terminal.answer("Choose [s]:", "q")
    record = (await terminal.ended()).record
    assert "ann (team): We have no budget. — **fixed** · Finance agreed." in record


async def test_the_asker_chooses_an_option_and_accepts_a_risk(shell, providers):
    answer = "Verdict: Move.\n\nChoice: Postgres\n\n## Objections\n\n- Blocking: There is no way back."
    providers.script("gpt-seat", Reply(answer))
    terminal = await shell.terminal("ask", "--options", "Postgres,Mongo", QUESTION)
    await terminal.answer("Choose [s]:")
    await terminal.answer("Choose [q]:", "d")
    await terminal.sees("#1 (@GPT): There is no way back.")
    await terminal.answer("Chosen option", "1")
    for question in ("Any details?", "Why?", "What would make you reverse it?", "Who dissents", "Who owns"):
        await terminal.answer(question)
    await terminal.answer("Which tests will be run?")
    await terminal.answer("Revisit on")
    await terminal.sees("Accepted risk #1 (@GPT): There is no way back.")
    await terminal.answer("Choose [q]:")
    decision = (await terminal.ended()).record.partition("\n## Decision\n")[2]
    assert "> Postgres\n" in decision and "> There is no way back." in decision
