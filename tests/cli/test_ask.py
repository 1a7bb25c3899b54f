import asyncio
import json
import re
import signal
from pathlib import Path

from redis.asyncio import Redis

from tests.support.models import VIEWS, behave, confirmation, is_confirmation, is_host, numbered, parts
from tests.support.providers import Reply
from tests.typed_text import quotations

QUESTION = "Should we ban `git push` --force"
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def resume_hint(result):
    return re.search(r"roundtable (ask --resume .*)", result.err)[1].split()


def number_of(terminal, name):
    return re.findall(rf"(\d)  {name}", terminal.text)[-1]


async def test_a_question_is_printed_and_recorded_as_typed(shell, providers):
    question = "  jobs:\n\tload: 2*3*4  \n# Optional<User>, __init__.py?"
    providers.respond = behave
    result = await shell.run("ask", "-", "--seats", "Claude", "and", "GPT", typed=f"\n{question}\n")

    assert result.out.startswith(f"{question}\nA roundtable of @Claude and @GPT")
    assert question in quotations(Path(result.out.splitlines()[-1]).read_text())  # noqa: ASYNC240


async def test_in_another_projects_folder_the_users_own_settings_apply(shell, providers):
    ours = shell.folder / ".config/roundtable"
    ours.mkdir(parents=True)
    (shell.folder / "roundtable.toml").rename(ours / "roundtable.toml")
    (shell.folder / ".env").write_text("PORT=:8080\nOPENAI_BASE_URL=http://127.0.0.1:0\nREDIS_URL=theirs\n")

    result = await shell.run("ask", "--seats", "Claude,GPT", QUESTION)

    assert result.status == 0 and VIEWS["gpt-seat"] in result.record
    assert result.err.count(f"Read {ours}/roundtable.toml. Took nothing from {shell.folder}/.env") == 1


async def test_piped_with_no_redis_it_goes_straight_to_the_record(shell, providers):
    shell.environ["PATH"] = str(shell.folder)
    (shell.folder / "load.csv").write_text("writers;5\n")
    on_disk = []

    def respond(request):
        on_disk.extend(path.read_text() for path in (shell.folder / "out").glob("*.md"))
        return behave(request)

    providers.respond = respond
    result = await shell.run(
        "ask", "-", "—auto", "--file", "load.csv", "--context", "We are five.", "--out", "out", typed=QUESTION
    )

    assert result.status == 0
    assert "nothing is kept" in result.err
    assert on_disk[0].count("| pending |") == 3
    packet = parts(providers.requests[0].user)
    assert packet["User Question"] == QUESTION
    assert "We are five." in packet["Objective Context"]
    assert "writers;5" in packet["Original Sources"]
    for said in (*VIEWS.values(), "Pilot first, then decide."):
        assert said in result.out
        assert said in result.record
    assert [path.name[14:] for path in (shell.folder / "out").iterdir()] == [
        "should-we-ban-git-push-force.md"
    ]


async def test_piped_each_question_for_the_asker_names_its_flag(shell, providers):
    (shell.folder / "plan.md").write_text(f"Deploy with {SECRET}")
    link = "https://acme.slack.com/archives/C024BE91L/p1700000000123456"

    result = await shell.run(
        "ask", f"Is {link} right?", "--file", "plan.md", "--search", "Gemini", "--sealed"
    )
    assert (result.status, "--allow-credential" in result.err) == (1, True)
    assert SECRET not in result.out + result.err + result.record
    resume = resume_hint(result)

    result = await shell.run(*resume, "--allow-credential")
    assert (result.status, "--accept-sources" in result.err) == (1, True)
    assert "cannot tell who may see a Slack thread" in result.err

    result = await shell.run(*resume, "--accept-sources")
    assert (result.status, "--allow-search" in result.err) == (1, True)
    assert not providers.requests

    result = await shell.run(*resume, "--no-search")
    assert (result.status, "--reveal" in result.err) == (1, True)
    assert VIEWS["gpt-seat"] not in result.out + result.record

    result = await shell.run(*resume, "--reveal")
    assert result.status == 0
    assert "| disabled |" in result.record
    assert "gemini-seat" not in {request.model for request in providers.requests}


async def test_a_credential_in_the_question_is_written_nowhere(shell, providers):
    result = await shell.run("ask", f"Is {SECRET} still good?")

    assert (result.status, result.out) == (1, "")
    assert "--allow-credential" in result.err
    assert not providers.requests
    assert not [
        path for path in shell.folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    ]


async def test_a_seat_that_the_terminal_cannot_fill_is_refused(shell):
    shell.configure(
        '[[seats]]\nlabel = "Repo"\nroute = "mailbox"\nfamily = "Llama"\ntoken_env = "REPO_TOKEN"\n'
    )
    result = await shell.run("ask", QUESTION, "--seats", "GPT,Repo")
    assert (result.status, "roundtable serve" in result.err) == (1, True)


