"""What is in Slack reaches the seats as a person sees it: tables, forwards, alerts, files, canvases and lists."""

import pytest

from bot.sandbox.slack.workspace import Content
from tests.support.models import parts

TABLE = {
    "type": "table",
    "rows": [
        [{"type": "raw_text", "text": text} for text in row]
        for row in [("Vendor", "Price"), ("Acme", "4321")]
    ],
}
PASTED = {"fallback": "[no preview available]", "blocks": [TABLE]}
FORWARDED = {"is_share": True, "author_name": "Counsel", "text": "We must not renew."}
CANVAS = """<div class="quip-canvas-content"><h1>Renewal</h1>
<p class="line">Price: <del>90</del> 30, ask <control><a>@{user}</a></control></p>
<div data-section-style='7'><ul><li class='checked'><span>Audit</span><br/></li><li class=''>Sign</li></ul></div>
<div data-section-style='6'><ul><li value='1'>Call</li><li>Pay</li></ul></div>
<p class="line"><lnk href="https://example.com/terms">Terms</lnk></p>
<table><tr><td><p>Plan</p></td><td><p>Cost</p></td></tr><tr><td><p>Pro</p></td><td><p>12</p></td></tr></table></div>"""


async def given(team, thread):
    """The sources that the seats got, once they have answered."""
    await thread.offers("Synthesize")
    (sources,) = {parts(request.user)["Original Sources"] for request in team.seat_requests}
    return sources


async def mention(team, channel=None, **more):
    channel = channel or team.channel
    await team.start()
    message = await team.ann.say(channel, "@Roundtable which should we buy?", **more)
    return await team.next_thread(channel, channel.messages.index(message) + 1)


def fill(team, top, texts):
    for text in texts:
        team.slack.workspace.post(top.channel, team.bob.id, Content(text), top.ts)


async def test_a_thread_holds_its_forwards_alerts_and_tables(team):
    top = await team.ann.say(team.channel, "Look at this", attachments=[FORWARDED])
    alert = {"title": "Disk full on db-1", "fields": [{"title": "Used", "value": "97%"}], "fallback": "alert"}
    team.slack.post_as_app(team.channel, "Alerts", thread_ts=top.ts, attachments=[alert])
    failed = {"type": "section", "text": {"type": "mrkdwn", "text": "Build 41 failed"}}
    team.slack.post_as_app(
        team.channel, "Builds", thread_ts=top.ts, attachments=[PASTED | {"blocks": [failed]}]
    )
    await team.bob.say(team.channel, "Prices:", top.ts, attachments=[PASTED])

    sources = await given(team, await team.ask(f"Renew? {team.slack.permalink(top)}"))
    assert "Look at this\nForwarded message, written by Counsel:\n> We must not renew." in sources
    assert "Alerts [app] (" in sources and "Disk full on db-1\nUsed: 97%" in sources
    assert "Build 41 failed" in sources and "Prices:\n| Vendor | Price |\n| Acme | 4321 |" in sources
    assert "no preview" not in sources


@pytest.mark.parametrize(
    "place", [{"attachments": [PASTED]}, {"blocks": [TABLE]}], ids=["attachment", "block"]
)
async def test_a_table_pasted_in_a_mention_reaches_the_seats_with_no_question_asked(team, place):
    thread = await mention(team, **place)
    assert "| Vendor | Price |\n| Acme | 4321 |" in await given(team, thread)
    assert parts(team.seat_requests[0].user)["User Question"] == "which should we buy?"
    assert "Sent with the question" in thread.shown


async def test_a_message_forwarded_in_a_mention_keeps_its_author(team):
    assert "written by Counsel:\n> We must not renew." in await given(
        team, await mention(team, attachments=[FORWARDED])
    )


