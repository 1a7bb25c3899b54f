"""Who can take a seat: the seats in the config, or else one for each family that has a key."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.config import MAX_LABEL_CHARS, Config, ModelConfig, SeatConfig
from bot.core.errors import SetupError
from bot.seats import catalog, ollama
from bot.seats.litellm_adapter import provider_names
from bot.seats.search import always_searches, ignored_search_options


@dataclass(frozen=True)
class Roster:
    """The seats and the Host that this deployment offers."""

    seats: tuple[SeatConfig, ...]  # Each has its family filled in.
    host: ModelConfig | None = None  # None if the config has no [host].
    notes: tuple[str, ...] = ()  # What the operator should know about how the seats were chosen.

    def find(self, name: str) -> SeatConfig | None:
        wanted = name.strip().removeprefix("@").casefold()
        return next((seat for seat in self.seats if seat.label.casefold() == wanted), None)


async def build_roster(config: Config, environ: Mapping[str, str]) -> Roster:
    await asyncio.to_thread(provider_names)  # Reads the model map, so that no later check has to.
    notes: list[str] = []
    seats = config.seats or _one_per_family(
        [*_keyed_models(environ), *await ollama.local_models(environ, notes)]
    )
    seats = _with_families(seats, notes)
    host = config.host and _host(config.host, seats)
    seats = tuple(await asyncio.gather(*(ollama.with_server_facts(seat, environ, notes) for seat in seats)))
    host = host and await ollama.with_server_facts(host, environ, notes)
    notes += (note for seat in seats for note in _notes_on(seat, environ))
    notes += (f"{problem}." for problem in config.channel_problems(seats))
    return Roster(seats, host, tuple(dict.fromkeys(notes)))


def _notes_on(seat: SeatConfig, environ: Mapping[str, str]) -> Iterator[str]:
    endpoint = catalog.Endpoint(seat, environ)
    if successor := endpoint.known.retired.get(endpoint.name):
        yield f"{seat.label} cannot answer: {seat.model} is retired. Write {endpoint.provider}/{successor}."
    if endpoint.is_perplexity_preset:
        yield f"{seat.label} is a Perplexity preset, so another seat's family may write its answers."
    if ignored := ignored_search_options(seat):
        yield f"Gemini's search takes no options, so {seat.label} cannot use {', '.join(ignored)}."


def _keyed_models(environ: Mapping[str, str]) -> Iterator[str]:
    for name, provider in catalog.providers().items():
        if catalog.first_set(provider.keys, environ):
            yield from (f"{name}/{model}" for model in provider.defaults)


def _one_per_family(models: Sequence[str]) -> tuple[SeatConfig, ...]:
    seats: dict[str, SeatConfig] = {}
    for model in models:
        label = re.sub(r"[\W_]+", "", catalog.family_of(model))[:MAX_LABEL_CHARS]
        label = "Local" if label in ("", "Host") else label
        seats.setdefault(label, SeatConfig(label=label, model=model))
    return tuple(seats.values())


def _with_families(seats: Sequence[SeatConfig], notes: list[str]) -> tuple[SeatConfig, ...]:
    done: list[SeatConfig] = []
    for seat in seats:
        family = _family(seat, done) or _spelled_as_before(catalog.family_of(seat.label), done)
        twin = next(
            (s for s in done if s.model and (s.model, s.api_base) == (seat.model, seat.api_base)), None
        )
        if twin and twin.family != family:
            notes.append(f"{seat.label} and {twin.label} are the same model, so they count as one family.")
            family = twin.family
        search = seat.search or (seat.route == "api" and always_searches(seat))
        if search and not seat.search:
            notes.append(f"{seat.label} is a search seat, because its model always searches the web.")
        done.append(seat.model_copy(update={"family": family, "search": search}))
    return tuple(done)


def _family(model: ModelConfig, seats: Sequence[SeatConfig]) -> str:
    return _spelled_as_before(
        catalog.usual_spelling(model.family) or catalog.family_of(model.base_model or model.model), seats
    )


def _spelled_as_before(family: str, seats: Sequence[SeatConfig]) -> str:
    return next((seat.family for seat in seats if seat.family.casefold() == family.casefold()), family)


def _host(host: ModelConfig, seats: Sequence[SeatConfig]) -> ModelConfig | None:
    if not host.model:
        first = next((seat for seat in seats if seat.route == "api" and not always_searches(seat)), None)
        if first is None:
            return None
        inherited = first.model_dump(include=set(ModelConfig.model_fields))
        if host.api_base not in (None, first.api_base):  # The seat's credentials are for the seat's server.
            inherited["api_key_env"] = None
            inherited["params"] = {
                name: value for name, value in first.params.items() if "headers" not in name
            }
        host = ModelConfig(**inherited | host.model_dump(exclude_unset=True, exclude={"model"}))
    if always_searches(host):
        raise SetupError(
            "host.model in the config always searches the web, and the Host reads private material. "
            "Choose a model that does not."
        )
    return host.model_copy(update={"family": _family(host, seats)})