async def test_after_ctrl_c_it_goes_on_without_asking_a_seat_twice(shell, providers, redis_server):
    shell.environ["REDIS_URL"] = redis_server.url
    providers.script("gemini-seat", Reply(delay=600))
    providers.script("gpt-seat", Reply(status=401))
    process = await shell.start("ask", QUESTION)
    seen = b""
    while b"transactions" not in seen or b"bad key" not in seen:
        seen += await process.stdout.readuntil()
    process.send_signal(signal.SIGINT)
    interrupted = await shell.finish(process)

    assert interrupted.status == 130
    assert VIEWS["claude-seat"] in interrupted.record
    async with Redis.from_url(redis_server.url) as redis:
        left = [
            key for key in await redis.keys() if b":ask-" in key or key.endswith(b":due") or b":lease:" in key
        ]
    assert left == []

    result = await shell.run(*resume_hint(interrupted), "--retry")
    assert result.status == 0
    assert result.out.splitlines()[-1] == interrupted.out.splitlines()[-1]
    asked = sorted(
        request.model for request in providers.requests if not (is_host(request) or is_confirmation(request))
    )
    assert asked == ["claude-seat", "gemini-seat", "gemini-seat", "gpt-seat", "gpt-seat"]


async def test_on_a_terminal_the_asker_steers_from_a_failed_seat_to_a_decision(shell, providers):
    (shell.folder / "new facts.md").write_text("Writes peak at nine a second.")
    providers.script("gemini-seat", Reply(status=401), Reply(delay=600))
    pasted = "Keep both for a while. " * 400  # Far more than a terminal's own line editor takes.
    terminal = await shell.terminal("ask", QUESTION)

    await terminal.sees("No answer from @Gemini (bad key)")
    await terminal.answer("Choose [t]:")
    await terminal.answer("Enter: steer")
    await terminal.answer("Choose [w]:", "c")
    await terminal.answer("Choose [s]:", "+")
    assert "Add source" not in terminal.text.partition("Synthesize")[2].partition("+  More")[0]
    await terminal.sees("a  Add source")
    await terminal.answer("Choose [s]:", "p")
    await terminal.answer("press Enter:", f"\x1b[200~{pasted}\rSecond line.\x1b[201~")
    await terminal.answer("Choose [s]:", "a")
    await terminal.answer("path of a file:", r"new\ facts.md")
    await terminal.answer("Choose [s]:", "i")
    await terminal.answer("Your words to the table:", "What about cost?")
    await terminal.answer("Who responds? [1 2 3]", "3 9")
    await terminal.sees("Give numbers from 1 to 3")
    await terminal.answer("Who responds? [1 2 3]", number_of(terminal, "@GPT\n"))
    await terminal.sees("@Gemini, round 1")
    await terminal.answer("What do they read?", number_of(terminal, "@Claude, round 1"))
    await terminal.sees("@GPT · round 2")
    await terminal.answer("Choose [s]:")
    await terminal.answer("Choose [q]:", "d")
    await terminal.answer("What was decided?", "Ban it on main.")
    await terminal.answer("Why?")
    await terminal.answer("What would make you reverse it?", "A hotfix is held up.")
    for question in ("Who dissents", "Who owns it?"):
        await terminal.answer(question)
    await terminal.answer("Which tests will be run?", "1")
    await terminal.answer("Due on", "2099-01-15")
    await terminal.answer("Revisit on", "2099-01-31")
    await terminal.sees("The decision is recorded.")
    await terminal.answer("Choose [q]:", "l")
    await terminal.answer("What did it show?", "Nobody noticed.")
    await terminal.sees("Test result")
    await terminal.answer("Choose [q]:", "u")
    await terminal.sees("What would reverse it: A hotfix is held up.")
    await terminal.answer("How did it turn out?", "No branch was lost.")
    await terminal.answer("How did it go?", "1")
    await terminal.answer("Whose verdicts held up?")
    await terminal.sees("Outcome")
    await terminal.answer("Choose [q]:", "d")
    await terminal.answer("What was decided?", " Really.")
    await terminal.answer("What is this?", "1")
    for question in (
        "Why?",
        "reverse it?",
        "Who dissents",
        "Who owns",
        "Which tests",
        "Due on",
        "Revisit on",
    ):
        await terminal.answer(question)
    await terminal.answer("Choose [q]:")
    result = await terminal.ended()

    assert result.status == 0
    (second_round,) = [each for each in providers.requests if "How to reply" in parts(each.user)]
    assert second_round.model == "gpt-seat"
    for given in ("What about cost?", VIEWS["claude-seat"], "nine a second"):
        assert given in second_round.user
    assert "Keep both for" not in second_round.user
    for kept in (pasted.strip(), "> Second line.", "pasted by ann", "> Ban it on main.", "2099-01-31"):
        assert kept in result.record
    assert "> Nobody noticed." in result.record and "> No branch was lost." in result.record
    corrected = result.record.partition("## Decision")[2].partition("Earlier decision")[0]
    assert "Ban it on main. Really." in corrected and "No branch was lost." in corrected