async def test_a_secret_pasted_in_a_mention_is_held_back(team):
    secret = {"type": "table", "rows": [[{"type": "raw_text", "text": "AKIA" + "Q7X2MZP4R8KD3VNB"}]]}
    await mention(team, blocks=[secret])
    await team.told("AWS")
    assert not team.providers.requests


async def test_a_table_pasted_in_a_roundtables_own_thread_goes_with_the_words(team):
    thread = await team.ask()
    await thread.offers("Synthesize")
    await team.ann.say(team.channel, "@Roundtable and at these prices?", thread.root.ts, attachments=[PASTED])
    assert "| Acme | 4321 |" in (await team.told("and at these prices?")).shown


async def test_the_files_in_a_thread_are_read_and_one_that_cannot_be_stops_nothing(team):
    top = await team.bob.say(team.channel, "The numbers.", files=[("load.csv", b"day;writes\nMon;900")])
    await team.bob.say(team.channel, "And the dump.", top.ts, files=[("dump.gz", b"\x1f\x8b\x08\x00")])
    thread = await team.ask(f"Enough? {team.slack.permalink(top)}")

    sources = await given(team, thread)
    assert "The numbers.\n[attached: load.csv]" in sources and "Mon;900" in sources
    assert "dump.gz" in thread.shown and "archive" in thread.shown


async def test_a_threads_long_files_are_cut_before_the_thread_is(team):
    await team.start(seats=[team.seat("Claude"), team.seat("GPT", max_input_tokens=4000)])
    words = "We talked. " * 300 + "We agreed."
    top = await team.bob.say(team.channel, words, files=[(f"{n}.log", b"Long. " * 9000) for n in range(3)])
    thread = await team.ask(f"Enough? {team.slack.permalink(top)}")
    sources = await given(team, thread)
    assert words in sources and "Long." in sources and "cut to the first" in thread.shown


async def test_a_file_in_a_mention_inside_a_thread_is_read_once(team):
    top = await team.bob.say(team.channel, "Billing is slow.")
    await team.start()
    await team.ann.say(team.channel, "@Roundtable why?", top.ts, files=[("load.csv", b"Mon;900")])
    thread = await team.next_thread(number=1)
    await thread.press("Continue")
    assert (await given(team, thread)).count("Mon;900") == 1


async def test_leaving_out_a_private_thread_leaves_out_its_files_and_their_names(team):
    board = team.slack.add_channel("board", private=True, members=[team.ann], bot=True)
    files = [("layoffs.txt", b"The list."), ("layoffs.gz", b"\x1f\x8b\x08\x00")]
    thread = await team.ask(f"Well? {team.slack.permalink(await team.ann.say(board, 'See.', files=files))}")
    await team.ann.click(await team.told("Not everyone here can see"), "Leave it out")
    sources = await given(team, thread)
    assert sources.startswith("Not read") and "The list" not in sources
    assert "layoffs" not in sources + thread.shown + await team.dump()


async def test_a_thread_too_long_for_the_smallest_seat_keeps_its_start_and_its_end(team):
    await team.start(seats=[team.seat("Claude"), team.seat("GPT", max_input_tokens=4000)])
    top = await team.ann.say(team.channel, "Do we renew?")
    fill(team, top, [*(f"Point {number}." for number in range(400)), "Decided: we do not."])
    thread = await team.ask(f"Sound? {team.slack.permalink(top)}")
    assert "between its start and its newest" in (await thread.offers("Continue")).shown
    await thread.press("Continue")

    sources = await given(team, thread)
    assert "Do we renew?" in sources and "Point 399." in sources and "Decided: we do not." in sources
    assert "Point 200." not in sources and "[Messages left out here: " in sources


async def test_a_thread_past_the_message_limit_keeps_its_start_and_its_end(team):
    await team.start(seats=[team.seat(label, max_input_tokens=200_000) for label in ("Claude", "GPT")])
    top = await team.ann.say(team.channel, "Do we renew?")
    fill(team, top, (f"P{number}." for number in range(1, 2100)))
    thread = await team.ask(f"Sound? {team.slack.permalink(top)}")
    assert "first 200 and newest 1,800" in (await thread.offers("Continue")).shown
    await thread.press("Continue")

    sources = await given(team, thread)
    assert "P199.\n\n[Messages left out here: 100]\n\nBob" in sources
    assert "P299." not in sources and "P300." in sources and "P2099." in sources


