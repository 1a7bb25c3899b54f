"""Ollama: the models on a server, the context window that each of them is given, and whose calls take turns."""

import asyncio
import re
import socket
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx

from bot.config import ModelConfig
from bot.seats.catalog import Endpoint
from bot.seats.exchange import LOOPBACK
from bot.seats.litellm_adapter import OLLAMA
from bot.settings import is_url

WINDOW_TOKENS = 16_384  # Ollama's own default is too small for a packet with sources.
TIMEOUT_S = 3
USUAL_ADDRESS = "http://localhost:11434"
ASCII_CHARS_PER_TOKEN = 4

_CANNOT_CHAT = re.compile("embed|bert|minilm|bge-|rerank|guard", re.IGNORECASE)
# Chinese, Japanese and Korean take about a token for each character.
_ONE_TOKEN_EACH = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_NO_USABLE_REPLY = (
    *(httpx.HTTPError, httpx.InvalidURL, TimeoutError),
    *(ValueError, LookupError, TypeError, AttributeError),
)

Model = TypeVar("Model", bound=ModelConfig)


def window(model: ModelConfig) -> int:
    """The context window to ask for: three quarters for the prompt, and one for the answer."""
    fitted = model.max_input_tokens * 4 // 3 if model.max_input_tokens else WINDOW_TOKENS
    asked = model.params.get("num_ctx")
    return asked if isinstance(asked, int) else fitted


def overflows(model: ModelConfig, prompt: str) -> bool:
    """Whether a prompt is surely too long. Older servers would cut it, even when they are told not to."""
    others = len(_ONE_TOKEN_EACH.sub("", prompt))
    return len(prompt) - others + others // ASCII_CHARS_PER_TOKEN > window(model)


def server_of(endpoint: Endpoint) -> str | None:
    """A name for the Ollama server that runs this model, however its address is spelled. None in Ollama's cloud."""
    address = endpoint.base or USUAL_ADDRESS
    if endpoint.provider != OLLAMA or not is_url(address, "http", "https"):
        return None
    parts = urlsplit(address)
    if parts.hostname == "ollama.com" or endpoint.name.endswith((":cloud", "-cloud")):
        return None
    is_here = parts.hostname in (*LOOPBACK, "0.0.0.0")
    return f"{socket.gethostname() if is_here else parts.hostname}:{parts.port}{parts.path}"


async def local_models(environ: Mapping[str, str], notes: list[str]) -> list[str]:
    """The chat models that run on the server itself, the largest first."""
    endpoint = Endpoint(ModelConfig(model=f"{OLLAMA}/"), environ)
    if not endpoint.base:
        return []
    try:
        listed = (await _request(endpoint, "GET", "/api/tags"))["models"]
        listed = sorted(listed, key=lambda each: -each.get("size", 0))
        chat_models = [each for each in listed if not _CANNOT_CHAT.search(each["name"])]
    except _NO_USABLE_REPLY:
        notes.append(
            "Ollama is unreachable at OLLAMA_API_BASE, so it has no seats. Start it, then restart this."
        )
        return []
    if remote := [each["name"] for each in chat_models if each.get("remote_host")]:
        notes.append(
            f"Ollama runs {', '.join(remote)} in its cloud, not on your server. "
            "Such a model gets a seat only if you name it under [[seats]]."
        )
    if not chat_models:
        notes.append("Ollama has no chat model. Fetch one with `ollama pull`, then restart this.")
    return [f"{OLLAMA}/{each['name']}" for each in chat_models if not each.get("remote_host")]


async def with_server_facts(model: Model, environ: Mapping[str, str], notes: list[str]) -> Model:
    """An Ollama model's config, with its real window and whether it sees. Any other is returned as it is."""
    endpoint = Endpoint(model, environ)
    if endpoint.provider != OLLAMA or not endpoint.base:
        return model
    try:
        about = await _request(endpoint, "POST", "/api/show", {"model": endpoint.name})
        info = about.get("model_info") or {}
        trained = next((int(value) for key, value in info.items() if key.endswith(".context_length")), None)
        sees = "vision" in (about.get("capabilities") or ())
    except _NO_USABLE_REPLY:
        return model  # A call to the model will report what is wrong.
    changes: dict[str, Any] = {"sees_pictures": sees} if model.sees_pictures is None else {}
    if trained and trained < window(model):  # Ollama would lower the window to this without saying so.
        if model.max_input_tokens or "num_ctx" in model.params:
            notes.append(f"{model.model} has a window of only {trained:,} tokens, so it is given no more.")
        input_tokens = min(trained * 3 // 4, model.max_input_tokens or trained)
        changes |= {"max_input_tokens": input_tokens, "params": model.params | {"num_ctx": trained}}
    return model.model_copy(update=changes)


async def _request(endpoint: Endpoint, method: str, path: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    async with asyncio.timeout(TIMEOUT_S), httpx.AsyncClient(trust_env=False) as client:
        response = await client.request(method, f"{endpoint.base}{path}", headers=headers, json=body)
    return response.raise_for_status().json()
