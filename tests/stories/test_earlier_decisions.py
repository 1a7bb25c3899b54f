"""A new roundtable is reminded of earlier decisions, which can become sources or be superseded."""

import asyncio

import pytest

from bot.decisions.models import ResultsDue, RevisitDue
from bot.decisions.rules import DECIDE, NewDecision
from bot.decisions.slack_listeners import due_field
from bot.record.files import Folder
from bot.record.madr import write_decisions
from bot.slack.client.directory import MAX_LOOKED_UP
from bot.store.roundtables import RoundtableStore
from tests.stories.test_home import home, past, press, redrawn, search
from tests.stories.test_outcomes import REVISIT, TEST, recorded
from tests.support.team import QUESTION

EARLIER, DECIDED = "Is Postgres right for billing?", "Billing stays on MySQL."


async def decided(team, question=EARLIER, channel=None, **form):
    thread = await team.ask(f"--auto {question}", channel=channel)
    await thread.concluded()
    await thread.fill("Record decision", {"what": DECIDED} | form)
    await thread.record(holding="## Decision")
    return thread


def link_to(team, thread):
    return team.engine.surface.api.installation.permalink(thread.root.channel.id, thread.root.ts)


async def test_a_related_decision_is_shown_and_reaches_the_seats_only_when_someone_adds_it(team):
    earlier = await decided(team, why="Zebras.", dissent="Okapis.")
    await earlier.fill("Record outcome", {"outcome": "Quaggas.", "rating": "Worse than expected"})
    await earlier.record(holding="Quaggas.")
    await past(team, "Which font should the website use?", decided="Inter.")
    team.providers.requests.clear()

    thread = await team.ask()
    reminder = await thread.shows("Related decision")
    day = (await team.stored(earlier)).decided_on
    assert all(text in reminder.shown for text in (EARLIER, DECIDED, "Quaggas.", day))
    assert "font" not in reminder.shown
    await thread.offers("Synthesize")
    assert not any("MySQL." in request.user for request in team.providers.requests)
    table = await team.stored(thread)
    assert table.related[0] not in (await team.engine.store.view(table)).model_dump_json()

    await team.bob.click(reminder, "Use as source")
    await thread.shows(f"Earlier decision: {EARLIER}")
    await team.bob.click(reminder, "Use as source")
    await team.told("already has that source", team.bob)
    await thread.fill("Response round")
    await team.until(lambda: len(team.seat_requests) == 6)
    for request in team.seat_requests[3:]:
        wanted = (EARLIER, DECIDED, "Zebras.", "Okapis.", "Quaggas.", "worse than", link_to(team, earlier))
        assert all(text in request.user for text in wanted)


async def test_a_decision_can_be_added_while_the_seats_still_answer_and_misses_their_first_turn(team):
    await team.start()
    await past(team, EARLIER, decided=DECIDED)
    release = team.hold("gpt-seat")
    thread = await team.ask()
    await team.ann.click(await thread.shows("Related decision"), "Use as source")
    await thread.shows("Earlier decision:")
    release.set()
    await thread.offers("Synthesize")
    assert not any(DECIDED in request.user for request in team.seat_requests)
    assert (await team.stored(thread)).sources[0].from_round == 2


async def test_at_most_three_are_shown_and_none_when_none_is_close(team):
    await team.start()
    for number in range(5):
        await past(team, EARLIER, decided=f"Plan {number}.")
    await past(team, QUESTION)
    assert (await (await team.ask()).shows("Related decisions")).shown.count("Plan ") == 3
    assert (await team.settled(await team.ask("Should we move the offsite to Lisbon?"))).related == []


