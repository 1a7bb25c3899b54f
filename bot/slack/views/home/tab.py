"""The Home tab."""

import hashlib
import secrets
from dataclasses import replace
from itertools import islice

from bot.core.i18n import N_, _
from bot.slack.client.api import Json
from bot.slack.views.blocks import Ref, actions, button, context, plain_text, section
from bot.slack.views.forms.fields import MAX_OPTIONS
from bot.slack.views.home.sections import PAGE_SIZE, HomeLocation, Listing, Page, Section
from bot.slack.views.home.summary import row, title
from bot.slack.views.home.tally import tally_blocks
from bot.slack.views.text import typed_block

TOP = 5  # The most rows of each section on the overview.
MAX_SECTION_BLOCKS = 85  # A view takes 100 blocks. The rest are for what stands above and below the sections.
MAX_QUERY_CHARS = 200

_DIVIDER = {"type": "divider"}
_WELCOME = N_("""\
Put one question to several model families, and see where they agree and differ.

*1. Ask* in any channel: `/roundtable Should we build search, or buy it?`
*2. Read and steer.* Each model answers in the thread, without seeing the others.
*3. Decide.* The Host sets the answers side by side, and you record what the team decided.""")
_TO_COME = N_(
    "Open roundtables, decisions and revisits will gather here. `/roundtable help` has the options."
)


def tab(listing: Listing, footer: list[Json], notes: list[Json]) -> Json:
    location = listing.location
    if location.section:
        blocks = [_search_box(location.query), *_whole_page(listing.pages[0], listing)]
    elif listing.pages:
        blocks = [
            _afresh(section(_("Put a question to several model families."), _ask_menu(listing))),
            _search_box(""),
        ]
        blocks += [*_overview(listing), *tally_blocks(listing.tally)]
    else:
        menu = _ask_menu(listing)
        blocks = [
            _header(_("Welcome to Roundtable")),
            section(_(_WELCOME)),
            *([_afresh(actions(menu))] if menu else []),
        ]
        blocks.append(context(_(_TO_COME)))
    return _view(location, notes, [*blocks, *footer])


def unavailable(why: str, location: HomeLocation, notes: list[Json]) -> Json:
    """Takes the place of the last tab, which may show what its reader can no longer see."""
    again = button(
        _("Try again"), "home_shelf", Ref(key=location.section or "", item=location.page), primary=True
    )
    return _view(location, notes, [section(f":warning: {why}"), actions(again)])


def _view(location: HomeLocation, notes: list[Json], blocks: list[Json]) -> Json:
    lead = [*notes, _DIVIDER] if notes else []
    return {"type": "home", "private_metadata": location.model_dump_json(), "blocks": [*lead, *blocks]}


def _overview(listing: Listing) -> list[Json]:
    """The top of every section, with as many rows of each as the view has room for."""
    for rows in range(TOP, 0, -1):
        pages = [replace(page, summaries=page.summaries[:rows]) for page in listing.pages]
        blocks = [block for page in pages for block in _top_of(page, listing)]
        if len(blocks) <= MAX_SECTION_BLOCKS:
            break
    return blocks


def _top_of(page: Page, listing: Listing) -> list[Json]:
    blocks = [_DIVIDER, _header(title(page)), *_rows(page, listing)]
    if page.total > len(page.summaries):
        blocks.append(
            actions(
                button(_("Show all {count:,}").format(count=page.total), "home_shelf", Ref(key=page.section))
            )
        )
    return blocks


def _whole_page(page: Page, listing: Listing) -> list[Json]:
    last = max(page.total - 1, 0) // PAGE_SIZE
    blocks = [actions(button(_("Back to overview"), "home_shelf", Ref())), _DIVIDER, _header(title(page))]
    if not page.total:
        missed = _("No roundtable that you can see holds “{query}”.").format(query=listing.location.query)
        return [
            *blocks,
            typed_block(missed if page.section is Section.FOUND else _("Nothing is here any more.")),
        ]
    blocks += _rows(page, listing)
    if last:
        previous = button(_("Previous"), "home_previous", Ref(key=page.section, item=page.number - 1))
        following = button(_("Next"), "home_next", Ref(key=page.section, item=page.number + 1))
        turn = actions(previous if page.number else None, following if page.number < last else None)
        blocks += [
            _DIVIDER,
            turn,
            context(_("Page {page:,} of {pages:,}").format(page=page.number + 1, pages=last + 1)),
        ]
    return blocks


def _rows(page: Page, listing: Listing) -> list[Json]:
    return [block for summary in page.summaries for block in (_DIVIDER, *row(summary, listing))][1:]


def _header(text: str) -> Json:
    return {"type": "header", "text": plain_text(text)}


def _search_box(query: str) -> Json:
    box = {
        "type": "plain_text_input",
        "action_id": "home_search",
        "placeholder": plain_text(_("Words, or a “phrase”, from a question, a decision or its outcome")),
        "max_length": MAX_QUERY_CHARS,
        "dispatch_action_config": {"trigger_actions_on": ["on_enter_pressed"]},
        **({"initial_value": query} if query else {}),
    }
    # Slack keeps what was typed for as long as the block's id stays the same.
    name = f"search:{hashlib.sha256(query.encode()).hexdigest()[:8]}"
    return {
        "type": "input",
        "block_id": name,
        "dispatch_action": True,
        "label": plain_text(_("Search")),
        "element": box,
    }


def _afresh(block: Json) -> Json:
    """Slack keeps a menu's choice while its block's id stays, and the same choice cannot be made twice."""
    return block | {"block_id": f"ask:{secrets.token_hex(4)}"}


def _ask_menu(listing: Listing) -> Json | None:
    places = islice(listing.visible.places_to_ask.items(), MAX_OPTIONS)
    options = [{"text": plain_text(f"#{name}"), "value": channel_id} for channel_id, name in places]
    menu = {
        "type": "static_select",
        "action_id": "home_ask",
        "placeholder": plain_text(_("Ask in a channel…")),
    }
    return menu | {"options": options} if options else None
