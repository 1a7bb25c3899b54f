"""What is known of providers, models and their families without importing LiteLLM, which takes seconds."""

import json
import re
import tomllib
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field

from bot.config import ModelConfig
from bot.core.value import Value
from bot.settings import is_url

Json = dict[str, Any]

OLLAMA = "ollama_chat"
_ALIASES = ("custom_openai", "sagemaker_nova", "vertex_ai_beta")  # Providers in none of LiteLLM's files.
# LiteLLM's "ollama" flattens the messages into a template of its own, where "ollama_chat" uses the model's.
# Its "ai21" sends a model that it does not know to OpenAI.
_CHAT_ROUTES = {"ollama": OLLAMA, "ai21": "ai21_chat"}
_SELF_HOSTED = (OLLAMA, "hosted_vllm", "vllm", "lm_studio", "llamafile", "docker_model_runner", "lemonade")
# Names that stand for an API which anyone's server may speak, as well as for a company.
_PROTOCOLS = ("openai", "anthropic", "gemini", "custom_openai", "openai_like", "litellm_proxy")
_PRIVATE_DOMAINS = ("localhost", "local", "internal", "lan", "svc", "home", "arpa")
_GPT_HOSTS = ("openai", "azure", "azure_ai", "openrouter")
_LOW_EFFORTS = ("none", "minimal", "low")
_CLOUDS = ("azure", "bedrock", "sagemaker", "vertex_ai")  # The names of their providers start with these.

# Family: (the words that start its models' names, its icon). Every icon is in Slack's standard set.
_FAMILIES = {
    "Claude": ("claude|opus|sonnet|haiku", ":large_orange_diamond:"),
    "GPT": (r"gpt|chatgpt|o[1-9](?![a-z0-9])|codex|chat-latest", ":large_green_circle:"),
    "Gemini": ("gemini", ":gemini:"),
    "Gemma": ("(?:code|med)?gemma", ":gem:"),
    "Grok": ("grok", ":black_circle:"),
    "DeepSeek": ("deep-?seek", ":whale:"),
    "Mistral": ("(?:mi[sx]|minis|magis|codes|devs|pix|vox)tral", ":wind_blowing_face:"),
    "Llama": ("(?:code|tiny)?llama", ":llama:"),
    "Qwen": ("(?:code)?qwen|qwq|qvq", ":large_purple_circle:"),
    "Kimi": ("kimi|moonshot", ":crescent_moon:"),
    "GLM": ("(?:chat)?glm", ":large_blue_diamond:"),
    "MiniMax": ("minimax", ":red_circle:"),
    "Sonar": ("sonar|pplx", ":mag:"),
    "Command": ("command|c4ai", ":compass:"),
    "Nova": ("nova", ":star2:"),
    "Phi": ("phi", ":large_blue_circle:"),
    "Granite": ("granite", ":mountain:"),
    "SmolLM": ("smollm", ":hatching_chick:"),
}
_MAKERS = {"anthropic": "Claude", "openai": "GPT", "google": "Gemini", "xai": "Grok", "perplexity": "Sonar"}
_OTHER_ICONS = (":owl:", ":fox_face:", ":octopus:", ":turtle:", ":penguin:", ":koala:", ":bee:", ":hedgehog:")
_ANY_FAMILY = re.compile(
    "|".join(rf"(?P<{family}>(?<![a-z])(?:{words})(?![a-z]))" for family, (words, _) in _FAMILIES.items())
)


class Provider(Value):
    """An entry of `providers.toml`."""

    keys: tuple[str, ...] = ()
    bases: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    address: Literal["fixed", "yours", "required"] = "fixed"
    signs_in: bool = False
    defaults: tuple[str, ...] = ()
    needs_key: bool = True
    spelled: dict[str, str] = Field(default={})
    retired: dict[str, str] = Field(default={})
    listed_as: dict[str, str] = Field(default={})

    def is_at(self, address: str, environ: Mapping[str, str]) -> bool:
        """Whether this address is the provider's, and so may be sent its credentials."""
        parts = urlsplit(address)
        is_plain_https = parts.scheme == "https" and parts.username is None
        if is_plain_https and any(fnmatchcase(parts.hostname or "", host) for host in self.hosts):
            return True
        named = [address_in(variable, environ) for variable in self.bases if first_set((variable,), environ)]
        if not named:
            return self.address != "fixed"
        return address.removesuffix("/v1") in (base.removesuffix("/v1") for base in named)