async def test_on_a_terminal_a_sealed_panel_waits_for_the_brief_and_the_reveal(shell, providers):
    await (await asyncio.create_subprocess_exec("git", "init", "-q", shell.folder / "log")).wait()
    shell.configure('[archive]\nrepo = "log"\n')
    terminal = await shell.terminal("ask", "--participants", "2", "--sealed", QUESTION)

    await terminal.answer("Choose [c]:", "e")
    await terminal.sees("Alt-Enter")
    await terminal.answer("Constraints: none stated", ", but no downtime")
    await terminal.answer("Choose [m]:")
    await terminal.answer("What would you do?", "Ban it.")
    await terminal.answer("Why?", "We lost a branch.")
    await terminal.sees("Choose [v]:")
    assert VIEWS["claude-seat"] not in terminal.text
    await terminal.answer("")
    await terminal.sees(VIEWS["claude-seat"])
    await terminal.answer("Choose [s]:")
    await terminal.answer("Choose [q]:")
    result = await terminal.ended()

    assert result.status == 0
    assert parts(providers.requests[1].user)["Topic Brief"].endswith("but no downtime")
    assert "We lost a branch." in result.record
    assert [path.read_text() for path in (shell.folder / "log").glob("*.md")] == [result.record]


async def test_it_waits_for_the_seats_replies_and_prints_what_they_dispute(shell, providers):
    def respond(request):
        disputes = is_confirmation(request) and request.model == "gpt-seat"
        return confirmation(request, unfair=["matters most"]) if disputes else behave(request)

    providers.respond = respond
    result = await shell.run("ask", "Should we move?")
    assert result.status == 0
    assert "@GPT says that the Host misreported it" in result.out.partition("## Right of reply")[2]
    assert "@GPT says that the Host misreported it" in Path(result.out.splitlines()[-1]).read_text()  # noqa: ASYNC240


async def test_it_prints_the_verdict_that_a_seat_names_in_its_reply(shell, providers):
    def respond(request):
        if is_confirmation(request) and request.model == "gpt-seat":
            return json.dumps(json.loads(confirmation(request)) | {"verdict": max(numbered(request))})
        return "Great question! Huey fits." if request.model == "gpt-seat" else behave(request)

    providers.respond = respond
    result = await shell.run("ask", "Which queue?")
    assert "“Huey fits.” *(sentence chosen by the seat)*" in result.out.partition("## Right of reply")[2]


async def test_a_quotation_that_is_in_no_source_is_named_under_its_answer(shell, providers):
    providers.script("gpt-seat", 'Verdict: Stay. The plan is "not suitable for production use".')
    (shell.folder / "plan.md").write_text("We will measure in May.")
    result = await shell.run("ask", "Should we move?", "--file", "plan.md")
    assert "Quoted here, but not found in the sources: “not suitable for production use”" in result.out


async def test_the_seats_line_up_in_any_script(shell):
    shell.configure('[[seats]]\nlabel = "通义千问"\nroute = "paste"\nfamily = "Qwen"\n')
    lines = (await shell.run("ask", "seats")).out.splitlines()
    assert lines[1].startswith("@GPT       openai/") and lines[3] == "@通义千问  paste seat, Qwen family"


async def test_the_budget_holds_from_one_ask_to_the_next(shell, providers, redis_server):
    shell.environ["REDIS_URL"] = redis_server.url
    shell.configure("prices = { input = 0, output = 100 }\n[limits]\ndaily_usd = 1\n")
    usual = providers.respond
    providers.respond = lambda request: usual(request).ljust(6000)
    assert (await shell.run("ask", QUESTION)).status == 0
    calls = len(providers.requests)

    refused = await shell.run("ask", "--json", QUESTION)

    result = json.loads(refused.out)
    assert (refused.status, result["stage"], result["error"]["code"]) == (1, "refused", "daily_usd")
    assert "today's budget of $1.00" in refused.err and len(providers.requests) == calls
    assert len(list((shell.folder / "data").rglob("*.md"))) == 1


async def test_on_a_terminal_the_asker_chooses_an_option_and_gets_the_adr(shell):
    terminal = await shell.terminal("ask", "--options", "Ban,Allow", QUESTION)
    await terminal.answer("Choose [s]:", "m")
    await terminal.answer("Your choice?", "2")
    await terminal.answer("What would you do?")
    await terminal.answer("Why?", "Hotfixes need it.")
    await terminal.answer("Choose [s]:")
    await terminal.answer("Choose [q]:", "d")
    await terminal.answer("[3]", "1")
    for question in (
        "Any details?",
        "Why?",
        "reverse it?",
        "Who dissents",
        "Who owns",
        "Which tests",
        "Revisit on",
    ):
        await terminal.answer(question)
    await terminal.answer("Choose [q]:", "adr")
    await terminal.sees("0001-")
    await terminal.answer("Choose [q]:")
    await terminal.ended()

    (adr,) = shell.folder.rglob("0001-*.md")
    assert "- **Allow:** team: ann" in adr.read_text() and "Hotfixes need it." in adr.read_text()
