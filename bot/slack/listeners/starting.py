"""The ways to start a roundtable: the slash command, its form, the message shortcut, a mention and a DM."""

import asyncio
import re
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from redis.exceptions import RedisError

from bot import clock
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.value import Value
from bot.engine.create import ChannelRoster, Request, link_sources, new_table
from bot.options.names import split_names
from bot.slack.client import threads
from bot.slack.client.api import Json, SlackError
from bot.slack.client.message_content import MessageContent, has_more_than_text
from bot.slack.evidence.files import without_known_files
from bot.slack.listeners.actions import make_offer
from bot.slack.listeners.home import show_list
from bot.slack.listeners.interaction import Interaction
from bot.slack.listeners.settings import open_from_command
from bot.slack.views import private
from bot.slack.views.blocks import Ref
from bot.slack.views.form_fields import Submission
from bot.slack.views.forms import rest_of_start, start
from bot.sources.models import Source
from bot.sources.notices import GenericName
from bot.table.models import Channel, ChannelSettings, Person
from bot.text.command import Command, Doubt, Flags, Subcommand, parse
from bot.text.slips import is_small_talk, may_be_small_talk, points_at_the_channel

KEPT_S = 3600  # How long a doubtful question waits for Ask anyway.
SEEN_S = 600  # Slack's last redelivery comes after five minutes.
EDIT_WINDOW_S = 86400  # For this long, an edit that adds a mention counts as a request.
LOOKUP_S = 1
# The subtypes of a message that a person has just written. Others report edits, deletions and the like.
_WRITTEN = (None, "file_share", "thread_broadcast")

T = TypeVar("T")


class Ask(Value):
    """All that a slash command, a mention or a direct message gives to start a roundtable."""

    table_id: str  # It is fixed before any press, so that two presses start one roundtable.
    command: Command
    files: tuple[Json, ...] = ()
    thread_ts: str | None = None  # The thread that a mention asks about.
    pasted_ts: str | None = None  # Of the mention itself, if a table or a forwarded message is in it.


async def slash_command(act: Interaction) -> None:
    typed = await act.space.directory.decoded(act.body.get("text", ""))
    parsed, hint = _read(act, typed)
    if parsed.subcommand == "settings":
        await open_from_command(act)
    elif parsed.subcommand:
        await _inform(act, parsed.subcommand)
    elif not parsed.question:
        await act.open(start(await _channel_roster(act, act.channel_id)))
    else:
        await _ask_unless_doubtful(act, Ask(table_id=act.table_id, command=parsed), hint, typed)


async def _inform(act: Interaction, subcommand: Subcommand | None) -> None:
    if subcommand == "seats":
        roster = await _channel_roster(act, act.channel_id)
        await act.show(private.seats(roster, act.space.engine.models))
    elif subcommand == "list":
        await show_list(act)
    else:
        await act.show(private.usage())


async def ask_anyway(act: Interaction) -> None:
    stored = await act.space.engine.cache.get(act.ref.key)
    if stored is None:
        raise Refusal(_("That question is no longer kept. Please ask it again."))
    if (await act.space.directory.enter(act.channel_id)).private:
        await act.ensure_can_see(act.channel_id)
    await _ask(act, Ask.model_validate_json(stored))
    await act.dismiss()


async def shortcut(act: Interaction) -> None:
    message = act.body["message"]
    link = act.space.api.installation.permalink(act.channel_id, message.get("thread_ts", message["ts"]))
    await act.open(start(await _channel_roster(act, act.channel_id), links=link))


async def more_to_start(act: Interaction) -> list[Json]:
    return rest_of_start(await _channel_roster(act, act.ref.key))


