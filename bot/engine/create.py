"""From a request to a new roundtable: who sits, who hosts, and on what terms. Nothing here is stored or sent."""

import random
import re
import string
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from bot import clock
from bot.config import ChannelConfig, Config, SeatConfig
from bot.core.errors import Refusal
from bot.core.formatting import labels, shorten
from bot.core.i18n import N_, _
from bot.core.notice import Notice
from bot.options.names import checked_criteria, checked_options
from bot.seats import Roster, always_searches, icon_for
from bot.sources.models import Source
from bot.sources.notices import LinksInCode
from bot.sources.rules import request_reading
from bot.table.models import Channel, ChannelSettings, HostModel, Participant, Person, StandingContext
from bot.table.notices import DefaultHostOverruled, DefaultSeatsOverruled
from bot.table.roundtable import MIN_FAMILIES, Roundtable
from bot.text.command import Flags, check_question
from bot.text.credentials import find_credential
from bot.text.languages import detect_language, locale_for
from bot.text.markdown import bare_urls, links_in, transliterated_slug
from bot.text.typed import refuse_spaces

MAX_SEATS = 8
ROLES = ("Skeptic", "Optimist", "Pragmatist", "Domain Expert", "Contrarian")
SEALED_FOR = timedelta(days=1)
NO_SEATS = N_(
    "No model is set up yet. Run `roundtable setup`, or set a provider's key yourself, such as "
    "ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY (one gives several families), "
    "or name an Ollama server in OLLAMA_API_BASE. Then start Roundtable again."
)


@dataclass(frozen=True)
class Request:
    """What a person asked for, on any surface."""

    id: str
    asker: Person
    question: str
    flags: Flags = field(default_factory=Flags)
    channel: Channel | None = None
    context: str = ""
    sources: list[Source] = field(default_factory=list)  # Links in the question included: see `link_sources`.
    host: str | None = None  # A seat's label.
    sealed_until: datetime | None = None
    in_form: bool = False  # A refusal then speaks of the form's fields, and not of the command's flags.
    settings: ChannelSettings = field(default_factory=ChannelSettings)  # What an admin has set for `channel`.


def link_sources(text: str, by: Person) -> list[Source]:
    """The links in what a person typed. Indentation does not make code of a line, as it would in markdown."""
    links = links_in(re.sub(r"(?m)^[ \t]+", "", text))
    return [Source(kind="link", name=link.url, location=link.url, by=by) for link in links]


def new_table(config: Config, roster: Roster, request: Request) -> Roundtable:
    check_question(request.question)
    refuse_spaces(request.context)
    flags, now = request.flags, clock.now()
    options, criteria = checked_options(flags.options), checked_criteria(flags.criteria)
    channel_roster = ChannelRoster(config, roster, request.channel, request.in_form, request.settings)
    asked_to_search = channel_roster.named(flags.search)
    seats = channel_roster.seated(flags.seats, asked_to_search)
    participants = _participants(seats, asked_to_search, flags.participants, channel_roster)
    unasked = [
        each for each in participants if each.search and channel_roster.find(each.seat) not in asked_to_search
    ]
    typed = [request.question, request.context, *options, *criteria, flags.lang or ""]
    typed += [source.location for source in request.sources if source.kind == "link"]
    language, locale = choose_language(flags.lang, request.question, request.settings.fallback_language)
    table = Roundtable(
        id=request.id,
        created_at=now,
        now=now,
        asker=request.asker,
        channel=request.channel,
        question=request.question,
        context=request.context,
        options=options,
        criteria=criteria,
        standing_context=_standing_context(request),
        language=language,
        locale=locale,
        fallback_language=request.settings.fallback_language,
        command_flags=Flags() if request.in_form else flags,
        stored_slug=transliterated_slug(request.question),
        participants=participants,
        hosts=channel_roster.hosts(seats, request.host),
        auto=flags.auto,
        sends_pictures=flags.pictures,
        asker_steers=config.table.steering == "asker",
        prepares_synthesis=config.table.prepare_synthesis,
        search_unasked=bool(unasked) and not channel_roster.rules.search_approved,
        seat_timeout_s=config.limits.seat_timeout_s,
        expert_field=config.table.expert_field,
        sealed_until=(request.sealed_until or now + SEALED_FOR) if flags.sealed else None,
        credential=find_credential("\n".join(typed)),
    )
    for notice in channel_roster.overruled(seats=not flags.seats, host=not request.host):
        table.add_note(notice)
    if unread := _links_in_code(request):
        table.add_note(LinksInCode(count=len(unread)))
    request_reading(table, request.sources)
    return table


def _links_in_code(request: Request) -> set[str]:
    """The addresses that stand only inside backticks. They are taken as examples, so they are not fetched."""
    texts = (request.question, request.context)
    in_code = {url for text in texts for code in text.split("`")[1:-1] for _start, url in bare_urls(code)}
    read = [*request.sources, *(each for text in texts for each in link_sources(text, request.asker))]
    return in_code - {source.location for source in read}


