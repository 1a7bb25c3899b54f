"""Two small real model families on this machine, served by an Ollama of our own on loopback."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from bot.seats.litellm_adapter import OLLAMA
from tests.support.redis_server import HOST, free_port

ROOT = Path(__file__).resolve().parent.parent
CONVERT = (ROOT / ".venv-live/bin/python", ROOT / "benchmarks/live_convert.py")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "roundtable-live"
LOG = CACHE / "ollama.log"

START_TIMEOUT_S = 60
FIRST_ANSWER_TIMEOUT_S = 600  # The first request also loads the model.
POLL_INTERVAL_S = 0.25
SEAT_TOKENS = 600
HOST_TOKENS = 2000


@dataclass(frozen=True)
class Model:
    name: str  # In Ollama. A model is made only once under each name, so a changed template needs a new tag.
    repository: str  # On Hugging Face.
    template: str


MODELS = {
    "SmolLM": Model(
        "smollm3:3b",
        "HuggingFaceTB/SmolLM3-3B",
        # Both /no_think and the empty block keep it from reasoning, which takes minutes on a CPU.
        "<|im_start|>system\nReasoning Mode: /no_think\n\n{{ .System }}<|im_end|>\n"
        "<|im_start|>user\n{{ .Prompt }}<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n\n</think>\n",
    ),
    "Granite": Model(
        "granite4:350m",
        "ibm-granite/granite-4.0-350m",
        "<|start_of_role|>system<|end_of_role|>{{ .System }}<|end_of_text|>\n"
        "<|start_of_role|>user<|end_of_role|>{{ .Prompt }}<|end_of_text|>\n"
        "<|start_of_role|>assistant<|end_of_role|>",
    ),
}


def seat_configs(origin: str) -> list[dict]:
    """Each model as a seat in a config file."""
    return [{"label": label, **_config(label, origin, SEAT_TOKENS)} for label in MODELS]


def host_config(origin: str, label: str = "SmolLM") -> dict:
    return _config(label, origin, HOST_TOKENS)


def _config(label: str, origin: str, tokens: int) -> dict:
    return {"model": f"{OLLAMA}/{MODELS[label].name}", "api_base": origin, "params": {"max_tokens": tokens}}


@contextlib.contextmanager
def live_models() -> Iterator[str]:
    """Serve the models, fetching any that is not cached. Yields the server's address once each has answered."""
    CACHE.mkdir(parents=True, exist_ok=True)
    origin = f"http://{HOST}:{free_port()}"
    environ = {
        "PATH": os.environ["PATH"],
        "HOME": str(CACHE),  # Ollama keeps its models there, apart from any of your own.
        "OLLAMA_HOST": origin,
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_MAX_LOADED_MODELS": "1",  # Each model takes every core, so they take turns.
    }
    with _server(environ) as server, httpx.Client(base_url=origin, trust_env=False) as client:
        _wait_until_up(client, server)
        for model in MODELS.values():
            if not client.post("/api/show", json={"model": model.name}).is_success:
                _create(model, environ)
            print(f"{model.name} says: {_greeting(client, model)}")
        yield origin


@contextlib.contextmanager
def _server(environ: dict[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    command = ["nice", "ollama", "serve"]  # The app under test still has to answer Slack in time.
    with LOG.open("wb") as log, subprocess.Popen(command, env=environ, stdout=log, stderr=log) as server:
        try:
            yield server
        finally:
            server.terminate()


def _wait_until_up(client: httpx.Client, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + START_TIMEOUT_S
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            if client.get("/api/version").is_success:
                return
        time.sleep(POLL_INTERVAL_S)
    raise SystemExit(f"Ollama did not start. See {LOG}.")


def _create(model: Model, environ: dict[str, str]) -> None:
    print(f"Fetching {model.repository} into {CACHE}")
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        subprocess.run([*CONVERT, model.repository, Path(folder, "model.gguf")], check=True)
        Path(folder, "Modelfile").write_text(f'FROM model.gguf\nTEMPLATE """{model.template}"""\n')
        subprocess.run(["ollama", "create", model.name], cwd=folder, env=environ, check=True)


def _greeting(client: httpx.Client, model: Model) -> str:
    question = {"model": model.name, "prompt": "Say hello.", "stream": False, "options": {"num_predict": 12}}
    response = client.post("/api/generate", json=question, timeout=FIRST_ANSWER_TIMEOUT_S)
    if not (response.is_success and response.json()["response"].strip()):
        raise SystemExit(f"{model.name} did not answer: {response.text}\nSee {LOG}.")
    return response.json()["response"].strip()