async def submit_start(act: Interaction, form: Submission) -> None:
    switches = form.choices("switches")
    deadline = form.moment("deadline")
    flags = Flags(
        options=tuple(split_names(form.text("options"))),
        criteria=tuple(split_names(form.text("criteria"))),
        seats=tuple(form.choices("seats")),
        search=tuple(form.choices("search")),
        participants=int(form.choice("roles") or 0) or None,
        auto="auto" in switches,
        pictures="pictures" in switches,
        standing_context=bool(form.choices("standing_context")),
        sealed="sealed" in switches or deadline is not None,
        lang=form.text("language").strip() or None,
    )
    request = await _request(act, act.ref.key, form.text("question"), flags)
    await act.ensure_can_see(act.ref.key)
    more = act.space.sources_in(form.text("context"), [], request.asker)
    more += act.space.sources_in(form.links("links"), form.files("files"), request.asker)
    request = replace(
        request,
        context=form.text("context"),
        sources=[*request.sources, *more],
        host=form.choice("host"),
        sealed_until=deadline,
        in_form=True,
    )
    await _start(act, request)


async def mention(act: Interaction) -> None:
    if re.search(_bot_token(act), act.event.get("text", "")):
        await _answer_message(act)


async def direct_message(act: Interaction) -> None:
    """What a person writes to the bot counts as a mention, whether or not it holds one."""
    event = act.event
    if _is_direct(act) and event.get("subtype") in _WRITTEN and "user" in event:
        await _answer_message(act)


def _is_direct(act: Interaction) -> bool:
    return act.event.get("channel_type") == "im"


def _bot_token(act: Interaction) -> str:
    """A pattern for the token with which a text mentions the bot."""
    return rf"<@{act.space.api.installation.bot_user_id}(?:\|[^>]*)?>"


async def _answer_message(act: Interaction) -> None:
    space, event = act.space, act.event
    seen = f"event:{act.body['event_id']}"
    answered = f"mention:{act.table_id}"
    is_old_edit = "edited" in event and clock.timestamp() - float(event["ts"]) > EDIT_WINDOW_S
    if event.get("bot_id") or is_old_edit:
        return
    if any(await asyncio.gather(space.engine.cache.get(seen), space.engine.cache.get(answered))):
        return
    me = _bot_token(act)
    without_bot = re.sub(rf"^\s*{me}[:,]?|{me}\s*$", "", event.get("text", ""))
    text = (await space.directory.decoded(without_bot)).strip()
    thread_ts = event.get("thread_ts")
    root = await threads.message_at(space.api, act.channel_id, thread_ts) if thread_ts else None
    if table_id := threads.roundtable_of(root or {}):
        content = MessageContent(await space.directory.names_in(event))
        await make_offer(act, table_id, content.with_words(text, event))
    else:
        await _start_from_mention(act, text, thread_ts)
    # Only now: had this process died on the way, the redelivery would have been the only copy.
    await space.engine.cache.set(seen, "1", for_s=SEEN_S)
    # If nothing came of it, an edit may still mend the request.
    if table_id or await space.engine.store.load(act.table_id):
        await space.engine.cache.set(answered, "1", for_s=EDIT_WINDOW_S)


async def _start_from_mention(act: Interaction, text: str, thread_ts: str | None) -> None:
    parsed, hint = _read(act, text)
    event = act.event
    if not text and event.get("files"):
        raise Refusal(_("Send the file again, with your question in the same message."))
    if not parsed.question:
        await _inform(act, parsed.subcommand)
        return
    ask = Ask(
        table_id=act.table_id,
        command=parsed,
        files=event.get("files", []),
        thread_ts=thread_ts,
        pasted_ts=event["ts"] if has_more_than_text(event) else None,
    )
    has_started = await _ask_unless_doubtful(act, ask, hint, text)
    if has_started and not _is_direct(act) and not _has_source(ask, await act.person()):
        await act.tell(
            _("The seats get your question alone. I see only threads, and not the channel's messages.")
        )


def _read(act: Interaction, typed: str) -> tuple[Command, str]:
    """The command, and a hint if it may have been misread."""
    try:
        return parse(typed, (seat.label for seat in act.space.engine.roster.seats)), ""
    except Doubt as doubt:
        return doubt.command, str(doubt)