async def test_a_file_given_with_a_mention_in_a_slack_connect_channel_is_read(team):
    shared = team.slack.add_channel("partners", members=[team.ann], bot=True, shared=True)
    thread = await mention(team, shared, files=[("quote.txt", b"The price is 48,000.")])
    assert "The price is 48,000." in await given(team, thread) and "quote.txt" in thread.shown


async def test_files_are_read_from_forms_that_give_only_their_ids(team):
    team.slack.faults.file_stubs_in_forms = True
    await team.start(seats=[team.seat("Claude"), {"label": "Grok", "route": "paste"}])
    await team.ann.command(team.channel)
    quote = ("quote.txt", b"The price is 48,000.")
    await team.ann.submit({"question": "Buy it?", "seats": ["Claude", "Grok"], "files": quote})
    thread = await team.next_thread()
    await thread.fill("Paste answer", {"file": ("answer.txt", b"Rent it instead.")})
    assert "The price is 48,000." in await given(team, thread) and "Rent it instead." in thread.shown


async def test_a_channel_shared_across_a_grid_asks_before_another_channels_thread_enters(team):
    everyone = team.slack.add_channel("all-hands", members=[team.ann], bot=True)
    everyone.org_shared = True
    link = team.slack.permalink(await team.bob.say(team.channel, "Billing is slow."))
    await team.ask(f"Why? {link}", channel=everyone)
    await team.told("Not everyone here can see")
    assert not team.providers.requests


@pytest.mark.parametrize("kind", ["thread", "file", "roundtable"])
async def test_a_channel_with_a_guest_asks_before_anything_enters_from_another_public_one(team, kind):
    with_guest = team.slack.add_channel("vendors", members=[team.ann], bot=True)
    file = team.slack.add_file(team.bob, "prices.txt", b"We pay 48,000.")
    message = await team.bob.say(team.channel, "Billing is slow.", files=[file])
    earlier = await team.ask("Move billing? --auto")
    await earlier.concluded()
    link = team.slack.permalink({"thread": message, "file": file, "roundtable": earlier.root}[kind])
    await (await team.ask(f"Why? {link}", channel=with_guest)).offers("Synthesize")

    with_guest.members.append(team.slack.add_user("Ed", guest=True).id)
    calls = len(team.seat_requests)
    await team.ask(f"Why? {link}", channel=with_guest)

    await team.told("Not everyone here can see")
    assert len(team.seat_requests) == calls


@pytest.mark.parametrize("has_scope", [True, False])
async def test_channels_and_groups_are_named_but_a_private_channel_is_not(team, has_scope):
    team.slack.add_channel("board", private=True, members=[team.ann], bot=True)
    team.slack.add_user_group("oncall")
    if not has_scope:
        team.slack.scopes.remove("usergroups:read")
    await (await team.ask("Should @oncall watch #eng or #board?")).offers("Synthesize")

    question = parts(team.seat_requests[0].user)["User Question"]
    assert question.startswith("Should @oncall " if has_scope else "Should @usergroup-S")
    assert question.endswith(" watch #eng or #private-channel?")


async def test_a_canvas_is_read_with_its_ticks_numbers_and_struck_text(team):
    canvas = team.slack.add_file(team.bob, "Renewal", CANVAS.format(user=team.bob.id).encode(), "quip")
    await team.bob.say(team.channel, "Notes", files=[canvas])
    sources = await given(team, await team.ask(f"Sign? {team.slack.permalink(canvas)}"))
    assert "Price: ~~90~~ 30, ask @Bob" in sources and "- ☑ Audit\n- ☐ Sign" in sources
    assert "1. Call\n2. Pay" in sources and "[Terms](https://example.com/terms)" in sources
    assert "| Pro | 12 |" in sources