@pytest.mark.parametrize("size", [0, MAX_LOOKED_UP])
async def test_other_channels_are_drawn_on_only_if_public_and_if_no_guest_or_outsider_is_here(team, size):
    await team.start()
    slack = team.slack
    people = [team.ann, *(slack.add_user(f"Member{number}") for number in range(size))]
    public = await past(team, EARLIER, decided=DECIDED, channel=slack.add_channel("db", bot=True))
    secret = slack.add_channel("board", private=True, members=[team.ann], bot=True)
    await past(team, EARLIER, decided=DECIDED, channel=secret)
    strangers = {"guest": slack.add_user("Gus", guest=True), "outsider": slack.add_user("Xi", external=True)}
    for name, stranger in strangers.items():
        channel = slack.add_channel(name, members=[*people, stranger], bot=True)
        own = await past(team, EARLIER, decided=DECIDED, channel=channel)
        assert (await team.settled(await team.ask(channel=channel))).related == [own.id]
        await team.engine.purge(await team.engine.store.load(own.id))
    channel = slack.add_channel("members", members=people, bot=True)
    assert (await team.settled(await team.ask(channel=channel))).related == [public.id]


async def test_a_decision_from_a_channel_that_is_kept_to_certain_seats_is_not_sent_to_others(team):
    legal = team.slack.add_channel("legal", members=[team.ann], bot=True)
    await team.start(channels={legal.id: {"allowed_seats": ["Claude", "GPT"]}})
    await past(team, EARLIER, decided=DECIDED, channel=legal)
    thread = await team.ask()
    await thread.offers("Synthesize")
    await team.ann.click(await thread.shows("Related decision"), "Use as source")
    await thread.shows("kept to certain seats")
    assert (await team.stored(thread)).sources[0].status == "dropped"


async def test_another_channels_decision_stays_out_of_the_public_view_even_as_a_source(team):
    await team.start()
    await past(team, EARLIER, decided=DECIDED, channel=team.slack.add_channel("db", bot=True))
    thread = await team.ask()
    await team.ann.click(await thread.shows("Related decision"), "Use as source")
    await thread.shows("Earlier decision from another channel")
    public = (await team.engine.store.view(await team.stored(thread))).model_dump_json()
    assert EARLIER not in public and DECIDED not in public


async def test_a_pasted_permalink_sends_the_compact_form(team):
    earlier = await decided(team)
    team.providers.requests.clear()
    thread = await team.ask(f"Was this wise? {link_to(team, earlier)}")
    await thread.offers("Synthesize")
    assert "not its answers" in thread.shown
    (source,) = (await team.stored(thread)).sources
    assert source.private and source.chars < 300
    assert all(DECIDED in request.user for request in team.seat_requests)


async def test_a_decision_supersedes_another_and_both_say_so(team, tmp_path):
    earlier = await decided(team)
    label = f"{(await team.stored(earlier)).decided_on} · {DECIDED}"
    later = await decided(team, QUESTION, what="Move to the okapi cluster.", supersedes=label)
    await later.shows(f"*Supersedes:* “{DECIDED}”")
    notice = await earlier.shows("*Superseded by:* “Move to the okapi cluster.”")
    await earlier.record(holding="Superseded by")
    assert "Superseded by" in await search(team, team.bob, "MySQL")

    views = [await team.engine.store.view(await team.stored(each)) for each in (earlier, later)]
    write_decisions(Folder(tmp_path / "adr", team.data_dir), views)
    first, second = (path.read_text() for path in sorted((tmp_path / "adr").iterdir()))
    assert "status: superseded by ADR-0002" in first
    assert "status: accepted\nsupersedes: ADR-0001" in second

    await recorded(later, "Amend decision", {"what": "Move to the zebra cluster."})
    await team.idle()
    assert "zebra" in notice.shown and "okapi" not in notice.shown

    await later.fill("Amend decision", {"supersedes": "None"})
    await team.until(lambda: notice.deleted)
    assert (await team.stored(earlier)).decision.superseded_by is None


