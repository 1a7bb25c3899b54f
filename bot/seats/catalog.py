"""What is known of providers, models and their families, and where each model's calls go."""

import re
import tomllib
import zlib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache, cached_property
from importlib.resources import files
from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from bot.config import ModelConfig
from bot.core.value import Value
from bot.seats.litellm_adapter import NO_KEY, OLLAMA, Facts, model_map
from bot.settings import is_url

Json = dict[str, Any]

# LiteLLM's "ollama" flattens the messages into a template of its own, where "ollama_chat" uses the model's.
# Its "ai21" sends a model that it does not know to OpenAI.
_CHAT_ROUTES = {"ollama": OLLAMA, "ai21": "ai21_chat"}
_SELF_HOSTED = (OLLAMA, "hosted_vllm", "vllm", "lm_studio", "llamafile", "docker_model_runner", "lemonade")
# Names that stand for an API which anyone's server may speak, as well as for a company.
_PROTOCOLS = ("openai", "anthropic", "gemini", "custom_openai", "openai_like", "litellm_proxy")
_PRIVATE_DOMAINS = ("localhost", "local", "internal", "lan", "svc", "home", "arpa")
_GPT_HOSTS = ("openai", "azure", "azure_ai", "openrouter")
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
        named = [_address_in(variable, environ) for variable in self.bases if first_set((variable,), environ)]
        if not named:
            return self.address != "fixed"
        return address.removesuffix("/v1") in (base.removesuffix("/v1") for base in named)


class Endpoint:
    """A model as this environment reaches it: where its calls go, with which key, and what is known of it."""

    def __init__(self, model: ModelConfig, environ: Mapping[str, str]) -> None:
        self.model = model
        self.provider, name = split_name(model.model)
        self.known = known = _provider_named(self.provider)
        self.name = known.spelled.get(name, name)

        self.base_variable = first_set(known.bases, environ)
        self.base = model.api_base
        # LiteLLM itself reads the base variable of any other provider.
        if not self.base and self.base_variable and self.provider in providers():
            self.base = _address_in(self.base_variable, environ)
        # Hugging Face takes an address in place of a model's name.
        own_address = name if is_url(name, "http", "https") else model.api_base
        self.is_elsewhere = own_address is not None and not known.is_at(own_address, environ)

        variables = () if self.is_elsewhere else known.keys
        if model.api_key_env:
            variables = (model.api_key_env,)
        found_in = first_set(variables, environ)
        self.key = environ[found_in].strip() if found_in else None
        # Where the key was found, or else where it belongs.
        self.key_variable = found_in or next(iter(variables), "")
        self.needs_key = bool(model.api_key_env) or (known.needs_key and not own_address)

    @property
    def api_key(self) -> str | None:
        """What LiteLLM is given. With None it looks for a cloud role, or for a key under a name that only it knows."""
        may_look = self.provider not in providers() and not self.is_elsewhere
        return self.key or (None if may_look else NO_KEY)

    @property
    def family(self) -> str:
        return family_of(self.model.base_model or self.name)

    @cached_property
    def listed_as(self) -> str:
        """The name of the model's entry in the model map. Empty if it has none."""
        name = (self.model.base_model or self.name).removeprefix("responses/")
        if name in self.known.listed_as:
            return self.known.listed_as[name]
        names = [name]
        # A provider, a route or the rest of an ARN may stand in front.
        if self.model.base_model or self.is_cloud:
            names.append(name.rpartition("/")[2])
        makers = ["anthropic.", "openai."] if self.provider == "bedrock" else []
        candidates = (prefix + each for each in names for prefix in (f"{self.provider}/", *makers, ""))
        return next((each for each in candidates if each in model_map()), "")

    @property
    def facts(self) -> Facts:
        return model_map().get(self.listed_as, Facts())

    @property
    def sees_pictures(self) -> bool:
        configured = self.model.sees_pictures
        return self.facts.supports_vision if configured is None else configured

    @property
    def takes_cache_breakpoints(self) -> bool:
        at_openai = model_map().get(self.listed_as.rpartition("/")[2], Facts())
        return self.provider in _GPT_HOSTS and at_openai.supports_prompt_cache_breakpoint

    @property
    def is_cloud(self) -> bool:
        """A cloud serves the models of many makers, and takes a role in place of a key."""
        return self.provider.startswith(_CLOUDS)

    @property
    def is_own_server(self) -> bool:
        """A server that has a private address or is sent no key, unless it is a gateway to a model with a list price."""
        if self.provider not in _PROTOCOLS or self.facts.input_cost_per_token is not None:
            return self.provider in _SELF_HOSTED
        # Local servers tell people to set OpenAI's base variable. Another provider's names a gateway to that provider.
        server = self.base if self.provider == "openai" else self.model.api_base
        has_key = self.key or self.model.params.get("extra_headers")
        return server is not None and (not has_key or _is_private(server))

    @property
    def is_perplexity_preset(self) -> bool:
        """A preset is a bundle of a model, tools and a prompt that Perplexity chooses."""
        return self.provider == "perplexity" and self.name.removeprefix("responses/").startswith("preset/")


def _is_private(address: str) -> bool:
    host = (urlsplit(address).hostname or "") if is_url(address, "http", "https") else ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.rpartition(".")[2] in _PRIVATE_DOMAINS


def _provider_named(name: str) -> Provider:
    """Any provider. Those that give no default seat may do without a key, since LiteLLM finds a cloud role."""
    if known := providers().get(name):
        return known
    stem = name.upper().replace("-", "_")
    usual = {"keys": [f"{stem}_API_KEY"], "bases": [f"{stem}_API_BASE"], "needs_key": False}
    return Provider(**usual | _entries()["other"].get(name, {}))


def split_name(model: str) -> tuple[str, str]:
    """The provider, which is empty if the name does not tell it, and its own name for the model."""
    provider, slash, name = model.partition("/")
    if not slash:
        provider, name = model_map().get(model, Facts()).litellm_provider, model
        provider = next((cloud for cloud in ("vertex_ai", "bedrock") if provider.startswith(cloud)), provider)
    return _CHAT_ROUTES.get(provider.lower(), provider.lower()), name


def first_set(variables: tuple[str, ...], environ: Mapping[str, str]) -> str | None:
    return next((name for name in variables if environ.get(name, "").strip()), None)


def _address_in(variable: str, environ: Mapping[str, str]) -> str:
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