def _standing_context(request: Request) -> StandingContext | None:
    """The channel's standing context, which enters a packet only if the asker adds it."""
    if not request.flags.standing_context:
        return None
    if standing := request.settings.standing_context:
        return standing
    if request.in_form:
        raise Refusal(_("An admin has removed this channel's standing context. Untick it, and ask again."))
    raise Refusal(
        _(
            "--context adds a channel's standing context, and this channel has none. An admin can write it with "
            "`/roundtable settings`. To give context of your own, type `/roundtable` alone for the form."
        )
    )


@dataclass(frozen=True)
class ChannelRoster:
    """The roster as one channel may use it: the config says what is allowed, and an admin may choose within that."""

    config: Config
    roster: Roster
    channel: Channel | None
    in_form: bool = False
    settings: ChannelSettings = field(default_factory=ChannelSettings)

    @cached_property
    def rules(self) -> ChannelConfig:
        return self.config.channel(self.channel.id, *self.channel.names) if self.channel else ChannelConfig()

    @cached_property
    def allowed(self) -> list[SeatConfig]:
        where = (self.channel.id, self.channel.name) if self.channel else ("", None)
        return [
            seat for seat in self.roster.seats if self.rules.allows(seat.label) and seat.may_sit_in(*where)
        ]

    @property
    def default(self) -> list[SeatConfig]:
        return self._admins_seats if self.is_enough(self._admins_seats) else self.configured_default

    @property
    def possible_defaults(self) -> list[SeatConfig]:
        """A guest can read what its owner can, so it never joins unless the asker names it."""
        return [seat for seat in self.allowed if seat.route != "mailbox"]

    @property
    def configured_default(self) -> list[SeatConfig]:
        """The default seats where no admin has chosen any."""
        named = filter(None, map(self.roster.find, self.rules.seats))
        chosen = [seat for seat in named if seat.route != "mailbox"]
        return (chosen or [seat for seat in self.allowed if seat.route == "api"])[:MAX_SEATS]

    @cached_property
    def possible_hosts(self) -> list[SeatConfig]:
        """A model that always searches would carry the answers past the search gate."""
        return [seat for seat in self.allowed if seat.route == "api" and not always_searches(seat)]

    @property
    def fixed_host(self) -> str | None:
        """The label of the Host, if the config lets nobody choose another here."""
        return self.rules.host if self.rules.allowed_seats else None

    def is_enough(self, seats: list[SeatConfig]) -> bool:
        """Whether these can be the default seats. One family will do where there is no other, for role panels."""
        on_offer = len({seat.family for seat in self.possible_defaults})
        return bool(seats) and len({seat.family for seat in seats}) >= min(MIN_FAMILIES, on_offer)

    def overruled(self, *, seats: bool = True, host: bool = True) -> list[Notice]:
        """Which of an admin's choices today's config does not allow."""
        notices: list[Notice] = []
        lost = [name for name in self.settings.seats if self.roster.find(name) not in self.possible_defaults]
        if seats and lost:
            replaced = not self.is_enough(self._admins_seats)
            notices.append(DefaultSeatsOverruled(labels=tuple(lost), replaced=replaced))
        if host and self.settings.host and not self._admins_host:
            notices.append(DefaultHostOverruled(label=self.settings.host))
        return notices

    @property
    def _admins_seats(self) -> list[SeatConfig]:
        chosen = map(self.roster.find, self.settings.seats)
        return [seat for seat in chosen if seat and seat in self.possible_defaults]

    @property
    def _admins_host(self) -> SeatConfig | None:
        seat = self.roster.find(self.settings.host or "")
        is_allowed = not self.fixed_host or seat == self.roster.find(self.fixed_host)
        return seat if is_allowed and seat in self.possible_hosts else None

    def find(self, name: str) -> SeatConfig:
        seat = self.roster.find(name)
        if seat in self.allowed and seat is not None:
            return seat
        problem = (
            _("@{name} may not sit here. The seats here are {seats}.")
            if seat
            else _("There is no seat called {name}. The seats here are {seats}.")
        )
        seats = labels(each.label for each in self.allowed) or _("none")
        raise Refusal(problem.format(name=seat.label if seat else shorten(name, 40), seats=seats))

    def named(self, names: tuple[str, ...]) -> list[SeatConfig]:
        return list({seat.label: seat for seat in map(self.find, names)}.values())

    def seated(self, names: tuple[str, ...], searchers: list[SeatConfig]) -> list[SeatConfig]:
        if not self.roster.seats:
            raise Refusal(" ".join([*self.roster.notes, _(NO_SEATS)]))
        seats = self.named(names) or self.default
        for seat in searchers:
            if seat.route != "api":
                problem = _("@{seat} runs outside Roundtable, so it cannot be asked to search.")
                raise Refusal(problem.format(seat=seat.label))
            if seat not in seats and names:
                problem = (
                    _("@{seat} is chosen under Web search, but not under Seats.")
                    if self.in_form
                    else _("@{seat} is asked to search, but is not among `--seats`.")
                )
                raise Refusal(problem.format(seat=seat.label))
        seats += [seat for seat in searchers if seat not in seats]
        if not 0 < len(seats) <= MAX_SEATS:
            problem = (
                _("A table has 1 to {limit} seats. Choose from {seats} under Seats.")
                if self.in_form
                else _("A table has 1 to {limit} seats. Choose from {seats} with `--seats`.")
            )
            raise Refusal(problem.format(limit=MAX_SEATS, seats=labels(seat.label for seat in self.allowed)))
        return seats

    def hosts(self, seats: list[SeatConfig], choice: str | None) -> list[HostModel]:
        first = self.find(choice) if choice else self._admins_host or self.roster.find(self.rules.host or "")
        if choice and first not in self.possible_hosts:
            possible = labels(seat.label for seat in self.possible_hosts)
            raise Refusal(_("@{name} cannot host. Choose from {seats}.").format(name=choice, seats=possible))
        if choice and self.fixed_host and first != self.roster.find(self.fixed_host):
            raise Refusal(_("In this channel, the Host is always @{name}.").format(name=self.fixed_host))
        stand_ins = [seat for seat in seats if seat in self.possible_hosts] or self.possible_hosts[:1]
        hosts = [
            HostModel(seat=s.label, model=s.model, family=s.family) for s in filter(None, [first, *stand_ins])
        ]
        if (host := self.roster.host) and not first and not self.rules.allowed_seats:
            hosts.insert(0, HostModel(seat=None, model=host.model, family=host.family))
        return list(dict.fromkeys(hosts))