@pytest.mark.parametrize("deleted", ["earlier", "later"])
async def test_deleting_either_erases_its_words_from_the_other(team, deleted):
    await team.start()
    earlier = await past(team, EARLIER, decided="Keep the zebra cluster.")
    label = f"{earlier.decided_on} · Keep the zebra cluster."
    thread = await decided(team, QUESTION, what="Buy an okapi cluster.", supersedes=label)
    later = await team.stored(thread)
    gone, kept, word = (earlier, later, "zebra") if deleted == "earlier" else (later, earlier, "okapi")
    await team.engine.change(gone.id, lambda table: setattr(table, "deleted", True))
    await team.forgotten(but=[kept.id])
    assert word not in await team.dump()
    assert (await team.engine.get(kept.id)).decision.superseded_by is None
    if deleted == "earlier":
        await team.until(lambda: word not in thread.shown)


async def test_a_deleted_decision_leaves_the_threads_that_suggested_it_and_the_rest_are_checked_again(team):
    await team.start()
    db = team.slack.add_channel("db", bot=True)
    gone = await past(team, EARLIER, decided="Keep the zebra cluster.")
    await past(team, EARLIER, decided="Keep the okapi cluster.")
    await past(team, EARLIER, decided="Keep the quagga cluster.", channel=db)
    thread = await team.ask()
    reminder = await thread.shows("Related decisions")
    assert all(word in reminder.shown for word in ("zebra", "okapi", "quagga"))
    await thread.offers("Synthesize")

    db.kind = "private_channel"
    await team.engine.change(gone.id, lambda table: setattr(table, "deleted", True))
    await team.until(lambda: "zebra" not in reminder.shown)
    assert "okapi" in reminder.shown and "quagga" not in reminder.shown


async def test_a_search_is_still_there_after_opening_a_hit(team):
    await team.start()
    await past(team, "Should we adopt Datadog?")
    assert "Found (1)" in await search(team, team.ann, "datadog?")
    assert "Found (1)" in (await home(team, team.ann)).shown
    await press(team, team.ann, "Back to overview")
    assert "Found" not in (await home(team, team.ann)).shown


async def test_a_search_is_still_there_after_a_hits_form_is_submitted(team):
    await decided(team)
    await search(team, team.ann, "MySQL")
    await team.ann.click(team.ann.home, "Record outcome")
    tab = await redrawn(team, team.ann, team.ann.submit({"outcome": "It held.", "rating": "As expected"}))
    assert "Found (1)" in tab.shown and "It held." in tab.shown


async def test_a_superseded_decision_reminds_nobody_until_it_stands_again(team):
    earlier = await decided(team, revisit=REVISIT, tests=[TEST], **{due_field(TEST): REVISIT})
    label = f"{(await team.stored(earlier)).decided_on} · {DECIDED}"
    later = await decided(team, QUESTION, what="Move to the okapi cluster.", supersedes=label)
    await earlier.shows("*Superseded by:*")

    await team.clock.move(days=91)
    table = await team.stored(earlier)
    assert not [each for each in table.events if isinstance(each, RevisitDue | ResultsDue)]
    shown = (await home(team, team.ann)).shown
    assert "Revisit on" not in shown and "Test due" not in shown

    await later.fill("Amend decision", {"supersedes": "None"})
    await team.until(lambda: "*Superseded by:*" not in earlier.shown)
    await team.clock.move(days=91)
    await earlier.shows("time to revisit")
    await earlier.shows("What did it show?")


async def superseding(team, thread, person, earlier, what):
    """Open a thread's decision form, and return what submits it with this earlier decision chosen."""
    await thread.press("Amend decision", person)
    table = await team.stored(earlier)
    return person.submit({"what": what, "supersedes": f"{table.decided_on} · {table.decision.what}"})


