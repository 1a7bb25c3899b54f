"""Each provider's own web search: how to ask for it, and how to read its citations."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from yarl import URL

from bot.config import ModelConfig
from bot.seats.catalog import Endpoint, Json, split_name
from bot.seats.exchange import Network
from bot.seats.reasoning import clean_line, clean_text
from bot.settings import is_url
from bot.text.markdown import Citation

WEB, X = "the web", "X"
MAX_CLAUDE_SEARCHES = 10
MAX_TITLE_CHARS = 200
MAX_URL_CHARS = 2000

_CLAUDE_SEARCHES = {"low": 1, "medium": 5, "high": 10}  # As LiteLLM reads `search_context_size`.
_ALWAYS_SEARCHES = re.compile(
    r"(^|/)sonar(-|$)|^perplexity/preset/|[:-]online\b|-search-(preview|api)|deep-research|^groq/(groq/)?compound"
)

GOOGLES_ORIGIN = URL("https://vertexaisearch.cloud.google.com")
REDIRECT_PATH = "/grounding-api-redirect/"
REDIRECT_TIMEOUT_S = 10
MAX_REDIRECTS = 100


def always_searches(model: ModelConfig) -> bool:
    """Whether the model searches unasked, and so can never give a packet-only answer."""
    return bool(_ALWAYS_SEARCHES.search(model.model.lower())) or split_name(model.model)[0] == "perplexity"


def search_arguments(endpoint: Endpoint) -> Json | None:
    """What to add to LiteLLM's arguments to make this model search, or None if it cannot."""
    model = endpoint.model
    options = model.params.get("web_search_options", {})
    by_responses = f"{endpoint.provider}/responses/{endpoint.name.removeprefix('responses/')}"
    web_search = {"type": "web_search", **options}
    if endpoint.provider == "perplexity":
        # A preset brings its own search. A bare model searches only if it is made to.
        forced = {"tools": [web_search], "tool_choice": {"type": "web_search"}}
        needs_tool = options or not endpoint.is_perplexity_preset
        unkept = {"store": False, "allowed_openai_params": ["store"]}
        return {"model": by_responses, **unkept, **({"extra_body": forced} if needs_tool else {})}
    if always_searches(model) and "deep-research" not in endpoint.name:
        return {"web_search_options": options} if options else {}
    if uses_google_search(model):
        return {"web_search_options": {}}
    match endpoint.provider:
        case "anthropic" | "vertex_ai":
            return {"tools": [_claude_tool(options)]}
        case "openai":
            return {"model": by_responses, "tools": [web_search], "tool_choice": "required"}
        case "xai":
            tools = [web_search, {"type": "x_search"}]
            return {"model": by_responses, "tools": tools, "extra_body": {"store": False}}
        case "openrouter":
            # The plugin searches once for every request; OpenRouter's search tool leaves it to the model.
            return {"extra_body": {"plugins": [{"id": "web", **options}]}}
    return {} if always_searches(model) else None


def uses_google_search(model: ModelConfig) -> bool:
    """Whether this model's search is Gemini's grounding with Google Search, which has terms of its own."""
    provider, name = split_name(model.model)
    return provider == "gemini" or (provider == "vertex_ai" and "claude" not in name)


def ignored_search_options(model: ModelConfig) -> list[str]:
    """The seat's `web_search_options` that its provider has no place for. Gemini's search takes none."""
    return list(model.params.get("web_search_options", {})) if uses_google_search(model) else []


def _claude_tool(options: Json) -> Json:
    """From `web_search_options`, LiteLLM would drop the domains, and set no limit on searches or their fees."""
    options = dict(options)
    max_uses = _CLAUDE_SEARCHES.get(str(options.pop("search_context_size", "")), MAX_CLAUDE_SEARCHES)
    match options.get("user_location"):  # Any other form is left for the provider to refuse.
        case {"approximate": dict(place)} | dict(place):  # OpenAI's form nests the fields.
            options["user_location"] = {"type": "approximate", **place}
    return {"type": "web_search_20250305", "name": "web_search", "max_uses": max_uses, **options}


def citations_in(objects: Iterable[Json]) -> tuple[Citation, ...]:
    """Every link that the provider cites, in its order: Perplexity's [1] and [2] count on that."""
    links = (link for each in objects for link in _links(each))
    return _unique(
        Citation(url=address, title=clean_line(title, MAX_TITLE_CHARS) if isinstance(title, str) else "")
        for url, title in links
        if (address := _web_address(url))
    )