def _participants(
    seats: list[SeatConfig],
    searchers: list[SeatConfig],
    panel_size: int | None,
    channel_roster: ChannelRoster,
) -> list[Participant]:
    participants = [
        Participant(
            seat=seat.label,
            family=seat.family,
            route=seat.route,
            model=seat.model or None,
            search=seat.search or seat in searchers,
            icon=seat.icon or icon_for(seat.family),
        )
        for seat in seats
    ]
    if panel_size:
        # Whoever was named for what only it can do must not lose its place to a default seat.
        participants.sort(key=lambda each: each.route == "api" and not each.search)
        participants = _with_roles(participants, panel_size)
    elif len({seat.family for seat in seats}) < MIN_FAMILIES:
        raise Refusal(_one_family(seats, channel_roster))
    letters = random.sample(string.ascii_uppercase[: len(participants)], len(participants))
    for participant, letter in zip(participants, letters, strict=True):
        participant.letter = letter
    return participants


def _one_family(seats: list[SeatConfig], channel_roster: ChannelRoster) -> str:
    others = [seat.label for seat in channel_roster.allowed if seat.family != seats[0].family]
    problem = _("A roundtable needs two model families, and this room has only {family}.")
    if channel_roster.in_form:
        panel = _("Choose a panel under Roles, which one family can fill.")
        another = _("Or choose another seat under Seats, such as @{other}.")
    else:
        panel = _("Add `--roles` for a role panel on one family.")
        another = _("Or name another seat, as in `--seats {seat},{other}`.")
    if not others:
        another = _(
            'Or add a second provider\'s key, or a paste seat (`route = "paste"`), which needs no key.'
        )
    return " ".join([problem, panel, another]).format(
        family=seats[0].family, seat=seats[0].label, other=next(iter(others), "")
    )


def _with_roles(seats: list[Participant], size: int) -> list[Participant]:
    """Spread the first `size` roles over as many families, and then as many seats, as there are."""
    panel: list[Participant] = []
    for role in ROLES[:size]:
        by_family = Counter(each.family for each in panel)
        by_seat = Counter(each.seat for each in panel)
        # A guest or a paste seat would remember its first role while playing a second.
        free = [seat for seat in seats if seat.route == "api" or not by_seat[seat.seat]]
        if not free:
            problem = _("A paste or guest seat plays one role. Name more seats for a panel of {size}.")
            raise Refusal(problem.format(size=size))
        seat = min(free, key=lambda seat: (by_family[seat.family], by_seat[seat.seat]))
        panel.append(seat.model_copy(update={"role": role}))
    return panel


def choose_language(
    asked_for: str | None, question: str, fallback: str | None
) -> tuple[str | None, str | None]:
    """A new roundtable's `language` and `locale`. `fallback` is the channel's language."""
    if not asked_for and (detected := detect_language(question)):
        return None, locale_for(detected)
    language = asked_for or fallback
    return language, locale_for(language)
