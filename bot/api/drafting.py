"""From a client's request to a new roundtable. Each refusal names the field at fault, and nothing is stored."""

from bot.api.errors import ApiError, blaming, invalid
from bot.api.requests import StartRequest
from bot.api.venue import Venue
from bot.core.domain import clients, gates
from bot.core.domain.channel_settings import ChannelSettings
from bot.core.domain.models import Channel, ClientTerms, Person
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.source import MAX_SOURCES, Source
from bot.core.formatting import labels
from bot.core.i18n import _
from bot.core.text.command import Options, check_question
from bot.core.text.credentials import find_credential
from bot.core.text.typed import refuse_spaces
from bot.engine.create import ChannelRoster, Request, new_table
from bot.engine.engine import Engine
from bot.settings import is_url


def draft_table(
    engine: Engine,
    venue: Venue,
    request: StartRequest,
    *,
    table_id: str,
    asker: Person,
    channel: Channel | None,
    settings: ChannelSettings,
    terms: ClientTerms,
) -> Roundtable:
    options = request.options
    with blaming("question"):
        check_question(request.question)
    with blaming("context"):
        refuse_spaces(request.context)
    with blaming("search"):
        ChannelRoster(engine.config, engine.roster, channel).named(options.search)
    if request.standing_context and not settings.standing_context:
        raise invalid("standing_context", _("There is no standing context here."))
    files = _files(request, asker)
    sources = [*_links(venue, request, asker), *(source for source, _content in files)]
    if (count := len({source.location for source in sources})) > MAX_SOURCES:
        message = _("That makes {count} sources; a roundtable takes at most {limit}.")
        field = "files" if files else "links"
        raise ApiError(413, "too_large", message.format(count=count, limit=MAX_SOURCES), field)
    with blaming("seats"):
        asked = Request(
            table_id, asker, request.question, options, channel, request.context, sources, settings=settings
        )
        table = new_table(engine.config, engine.roster, asked)
    table.client = terms
    table.command_options = Options()  # They came as fields, so nothing was taken off the question.
    if not channel and (outside := [each.label for each in table.participants if each.route != "api"]):
        message = _("Paste and guest seats need Slack. Leave {seats} out.")
        raise invalid("seats", message.format(seats=labels(outside)))
    if not terms.responsible:
        _refuse_known_gates(table, request)
    for source, content in files:
        clients.keep_file(table, source.location, content)
    return table


def _links(venue: Venue, request: StartRequest, asker: Person) -> list[Source]:
    sources = [*venue.sources_in(request.question, asker), *venue.sources_in(request.context, asker)]
    for number, link in enumerate(map(str.strip, request.links)):
        is_one_link = is_url(link, "http", "https") and len(link.split()) == 1
        # Angle brackets keep a full stop or a bracket at its end a part of the link.
        if not (found := is_one_link and venue.sources_in(f"<{link}>", asker)):
            message = _(
                "This is not a link that starts with http:// or https://. Send a file inline, under files."
            )
            raise invalid(f"links[{number}]", message)
        sources += found
    return sources


def _files(request: StartRequest, asker: Person) -> list[tuple[Source, bytes]]:
    """Each inline file as a source, with its content."""
    files = []
    for number, file in enumerate(request.files):
        if not (file.name.strip() and file.name.isprintable()):
            raise invalid(f"files[{number}].name", _("A file's name must be one line of text."))
        try:
            data = file.data()
        except ValueError:
            raise invalid(f"files[{number}].content", _("The content is not valid base64.")) from None
        source = Source(kind="inline", name=file.name, location=f"inline:{number}", by=asker)
        files.append((source, data))
    return files


def _refuse_known_gates(table: Roundtable, request: StartRequest) -> None:
    """Refuse at once what is certain to need a person, so that nothing is stored or posted for it."""
    if table.credential:
        typed = {"question": request.question, "context": request.context, "lang": request.lang or ""}
        field = next((name for name, text in typed.items() if find_credential(text)), "links")
        message = _("This field seems to hold {credential}, and only a person may overrule that check.")
        raise _needs_person(field, message.format(credential=table.credential))
    is_private = bool(request.files or table.standing_context) or (
        table.channel is not None and table.channel.private
    )
    if (searchers := gates.searchers(table)) and (table.search_unasked or is_private):
        message = (
            _("{seats} would search the web with private material, which only a person may allow.")
            if is_private
            else _(
                "{seats} would search the web unasked. Name that seat under search, or leave it out of seats."
            )
        )
        raise _needs_person("search", message.format(seats=labels(each.label for each in searchers)))
    if table.is_panel and not table.auto:
        raise _needs_person("auto", _("Without auto, a person must confirm the panel's topic brief."))


def _needs_person(field: str, message: str) -> ApiError:
    return ApiError(422, "needs_person", f"{message} {_('Nothing was stored or sent.')}", field)
