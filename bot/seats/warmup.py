"""A call that never leaves the process, to make LiteLLM load a provider's code before the first question."""

import json
from dataclasses import replace
from typing import Any

from bot.config import ModelConfig
from bot.core.domain.model_call import Prompt
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Exchange
from bot.seats.request import NO_KEY, arguments_for, options_for

NOWHERE = "http://127.0.0.1:0"  # No server can listen on port 0.

_MESSAGE = {"role": "assistant", "content": "Ready."}
_PARTS = [{"type": "output_text", "text": "Ready.", "annotations": []}]
# One reply that reads as valid in every wire format.
_REPLY = {
    "id": "warmup",
    "model": "warmup",
    "created_at": 1,
    "status": "completed",
    "choices": [{"index": 0, "message": _MESSAGE, "finish_reason": "stop"}],
    "output": [{"type": "message", "id": "1", "role": "assistant", "status": "completed", "content": _PARTS}],
    "content": [{"type": "text", "text": "Ready."}],
    "stop_reason": "end_turn",
    "candidates": [{"content": {"role": "model", "parts": [{"text": "Ready."}]}, "finishReason": "STOP"}],
    "message": _MESSAGE,
    "prompt_eval_count": 1,
    "eval_count": 1,
    "usage": {
        "prompt_tokens": 1,
        "completion_tokens": 1,
        "input_tokens": 1,
        "output_tokens": 1,
        "total_tokens": 2,
    },
    "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
}


def warmup_call(model: ModelConfig, endpoint: Endpoint, *, search: bool) -> tuple[dict[str, Any], Exchange]:
    # With no key and no address, the call would cost nothing even if it got past the exchange.
    endpoint = replace(endpoint, base=NOWHERE, key=NO_KEY)
    prompt = Prompt(system="Ready?", user="Ready?")
    options = replace(options_for(model, endpoint, prompt, search=search), stream=False)
    reply = json.dumps(_REPLY | {"model": endpoint.name}).encode()
    return arguments_for(model, endpoint, prompt, options), Exchange(network=None, body=reply)