def _unique(citations: Iterable[Citation]) -> tuple[Citation, ...]:
    """Each link once, in its first place, with the first title that it was given."""
    by_url: dict[str, Citation] = {}
    for citation in citations:
        if citation.url not in by_url or not by_url[citation.url].title:
            by_url[citation.url] = citation
    return tuple(by_url.values())


def _web_address(url: object) -> str | None:
    """The URL in a form that is safe to store, or None if it is not a link to a page."""
    if isinstance(url, str) and len(url) <= MAX_URL_CHARS and is_url(url, "http", "https"):
        return re.sub(r"\s", "%20", clean_text(url).strip())
    return None


def _links(item: Json) -> Iterator[tuple[object, object]]:
    if item.get("type") in ("url_citation", "web_search_result_location"):  # OpenAI's and Anthropic's.
        link = item.get("url_citation") or item
        yield link.get("url"), link.get("title")
    for url in item.get("citations") or ():  # Sonar's, through a gateway that speaks chat completions.
        yield url, ""
    results = item.get("results") if item.get("type") == "search_results" else item.get("search_results")
    for result in results or ():  # Perplexity's.
        yield result.get("url"), result.get("title")
    for chunk in item.get("groundingChunks") or ():  # Gemini's.
        yield chunk.get("web", {}).get("uri"), chunk.get("web", {}).get("title")


def places_searched(objects: Iterable[Json], citations: tuple[Citation, ...]) -> tuple[str, ...]:
    """Where the provider says that it searched. What the model says of itself does not count."""
    places = {_place(each) for each in objects}
    return tuple(place for place in (WEB, X) if place in places) or ((WEB,) if citations else ())


def count_searches(objects: Sequence[Json]) -> Counter[str]:
    """How many searches a reply shows in each place. A stream repeats its items, so each id counts once."""
    counts: Counter[str] = Counter()
    seen: set[object] = set()
    for each in objects:
        identity = each.get("id") or each.get("tool_use_id") or repr(each.get("webSearchQueries"))
        if (place := _place(each)) and (place, identity) not in seen and not _is_usage(each):
            seen.add((place, identity))
            counts[place] += len(each.get("webSearchQueries") or ()) or 1
    return counts or Counter(places_searched(objects, citations_in(objects)))


def _is_usage(item: Json) -> bool:
    """Whether this object only sums up the searches that other objects of the reply describe."""
    return "type" not in item and "webSearchQueries" not in item


def _place(item: Json) -> str | None:
    kind, completed = item.get("type"), item.get("status") == "completed"
    on_x = kind == "x_search_call" or (kind == "custom_tool_call" and item.get("name", "").startswith("x_"))
    if (on_x and completed) or item.get("x_search_calls"):
        return X
    # A search that failed at Anthropic has an error in place of the list.
    found_results = kind == "web_search_tool_result" and isinstance(item.get("content"), list)
    found_results |= kind == "search_results"
    counted = any(item.get(count) for count in ("webSearchQueries", "num_search_queries", "web_search_calls"))
    return WEB if found_results or counted or (kind == "web_search_call" and completed) else None


async def with_lasting_links(
    citations: Sequence[Citation], endpoint: Endpoint, network: Network
) -> tuple[Citation, ...]:
    """Replace each redirect with where it leads. One that cannot be resolved is kept, and marked.

    Gemini cites pages through redirects of Google's that expire. The record needs the pages' own addresses.
    """
    redirects = [each.url for each in citations if _is_redirect(each.url, endpoint)]
    targets = dict.fromkeys(redirects)

    async def resolve(url: str) -> None:
        _status, location = await network.probe(url, {}, timeout_s=REDIRECT_TIMEOUT_S)
        targets[url] = _web_address(location)

    await asyncio.gather(*map(resolve, redirects[:MAX_REDIRECTS]))
    links = []
    for link in citations:
        target = targets.get(link.url, link.url)
        links.append(Citation(url=target or link.url, title=link.title, temporary=not target))
    return _unique(links)


def _is_redirect(url: str, endpoint: Endpoint) -> bool:
    """A reply must not choose where the bot connects: only Google's host and the seat's own api_base count."""
    try:
        parsed = URL(url)
        origins = (GOOGLES_ORIGIN, URL(endpoint.base).origin()) if endpoint.base else (GOOGLES_ORIGIN,)
        return parsed.origin() in origins and parsed.user is None and parsed.path.startswith(REDIRECT_PATH)
    except ValueError:
        return False