def _has_source(ask: Ask, asker: Person) -> bool:
    return bool(ask.thread_ts or ask.pasted_ts or ask.files or link_sources(ask.command.question, asker))


async def _ask_unless_doubtful(act: Interaction, ask: Ask, hint: str, typed: str) -> bool:
    """Returns whether the roundtable was started. A probable slip waits until its author presses Ask anyway."""
    if hint := hint or await _hint_against(act, ask, typed):
        ref = Ref(key=f"ask:{ask.table_id}")
        await act.space.engine.cache.set_for(ask.table_id, ref.key, ask.model_dump_json(), for_s=KEPT_S)
        await act.show(private.doubt(hint, typed, ref))
        return False
    await _ask(act, ask)
    return True


async def _hint_against(act: Interaction, ask: Ask, typed: str) -> str:
    """Why a question that was read without doubt is probably a slip all the same. Empty if it is not."""
    stands_alone = not _has_source(ask, await act.person())
    if is_small_talk(typed) or (_is_direct(act) and stands_alone and may_be_small_talk(typed)):
        return _("Send me a question, and I put it to several models. This does not look like one.")
    if stands_alone and points_at_the_channel(ask.command.question):
        return _(
            "I see only threads, and not the channel's messages, so the seats would get your question alone. "
            "Mention me in the discussion's thread, or add a link to its message."
        )
    return ""


async def _ask(act: Interaction, ask: Ask) -> None:
    request = await _request(act, act.channel_id, ask.command.question, ask.command.flags)
    by, permalink = request.asker, partial(act.space.api.installation.permalink, act.channel_id)
    more = without_known_files(act.space.sources_in("", list(ask.files), by), request.sources)
    if ask.thread_ts:  # The thread holds the mention, with whatever is pasted in it.
        link = permalink(ask.thread_ts)
        more.append(
            Source(kind="thread", name=GenericName(of="thread"), location=link, by=by, chosen_by_bot=True)
        )
    elif ask.pasted_ts:
        link = permalink(ask.pasted_ts)
        more.append(Source(kind="message", name=GenericName(of="message"), location=link, by=by))
    await _start(act, replace(request, id=ask.table_id, sources=[*request.sources, *more]))
    if ask.thread_ts:
        await act.tell(_("I've started a roundtable on this discussion. It waits for you in the channel."))


async def _request(act: Interaction, channel_id: str, question: str, flags: Flags) -> Request:
    channel, asker, settings = await asyncio.gather(
        act.space.directory.enter(channel_id), act.person(), act.space.engine.channel_settings.get(channel_id)
    )
    sources = act.space.sources_in(question, [], asker)
    return Request(act.table_id, asker, question, flags, channel, sources=sources, settings=settings)


async def _start(act: Interaction, request: Request) -> None:
    engine = act.space.engine
    table = await asyncio.to_thread(new_table, engine.config, engine.roster, request)
    await engine.open(table, payer=table.asker)
    act.took_effect = True


async def _channel_roster(act: Interaction, channel_id: str) -> ChannelRoster:
    """A payload calls every private channel "privategroup", so its real name is looked up if there is time."""
    engine = act.space.engine
    facts, settings = await asyncio.gather(
        _if_in_time(act.space.directory.channel(channel_id)),
        _if_in_time(engine.channel_settings.get(channel_id)),
    )
    channel = facts.channel if facts else Channel(id=channel_id)
    return ChannelRoster(engine.config, engine.roster, channel, settings=settings or ChannelSettings())


async def _if_in_time(lookup: Awaitable[T]) -> T | None:
    """A form has to open within 3 s. What it shows is checked again when it is submitted."""
    with suppress(SlackError, RedisError, TimeoutError):
        async with asyncio.timeout(LOOKUP_S):
            return await lookup
    return None
