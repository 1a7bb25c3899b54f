"""Positions, the seal, the decision, the revisit and deleting."""

from datetime import UTC, date, datetime, timedelta

from tests.support.models import VIEWS
from tests.support.providers import Reply
from tests.support.team import QUESTION

REVISIT = date.today() + timedelta(days=90)


async def decided(team, **values):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.fill("Record decision", {"what": "Pilot on invoices.", **values})
    await thread.record(holding="Pilot on invoices.")
    return thread


async def test_positions_share_one_message_and_reach_no_model_unasked(team):
    thread = await team.ask()
    await thread.fill("Add my position", {"view": "Wait a year", "reason": "Hiring freeze"}, team.bob)
    await thread.fill("Add my position", {"view": "Go <!channel>"})
    await team.until(
        lambda: "Go" in thread.by("Roundtable")[0].shown and "Wait a year" in thread.by("Roundtable")[0].shown
    )
    await thread.fill("Response round")
    await thread.shows("Round 2 is in")
    await thread.press("Synthesize")
    record = await thread.concluded()

    assert thread.shown.count("Team positions") == 1 and not team.channel.pings
    assert "**Bob** (team): Wait a year" in thread.syntheses[0].shown and "> Hiring freeze" in record
    assert not any("Wait a year" in request.user for request in team.providers.requests)


async def test_nothing_leaks_while_sealed(team):
    thread = await team.ask(f"--sealed --auto {QUESTION}")
    await team.until(lambda: "Sealed" in thread.root.shown)
    await thread.fill("Add my position", {"view": "Wait a year"}, team.bob)
    await thread.shows("*Stated so far:* Bob")
    await thread.press("Reveal", team.bob)
    await team.told("Only Ann", team.bob)
    await thread.press("Stop")
    record = await thread.record(holding="sealed")

    sent = str([call.args for call in team.slack.calls]) + record
    assert not any(text in sent for text in ("Wait a year", *VIEWS.values())) and not team.host_requests

    await thread.press("Resume")
    await thread.press("Reveal")
    await thread.shows("Wait a year")
    await thread.press("Synthesize")
    await thread.record(holding="**Bob** (before the answers were revealed)")


async def test_a_failed_seat_does_not_hide_the_call_for_positions(team):
    team.providers.script("gpt-seat", Reply(status=402))
    thread = await team.ask(f"--sealed {QUESTION}")
    await team.until(lambda: "A seat failed" in thread.root.shown)
    assert "add your own position" in thread.root.shown


async def test_the_deadline_lifts_the_seal_and_auto_goes_on(team):
    thread = await team.ask(f"--sealed --auto {QUESTION}")
    await team.idle()
    await team.clock.move(hours=23)
    await team.idle()
    assert "Sealed" in thread.root.shown and not thread.by("Claude")

    await team.clock.move(hours=1)
    await thread.record(holding="Pilot first")
    assert "The deadline passed" in thread.shown and len(thread.by("Claude")) == 1


async def test_a_decision_shows_in_the_channel_and_the_record(team):
    values = {
        "owner": team.bob,
        "dissenters": [team.ann],
        "dissent": "Too slow.",
        "tests": ["Replay a week of writes."],
    }
    thread = await decided(team, why="It is cheap.", **values)

    decision = (await thread.record()).partition("\n## Decision\n")[2]
    for text in (
        "**Owner:** Bob",
        "**Dissenting:** Ann",
        "Bob will run:** Replay a week",
        "> Too slow.",
        "> It is cheap.",
    ):
        assert text in decision
    await team.until(lambda: "*Decision:* Pilot on invoices. (owner: Bob)" in thread.root.shown)


async def test_only_the_asker_the_owner_or_an_admin_may_amend_and_the_earlier_one_stays(team):
    thread = await decided(team)
    await thread.press("Amend decision", team.bob)
    await team.told("Only the asker", team.bob)

    await thread.fill(
        "Amend decision", {"what": "Move it all.", "owner": team.bob}, team.slack.add_user("Cy", admin=True)
    )
    await thread.record(holding="Move it all.")
    await thread.fill("Amend decision", {"what": "Move half."}, team.bob)
    decision = (await thread.record(holding="Move half.")).partition("\n## Decision\n")[2]
    assert (
        decision.index("Move half.") < decision.index("Move it all.") < decision.index("Pilot on invoices.")
    )


async def test_a_past_revisit_date_is_refused(team):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.press("Record decision")
    await team.ann.submit({"what": "Pilot.", "revisit": date(2020, 1, 1)})
    assert "in the past" in team.ann.modal.shown


async def test_the_owner_is_reminded_once_after_downtime_and_records_the_outcome(team):
    thread = await decided(team, revisit=REVISIT)
    nine_in_tokyo = datetime(REVISIT.year, REVISIT.month, REVISIT.day, tzinfo=UTC)
    assert (await team.stored(thread)).decision.revisit_at == nine_in_tokyo
    await team.idle()
    await team.stop()
    await team.clock.move_to(nine_in_tokyo + timedelta(days=3))
    await team.start()
    await team.start()

    reminder = await thread.shows("How did it turn out?")
    assert reminder in team.ann.pings
    await team.ann.click(reminder, "Record outcome")
    await team.ann.submit({"outcome": "It held up.", "rating": "As expected"})
    await thread.record(holding="> It held up.")
    await team.idle()
    assert thread.shown.count("This reminder is no longer due.") == 1


async def test_deleting_leaves_nothing_in_slack_or_redis(team):
    thread = await decided(team, revisit=REVISIT)
    table = await team.stored(thread)
    controls = (await thread.offers("Delete")).copy()
    await team.bob.click(controls, "Delete")
    await team.told("Only the asker or a workspace admin", team.bob)

    (file,) = thread.files
    await thread.delete()
    await team.forgotten()
    assert not team.channel.messages and not thread.messages and file.state == "deleted"
    assert QUESTION not in await team.dump()
    assert not await team.engine.store.redis.zscore(team.engine.docket.queue_key, f"{table.id}:timer")

    await team.ann.click(controls, "Get record")
    await team.told("no longer exists")


async def test_the_asker_is_told_if_slack_will_neither_delete_nor_blank_a_message(team):
    thread = await decided(team)
    await thread.offers("Delete")
    team.slack.faults.error("chat.delete", "cant_delete_message", times=100)
    team.slack.faults.error("chat.update", "edit_window_closed", times=100)
    await thread.delete()
    await team.forgotten()
    (dm,) = [channel for channel in team.slack.workspace.channels.values() if channel.is_dm]
    assert "remain" in dm.messages[0].shown


async def test_replacing_the_record_spares_the_root_that_links_to_it(team):
    thread = await team.ask(f"--auto {QUESTION}")
    await thread.concluded()
    thread.files[0].shares.append(thread.root)
    await thread.press("Get record")
    await thread.record(holding="asked for the record")
    assert not thread.root.deleted