async def test_a_list_is_read_as_a_table_through_all_its_pages(team):
    schema = [
        {"id": "Col1", "name": "Task", "type": "text"},
        {
            "id": "Col2",
            "name": "State",
            "type": "select",
            "options": {"choices": [{"value": "O1", "label": "Blocked"}]},
        },
        {"id": "Col3", "name": "Owner", "type": "user"},
        {"id": "Col4", "name": "Done", "type": "checkbox"},
    ]
    tasks = team.slack.add_file(team.bob, "Tasks", mode="list", list_metadata={"schema": schema})
    tasks.items = [{"fields": [{"column_id": "Col1", "text": f"Task {number}"}]} for number in range(230)]
    tasks.items[0]["fields"] += [
        {"column_id": "Col2", "select": ["O1"]},
        {"column_id": "Col3", "user": [team.ann.id, team.bob.id]},
        {"column_id": "Col4", "checkbox": True},
    ]
    await team.bob.say(team.channel, "Our tasks", files=[tasks])
    sources = await given(team, await team.ask(f"What first? {team.slack.permalink(tasks)}"))
    assert "| Task | State | Owner | Done |\n| Task 0 | Blocked | @Ann, @Bob | ☑ |" in sources
    assert "| Task 229 |  |  | ☐ |" in sources


@pytest.mark.parametrize(("mode", "scope"), [("quip", "canvases:read"), ("list", "lists:read")])
async def test_without_an_optional_scope_the_source_names_it(team, mode, scope):
    team.slack.scopes.remove(scope)
    file = team.slack.add_file(team.bob, "Plan", b"<p>The plan.</p>", mode)
    await team.bob.say(team.channel, "See", files=[file])
    thread = await team.ask(f"Well? {team.slack.permalink(file)}")
    assert scope in (await thread.offers("Continue")).shown


async def test_a_linked_file_is_read_only_for_someone_who_can_see_it(team):
    board = team.slack.add_channel("board", private=True, members=[team.bob], bot=True)
    (file,) = (await team.bob.say(board, "See", files=[("sale.txt", b"We are selling.")])).files
    link = team.slack.permalink(file).rpartition("/")[0]
    thread = await team.ask(f"Well? {link}")
    assert "cannot see that file" in (await thread.offers("Continue")).shown and "sale" not in thread.shown

    thread = await team.ask(f"Well? {link}", person=team.bob)
    await team.bob.click(await team.told("Not everyone here can see", team.bob), "Continue")
    assert "We are selling." in await given(team, thread)


async def test_a_linked_file_from_a_channel_kept_to_other_seats_is_not_read(team):
    legal = team.slack.add_channel("legal", members=[team.ann], bot=True)
    (file,) = (await team.ann.say(legal, "See", files=[("nda.txt", b"Terms.")])).files
    await team.start(channels={"legal": {"allowed_seats": ["Claude", "GPT"]}})
    thread = await team.ask(f"Well? {team.slack.permalink(file)}")
    assert "kept to certain seats" in (await thread.offers("Continue")).shown


async def test_a_file_with_no_bytes_in_slack_says_why(team):
    old = team.slack.add_file(team.ann, "old.txt", mode="hidden_by_limit")
    gone = team.slack.add_file(team.ann, "gone.txt")
    gone.state = "deleted"
    page = "https://www.notion.so/Plan-" + "0a1b" * 8
    elsewhere = team.slack.add_file(team.ann, "Plan", mode="external", url_private=page, is_external=True)
    listed = (await (await mention(team, files=[old, gone, elsewhere])).offers("Continue")).shown
    assert "older than the workspace's plan" in listed and "deleted from Slack" in listed
    assert 'kind = "notion"' in listed
