"""Who can take a seat: the seats in the config, or else one for each family that has a key."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import httpx

from bot.config import MAX_LABEL_CHARS, Config, ModelConfig, SeatConfig
from bot.core.errors import SetupError
from bot.seats.catalog import OLLAMA, address_in, first_set, provider_names, providers
from bot.seats.families import family_of, usual_spelling
from bot.seats.search import always_searches

OLLAMA_TIMEOUT_S = 3
_CANNOT_CHAT = re.compile("embed|bert|minilm|bge-|rerank|guard", re.IGNORECASE)


@dataclass(frozen=True)
class Roster:
    seats: tuple[SeatConfig, ...]  # Each has its family filled in.
    host: ModelConfig | None = None  # None if the config has no [host].
    notes: tuple[str, ...] = ()  # What the operator should know about how it was drawn up.

    def find(self, name: str) -> SeatConfig | None:
        wanted = name.strip().removeprefix("@").casefold()
        return next((seat for seat in self.seats if seat.label.casefold() == wanted), None)


async def build_roster(config: Config, environ: Mapping[str, str]) -> Roster:
    await asyncio.to_thread(provider_names)  # Reads the model map, so that no later check has to.
    notes: list[str] = []
    seats = config.seats or _one_per_family([*_keyed_models(environ), *await _ollama_models(environ, notes)])
    seats = _completed(seats, notes)
    notes += (f"{problem}." for problem in config.channel_problems(seats))
    return Roster(seats, config.host and _host(config.host, seats), tuple(notes))


def _keyed_models(environ: Mapping[str, str]) -> Iterator[str]:
    for name, provider in providers().items():
        if first_set(provider.keys, environ):
            yield from (f"{name}/{model}" for model in provider.defaults)


async def _ollama_models(environ: Mapping[str, str], notes: list[str]) -> list[str]:
    """The server's chat models, the largest first."""
    if not (variable := first_set(providers()[OLLAMA].bases, environ)):
        return []
    key = first_set(providers()[OLLAMA].keys, environ)
    headers = {"Authorization": f"Bearer {environ[key].strip()}"} if key else {}
    try:
        async with asyncio.timeout(OLLAMA_TIMEOUT_S), httpx.AsyncClient(trust_env=False) as client:
            response = await client.get(f"{address_in(variable, environ)}/api/tags", headers=headers)
        listed = sorted(response.raise_for_status().json()["models"], key=lambda each: -each.get("size", 0))
        names = [f"{OLLAMA}/{each['name']}" for each in listed if not _CANNOT_CHAT.search(each["name"])]
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError, LookupError, TypeError):
        notes.append(f"Ollama is unreachable at {variable}, so it has no seats. Start it, then restart this.")
        return []
    if not names:
        notes.append("Ollama has no chat model. Fetch one with `ollama pull`, then restart this.")
    return names


def _one_per_family(models: Sequence[str]) -> tuple[SeatConfig, ...]:
    seats: dict[str, SeatConfig] = {}
    for model in models:
        label = re.sub(r"[\W_]+", "", family_of(model))[:MAX_LABEL_CHARS]
        label = "Local" if label in ("", "Host") else label
        seats.setdefault(label, SeatConfig(label=label, model=model))
    return tuple(seats.values())


def _completed(seats: Sequence[SeatConfig], notes: list[str]) -> tuple[SeatConfig, ...]:
    done: list[SeatConfig] = []
    for seat in seats:
        family = _family(seat, done) or _spelled_as_before(family_of(seat.label), done)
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
    return _spelled_as_before(usual_spelling(model.family) or family_of(model.model), seats)


def _spelled_as_before(family: str, seats: Sequence[SeatConfig]) -> str:
    return next((seat.family for seat in seats if seat.family.casefold() == family.casefold()), family)


def _host(host: ModelConfig, seats: Sequence[SeatConfig]) -> ModelConfig | None:
    if not host.model:
        first = next((seat for seat in seats if seat.route == "api" and not always_searches(seat)), None)
        if first is None:
            return None
        inherited = first.model_dump(include=set(ModelConfig.model_fields))
        host = ModelConfig(**inherited | host.model_dump(exclude_unset=True, exclude={"model"}))
    if always_searches(host):
        raise SetupError(
            "host.model in the config always searches the web, and the Host reads private material. "
            "Choose a model that does not."
        )
    return host.model_copy(update={"family": _family(host, seats)})
