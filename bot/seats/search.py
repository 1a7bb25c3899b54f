"""Each provider's own web search: how to ask for it, and how to tell from the reply that it happened."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from bot.config import ModelConfig
from bot.core.domain.model_call import Citation
from bot.core.text.reasoning import clean_text
from bot.seats.catalog import Endpoint, split_name
from bot.settings import is_url

WEB, X = "the web", "X"
MAX_CITATIONS = 50
MAX_TITLE_CHARS = 200
MAX_URL_CHARS = 2000

_ALWAYS_SEARCHES = re.compile(
    r"(^|/)sonar(-|$)|^perplexity/preset/|[:-]online\b|-search-(preview|api)|deep-research|^groq/(groq/)?compound"
)


def always_searches(model: ModelConfig) -> bool:
    """Whether the model searches unasked, and so can never give a packet-only answer."""
    return bool(_ALWAYS_SEARCHES.search(model.model.lower())) or split_name(model.model)[0] == "perplexity"


def search_arguments(model: ModelConfig, route: Endpoint) -> dict[str, Any] | None:
    """What to add to LiteLLM's arguments to make this model search, or None if it cannot."""
    options = model.params.get("web_search_options", {})
    if always_searches(model) and "deep-research" not in route.name:
        return {"web_search_options": options} if options else {}
    by_responses = f"{route.provider}/responses/{route.name.removeprefix('responses/')}"
    match route.provider:
        case "anthropic" | "gemini" | "vertex_ai":
            return {"web_search_options": options}
        case "openai":
            # Unlike a chat completion, a response is kept by OpenAI unless it is told otherwise.
            tools = [{"type": "web_search", **options}]
            return {"model": by_responses, "tools": tools, "tool_choice": "required", "store": False}
        case "xai":
            tools = [{"type": "web_search", **options}, {"type": "x_search"}]
            return {"model": by_responses, "tools": tools, "extra_body": _body(model, store=False)}
        case "openrouter":
            # The plugin searches once for every request; OpenRouter's search tool leaves it to the model.
            return {"extra_body": _body(model, plugins=[{"id": "web", **options}])}
    return {} if always_searches(model) else None


def _body(model: ModelConfig, **fields: object) -> dict[str, Any]:
    return {**model.params.get("extra_body", {}), **fields}


def citations_in(objects: Iterable[dict[str, Any]]) -> tuple[Citation, ...]:
    """Every link that the provider cites, once, in its order: Perplexity's [1] and [2] count on that."""
    titles: dict[str, str] = {}
    for each in objects:
        for url, title in _links(each):
            if isinstance(url, str) and len(url) <= MAX_URL_CHARS and is_url(url, "http", "https"):
                url = re.sub(r"\s", "%20", clean_text(url).strip())
                title = " ".join(clean_text(title).split()) if isinstance(title, str) else ""
                titles[url] = titles.get(url) or title[:MAX_TITLE_CHARS]
    return tuple(Citation(url=url, title=title) for url, title in titles.items())[:MAX_CITATIONS]


def _links(item: dict[str, Any]) -> Iterator[tuple[object, object]]:
    if item.get("type") in ("url_citation", "web_search_result_location"):  # OpenAI's and Anthropic's.
        link = item.get("url_citation") or item
        yield link.get("url"), link.get("title")
    for url in item.get("citations") or ():  # Perplexity's, and the next.
        yield url, ""
    for result in item.get("search_results") or ():
        yield result.get("url"), result.get("title")
    for chunk in item.get("groundingChunks") or ():  # Gemini's.
        yield chunk.get("web", {}).get("uri"), chunk.get("web", {}).get("title")


def places_searched(objects: Iterable[dict[str, Any]], citations: tuple[Citation, ...]) -> tuple[str, ...]:
    """Where the provider says that it searched. What the model says of itself does not count."""
    places = {_place(each) for each in objects}
    return tuple(place for place in (WEB, X) if place in places) or ((WEB,) if citations else ())


def _place(item: dict[str, Any]) -> str | None:
    kind, completed = item.get("type"), item.get("status") == "completed"
    on_x = kind == "x_search_call" or (kind == "custom_tool_call" and item.get("name", "").startswith("x_"))
    if (on_x and completed) or item.get("x_search_calls"):
        return X
    # A search that failed at Anthropic has an error in place of the list.
    found_results = kind == "web_search_tool_result" and isinstance(item.get("content"), list)
    counted = any(item.get(count) for count in ("webSearchQueries", "num_search_queries", "web_search_calls"))
    return WEB if found_results or counted or (kind == "web_search_call" and completed) else None