@pytest.mark.parametrize("target", ["each other's", "the same one"])
async def test_of_two_people_who_supersede_at_once_one_wins_and_the_other_keeps_their_words(team, target):
    admins = [team.slack.add_user(name, admin=True) for name in ("Di", "Ed")]
    team.channel.members.extend(each.id for each in admins)
    threads = [await decided(team, what=what) for what in ("Zebra.", "Okapi.")]
    earlier = threads[::-1] if target == "each other's" else [await decided(team)] * 2
    submissions = [
        await superseding(team, thread, admin, other, f"{admin.name} says so.")
        for thread, admin, other in zip(threads, admins, earlier, strict=True)
    ]
    store = team.engine.store
    save, both_have_read = store.save, asyncio.Barrier(2)
    waiting = {(await team.stored(thread)).id for thread in threads}

    async def save_together(table, *more):
        if table.id in waiting and table.decision.supersedes:
            waiting.remove(table.id)
            await both_have_read.wait()
        return await save(table, *more)

    store.save = save_together
    await asyncio.gather(*submissions)

    await team.until(lambda: any(each.modal and "meanwhile" in each.modal.shown for each in admins))
    tables = [await team.stored(thread) for thread in dict.fromkeys([*threads, *earlier])]
    (winner,) = [each for each in tables if each.decision.supersedes]
    (superseded,) = [each for each in tables if each.decision.superseded_by]
    assert (winner.decision.supersedes.id, superseded.decision.superseded_by.id) == (superseded.id, winner.id)
    (loser,) = [each for each in admins if each.name != winner.decision.by.name]
    await loser.submit({"supersedes": "None"})
    assert (await team.stored(threads[admins.index(loser)])).decision.what == f"{loser.name} says so."


async def test_only_those_who_may_amend_a_decision_supersede_it_and_its_owner_is_told(team):
    cy = team.slack.add_user("Cy")
    team.channel.members.append(cy.id)
    earlier = await decided(team, owner=cy, revisit=REVISIT)
    later = await decided(team, QUESTION, what="Okapi.", owner=team.bob)

    await (await superseding(team, later, team.bob, earlier, "Zebra."))
    assert "its owner, Cy" in team.bob.modal.shown
    assert (await team.stored(earlier)).decision.awaits_revisit
    assert (await team.stored(later)).decision.what == "Okapi."

    await (await superseding(team, later, team.ann, earlier, "Zebra."))
    assert await earlier.shows("Ann superseded your decision") in cy.pings
    await earlier.record(holding="Ann superseded this decision")
    await later.fill("Amend decision", {"why": "Its own owner can still amend it."}, team.bob)


async def test_a_purge_that_comes_too_late_erases_nothing_from_a_linked_decision(team):
    earlier = await decided(team)
    later = await decided(team, QUESTION, what="Okapi.")
    await (await superseding(team, later, team.ann, earlier, "Zebra."))
    stale = await team.engine.store.load((await team.stored(earlier)).id)
    await earlier.fill("Record outcome", {"outcome": "It held.", "rating": "As expected"})

    await team.engine.purge(stale)
    assert (await team.stored(earlier)).decision.outcome.text == "It held."
    assert (await team.stored(later)).decision.supersedes.title == DECIDED


async def test_retention_spares_a_roundtable_that_gets_a_decision_during_the_sweep(team, monkeypatch):
    await team.start()
    store = team.engine.store
    renewed, idle = await past(team, EARLIER), await past(team, QUESTION)
    await store.redis.zadd(store.keys.active, {renewed.id: 1, idle.id: 2})
    new = NewDecision(what=DECIDED, owner=renewed.asker, known_decisions=0)
    engine, ids = team.engine, RoundtableStore.ids

    async def list_and_then_decide(self, **age):
        listed = await ids(self, **age)
        if age:
            await engine.perform(renewed.id, DECIDE, renewed.asker, new, step=renewed.step)
        return listed

    monkeypatch.setattr(RoundtableStore, "ids", list_and_then_decide)
    await team.start(storage={"retention_days": 30})
    await team.forgotten(but=[renewed.id])
    assert (await team.engine.get(renewed.id)).decision.what == DECIDED
