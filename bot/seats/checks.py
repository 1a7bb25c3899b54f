"""What is sure to make a call fail, found before any request is sent or paid for."""

import difflib
from collections.abc import Mapping
from importlib.util import find_spec

from bot.config import ModelConfig
from bot.core.domain.model_call import Cause, Failure, Prompt
from bot.core.notices import model_calls
from bot.seats import ollama
from bot.seats.catalog import OLLAMA, Endpoint, endpoint_of, first_set, provider_named, provider_names
from bot.seats.search import always_searches, ignored_search_options, search_arguments
from bot.settings import is_url


def check_setup(model: ModelConfig, environ: Mapping[str, str], *, search: bool) -> Failure | None:
    endpoint = endpoint_of(model, environ)
    if endpoint.provider not in provider_names() or not endpoint.name:
        close = difflib.get_close_matches(endpoint.provider, provider_names(), n=1)
        example = f"{close[0] if close else 'openai'}/{endpoint.name or 'NAME'}"
        detail = model_calls.UnknownProvider(model=model.model, example=example)
        return Failure(cause=Cause.UNKNOWN_MODEL, detail=detail)
    if successor := provider_named(endpoint.provider).retired.get(endpoint.name):
        retired = model_calls.ModelRetired(model=model.model, successor=f"{endpoint.provider}/{successor}")
        return Failure(cause=Cause.UNKNOWN_MODEL, detail=retired)
    key_variable = endpoint.key_variable or ""
    if endpoint.needs_key and not endpoint.key:
        return Failure(cause=Cause.BAD_KEY, detail=model_calls.KeyNotSet(variable=key_variable))
    if endpoint.key and not (endpoint.key.isascii() and endpoint.key.isprintable()):
        return Failure(cause=Cause.BAD_KEY, detail=model_calls.KeyMalformed(variable=key_variable))
    if failure := _check_address(endpoint, environ):
        return failure
    if endpoint.provider.startswith("vertex_ai") and not is_installed("google.auth"):
        missing = model_calls.PackageMissing(model=model.model, package="litellm[google]")
        return Failure(cause=Cause.BAD_REQUEST, detail=missing)
    return _check_search(model, endpoint) if search else None


def check_prompt(model: ModelConfig, endpoint: Endpoint, prompt: Prompt, *, search: bool) -> Failure | None:
    if always_searches(model) and not search:
        return Failure(cause=Cause.BAD_REQUEST, detail=model_calls.AlwaysSearches(model=model.model))
    if endpoint.provider == OLLAMA and ollama.overflows(model, str(prompt)):
        return Failure(cause=Cause.TOO_LONG, detail=model_calls.OllamaWouldCut())
    return None


def is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # Not even its parent package is there.
        return False


def _check_address(endpoint: Endpoint, environ: Mapping[str, str]) -> Failure | None:
    known = provider_named(endpoint.provider)
    variable = first_set(known.bases, environ)
    is_missing = known.address == "required" and not (endpoint.base or variable)
    if is_missing or (endpoint.base and not is_url(endpoint.base, "http", "https")):
        malformed = model_calls.AddressMalformed(variable=variable or "api_base")
        return Failure(cause=Cause.UNREACHABLE, detail=malformed)
    if known.signs_in and endpoint.is_elsewhere:
        return Failure(cause=Cause.BAD_REQUEST, detail=model_calls.WouldSignIn(variable=known.bases[0]))
    return None


def _check_search(model: ModelConfig, endpoint: Endpoint) -> Failure | None:
    if search_arguments(model, endpoint) is None:
        return Failure(cause=Cause.NO_SEARCH, detail=model_calls.CannotSearch(model=model.model))
    # To search the whole web, when the seat allows only some sites, would be worse than not to search.
    for option in ignored_search_options(model):
        if "domain" in option or option == "filters":
            detail = model_calls.CannotRestrictSearch(model=model.model, option=option)
            return Failure(cause=Cause.BAD_REQUEST, detail=detail)
    return None
