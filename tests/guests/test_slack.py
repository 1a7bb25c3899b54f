"""A guest at a roundtable in Slack, through the service's own `/mcp`."""

from tests.guests.harness import TOKENS, seated


async def test_a_guest_fails_is_retried_and_is_heard_in_the_thread_and_the_record(team, tmp_path):
    repo = {"label": "Repo", "route": "mailbox", "family": "Claude", "token_env": "REPO_SEAT_TOKEN"}
    team.environ |= TOKENS
    service = await team.start(seats=[team.seat("GPT"), repo])
    notes = tmp_path / "notes.md"

    async with seated(f"{service.address}/mcp", command=["cat", str(notes)]):
        thread = await team.ask("--seats GPT,Repo Should we move billing to Postgres?")
        await thread.shows("exited with status 1")

        notes.write_text("Stay: billing has forty raw MySQL queries.")
        await thread.press("Retry")
        answer = await thread.shows("forty raw MySQL queries")
        assert "Repo" in answer.sender and "guest, Claude family" in answer.shown

        await thread.press("Synthesize")
        record = await thread.concluded()

    assert "### @Repo Round 1" in record and "forty raw MySQL queries" in record
    assert "forty raw MySQL queries" in team.host_requests[-1].user
    assert TOKENS["REPO_SEAT_TOKEN"] not in record + thread.shown


async def test_a_guest_is_given_the_options_and_chooses_like_any_seat(team):
    repo = {"label": "Repo", "route": "mailbox", "family": "Claude", "token_env": "REPO_SEAT_TOKEN"}
    team.environ |= TOKENS
    service = await team.start(seats=[team.seat("GPT"), repo])

    async with seated(f"{service.address}/mcp", command=["sed", "-n", "s/^Huey$/Choice: &/p"]):
        thread = await team.ask("--seats GPT,Repo --options Celery,Huey Which queue?")
        await team.until(lambda: "Huey: @Repo" in thread.root.shown.replace("*", ""))
