"""What is known of providers and models without importing LiteLLM, which takes seconds."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from bot.config import ModelConfig
from bot.core.value import Value

Json = dict[str, Any]

OLLAMA = "ollama_chat"
_ALIASES = ("custom_openai", "sagemaker_nova", "vertex_ai_beta")  # Providers in none of LiteLLM's files.


class Provider(Value):
    """An entry of `providers.toml`."""

    keys: tuple[str, ...]
    bases: tuple[str, ...]
    defaults: tuple[str, ...] = ()
    needs_key: bool = True
    renamed: dict[str, str] = Field(default={})
    listed_as: dict[str, str] = Field(default={})


class Facts(NamedTuple):
    """An entry of LiteLLM's model map."""

    provider: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    sees_pictures: bool = False
    takes_schema: bool = False
    takes_native_schema: bool = False  # Said of Claude models only.
    takes_cache_breakpoints: bool = False  # Said of OpenAI models only.
    responses_only: bool = False  # It is served by the Responses API, and not as a chat completion.
    input_usd: float | None = None  # The price of one token.
    output_usd: float | None = None
    search_usd: float | None = None


@dataclass(frozen=True)
class Endpoint:
    """Where a model's calls go, and with which key."""

    provider: str  # Empty if the model's name does not say.
    name: str
    base: str | None
    key: str | None = field(repr=False)
    key_variable: str | None  # Where the key was found, or else where it belongs.
    needs_key: bool

    @property
    def facts(self) -> Facts:
        name = self.name.removeprefix("responses/")
        if (known := providers().get(self.provider)) and name in known.listed_as:
            return _model_map().get(known.listed_as[name], Facts())
        return _model_map().get(f"{self.provider}/{name}") or _model_map().get(name, Facts())

    @property
    def uses_responses_api(self) -> bool:
        return self.name.startswith("responses/") or self.facts.responses_only

    @property
    def is_perplexity_preset(self) -> bool:
        """A preset is a bundle of a model, tools and a prompt that Perplexity chooses."""
        return self.provider == "perplexity" and self.name.removeprefix("responses/").startswith("preset/")


def endpoint_of(model: ModelConfig, environ: Mapping[str, str]) -> Endpoint:
    provider, name = split_name(model.model)
    known = providers().get(provider) or _unlisted(provider, environ)
    keys = (model.api_key_env,) if model.api_key_env else known.keys
    key_variable = first_set(keys, environ)
    base_variable = first_set(known.bases, environ)
    return Endpoint(
        provider=provider,
        name=known.renamed.get(name, name),
        base=model.api_base or (address_in(base_variable, environ) if base_variable else None),
        key=environ[key_variable].strip() if key_variable else None,
        key_variable=key_variable or next(iter(keys), None),
        needs_key=bool(model.api_key_env) or (known.needs_key and not model.api_base),
    )


def _unlisted(provider: str, environ: Mapping[str, str]) -> Provider:
    """A provider that is not in `providers.toml`. Without a key, LiteLLM looks for a cloud role."""
    key_variable = first_set((f"{provider.upper()}_API_KEY",), environ)
    return Provider(keys=(key_variable,) if key_variable else (), bases=(), needs_key=False)


def split_name(model: str) -> tuple[str, str]:
    """The provider, and its own name for the model."""
    provider, slash, name = model.partition("/")
    if not slash:
        provider, name = _model_map().get(model, Facts()).provider, model
        provider = next((cloud for cloud in ("vertex_ai", "bedrock") if provider.startswith(cloud)), provider)
    # LiteLLM's "ollama" flattens the messages into a template of its own; "ollama_chat" uses the model's.
    return OLLAMA if provider.lower() == "ollama" else provider.lower(), name


def first_set(variables: tuple[str, ...], environ: Mapping[str, str]) -> str | None:
    return next((name for name in variables if environ.get(name, "").strip()), None)


def address_in(variable: str, environ: Mapping[str, str]) -> str:
    address = environ[variable].strip().rstrip("/")
    if variable != "OLLAMA_API_BASE":
        return address
    # Ollama's own documentation gives its address with no scheme, or with /v1.
    return (address if "://" in address else f"http://{address}").removesuffix("/v1")


@cache
def providers() -> dict[str, Provider]:
    entries = tomllib.loads(files(__package__).joinpath("providers.toml").read_text(encoding="utf-8"))
    return {name: Provider(**entry) for name, entry in entries.items()}


@cache
def provider_names() -> frozenset[str]:
    documented = _bundled("provider_endpoints_support_backup.json")["providers"]
    priced = (facts.provider for facts in _model_map().values())
    coded = (folder.name for folder in (_litellm_folder() / "llms").iterdir() if folder.is_dir())
    compatible = _bundled("llms/openai_like/providers.json")
    return frozenset((*providers(), *documented, *priced, *coded, *compatible, *_ALIASES)) - {""}


@cache
def _model_map() -> dict[str, Facts]:
    return {
        name: _facts(entry)
        for name, entry in _bundled("model_prices_and_context_window_backup.json").items()
        if entry.get("mode") in ("chat", "responses")
    }


def _facts(entry: dict[str, Any]) -> Facts:
    return Facts(
        provider=entry["litellm_provider"],
        input_tokens=entry.get("max_input_tokens"),
        output_tokens=entry.get("max_output_tokens"),
        sees_pictures=bool(entry.get("supports_vision")),
        takes_schema=bool(entry.get("supports_response_schema")),
        takes_native_schema=bool(entry.get("supports_native_structured_output")),
        takes_cache_breakpoints=bool(entry.get("supports_prompt_cache_breakpoint")),
        responses_only=entry["mode"] == "responses",
        input_usd=entry.get("input_cost_per_token"),
        output_usd=entry.get("output_cost_per_token"),
        search_usd=entry.get("search_context_cost_per_query", {}).get("search_context_size_medium"),
    )


def _bundled(name: str) -> Any:
    return json.loads((_litellm_folder() / name).read_bytes())


def _litellm_folder() -> Path:
    package = find_spec("litellm")
    assert package and package.origin, "LiteLLM is a dependency"
    return Path(package.origin).parent