class Facts(NamedTuple):
    """An entry of LiteLLM's model map."""

    provider: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    sees_pictures: bool = False
    takes_schema: bool = False
    takes_native_schema: bool = False  # Said of Claude models only.
    takes_cache_breakpoints: bool = False  # Said reliably only of the models at OpenAI itself.
    responses_only: bool = False  # It is served by the Responses API, and not as a chat completion.
    reasons: bool = False
    thinks_unasked: bool = False  # Said of Claude models only.
    lowest_effort: str | None = None  # The lowest `reasoning_effort` that the map names.
    input_usd: float | None = None  # The price of one token.
    output_usd: float | None = None
    search_usd: float | None = None


@dataclass(frozen=True)
class Endpoint:
    """Where a model's calls go, and with which key."""

    provider: str  # Empty if the model's name does not say.
    name: str
    base_model: str  # The model behind `name`, if the seat says.
    base: str | None
    key: str | None = field(repr=False)
    key_variable: str | None  # Where the key was found, or else where it belongs.
    needs_key: bool
    is_elsewhere: bool  # The seat names an address that is not the provider's.
    is_private: bool  # Its address is not a public one, or it is sent no key.

    @property
    def family(self) -> str:
        return family_of(self.base_model or self.name)

    @property
    def listed_as(self) -> str:
        """The name of the model's entry in the model map. Empty if it has none."""
        name = (self.base_model or self.name).removeprefix("responses/")
        if (known := providers().get(self.provider)) and name in known.listed_as:
            return known.listed_as[name]
        names = [name]
        if self.base_model or self.is_cloud:  # A provider, a route or the rest of an ARN may stand in front.
            names.append(name.rpartition("/")[2])
        prefixes = [
            f"{self.provider}/",
            *(["anthropic.", "openai."] if self.provider == "bedrock" else []),
            "",
        ]
        candidates = (prefix + each for each in names for prefix in prefixes)
        return next((each for each in candidates if each in _model_map()), "")

    @property
    def facts(self) -> Facts:
        return _model_map().get(self.listed_as, Facts())

    @property
    def takes_cache_breakpoints(self) -> bool:
        at_openai = _model_map().get(self.listed_as.rpartition("/")[2], Facts())
        return self.provider in _GPT_HOSTS and at_openai.takes_cache_breakpoints

    @property
    def is_cloud(self) -> bool:
        """A cloud serves the models of many makers, and takes a role in place of a key."""
        return self.provider.startswith(_CLOUDS)

    @property
    def is_own_server(self) -> bool:
        """A private address that serves a model with a list price is taken for a gateway to that model."""
        is_unlisted = self.provider in _PROTOCOLS and self.is_private and self.facts.input_usd is None
        return is_unlisted or self.provider in _SELF_HOSTED

    @property
    def uses_responses_api(self) -> bool:
        return self.name.startswith("responses/") or self.facts.responses_only

    @property
    def is_perplexity_preset(self) -> bool:
        """A preset is a bundle of a model, tools and a prompt that Perplexity chooses."""
        return self.provider == "perplexity" and self.name.removeprefix("responses/").startswith("preset/")


def endpoint_of(model: ModelConfig, environ: Mapping[str, str]) -> Endpoint:
    provider, name = split_name(model.model)
    known = provider_named(provider)
    # Hugging Face takes an address in place of a model's name.
    own_address = name if is_url(name, "http", "https") else model.api_base
    is_elsewhere = own_address is not None and not known.is_at(own_address, environ)
    keys: tuple[str, ...] = () if is_elsewhere else known.keys
    if model.api_key_env:
        keys = (model.api_key_env,)
    needs_key = bool(model.api_key_env) or (known.needs_key and not own_address)
    key_variable = first_set(keys, environ)
    # LiteLLM itself reads the base variable of any other provider.
    base_variable = first_set(known.bases, environ) if provider in providers() else None
    base = model.api_base or (address_in(base_variable, environ) if base_variable else None)
    # Local servers tell people to set OpenAI's base variable. Another provider's names a gateway to that provider.
    server = base if provider == "openai" else model.api_base
    has_key = key_variable or model.params.get("extra_headers")
    return Endpoint(
        provider=provider,
        name=known.spelled.get(name, name),
        base_model=model.base_model,
        base=base,
        key=environ[key_variable].strip() if key_variable else None,
        key_variable=key_variable or next(iter(keys), None),
        needs_key=needs_key,
        is_elsewhere=is_elsewhere,
        is_private=server is not None and (not has_key or _is_private(server)),
    )


def _is_private(address: str) -> bool:
    host = (urlsplit(address).hostname or "") if is_url(address, "http", "https") else ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.rpartition(".")[2] in _PRIVATE_DOMAINS


def provider_named(name: str) -> Provider:
    """Any provider. Those that give no default seat may do without a key, since LiteLLM finds a cloud role."""
    if known := providers().get(name):
        return known
    stem = name.upper().replace("-", "_")
    usual = {"keys": [f"{stem}_API_KEY"], "bases": [f"{stem}_API_BASE"], "needs_key": False}
    return Provider(**usual | _entries()["other"].get(name, {}))


def split_name(model: str) -> tuple[str, str]:
    """The provider, and its own name for the model."""
    provider, slash, name = model.partition("/")
    if not slash:
        provider, name = _model_map().get(model, Facts()).provider, model
        provider = next((cloud for cloud in ("vertex_ai", "bedrock") if provider.startswith(cloud)), provider)
    return _CHAT_ROUTES.get(provider.lower(), provider.lower()), name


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
    """The providers that can give a default seat."""
    return {name: Provider(**entry) for name, entry in _entries().items() if name != "other"}


@cache
def _entries() -> Json:
    return tomllib.loads(files(__package__).joinpath("providers.toml").read_text(encoding="utf-8"))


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
    levels = entry.get("reasoning_effort_levels", ())
    efforts = (
        each for each in _LOW_EFFORTS if each in levels or entry.get(f"supports_{each}_reasoning_effort")
    )
    return Facts(
        provider=entry["litellm_provider"],
        input_tokens=entry.get("max_input_tokens"),
        output_tokens=entry.get("max_output_tokens"),
        sees_pictures=bool(entry.get("supports_vision")),
        takes_schema=bool(entry.get("supports_response_schema")),
        takes_native_schema=bool(entry.get("supports_native_structured_output")),
        takes_cache_breakpoints=bool(entry.get("supports_prompt_cache_breakpoint")),
        responses_only=entry["mode"] == "responses",
        reasons=bool(entry.get("supports_reasoning")),
        thinks_unasked=bool(entry.get("thinking_always_on") or entry.get("thinking_on_by_default")),
        lowest_effort=next(efforts, None),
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


def family_of(model: str) -> str:
    """The first family that the name mentions, whoever serves it. A DeepSeek distilled into Llama is DeepSeek."""
    if model.lower().startswith("perplexity/") and "/preset/" in model:
        return _MAKERS["perplexity"]
    name = model.rstrip("/").rpartition("/")[2].lower()
    if found := _ANY_FAMILY.search(name):
        return str(found.lastgroup)
    # Bedrock writes region.maker.model, and one maker is ai21.
    stem = re.search(r"[^\W\d_]+", re.sub(r"^(?:[a-z]+(?:21)?\.)+(?=[a-z]+[^a-z])", "", name))
    return stem[0].capitalize() if stem else name


def usual_spelling(family: str) -> str:
    """A family as a person named it ("claude", "OpenAI", "GPT-5"), spelled as `family_of` would."""
    found = _ANY_FAMILY.fullmatch(re.sub(r"[-\s\d.]+$", "", family.lower()))
    return str(found.lastgroup) if found else _MAKERS.get(family.lower(), family)


def icon_for(family: str) -> str:
    if known := _FAMILIES.get(usual_spelling(family)):
        return known[1]
    return _OTHER_ICONS[zlib.crc32(family.casefold().encode()) % len(_OTHER_ICONS)]
