"""Two small real model families on this machine's CPU, behind one OpenAI-style endpoint on loopback."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support.redis_server import HOST, free_port

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv-live"
LOG = VENV / "serve.log"
MODELS = ("HuggingFaceTB/SmolLM2-360M-Instruct", "ibm-granite/granite-4.0-350m")

START_TIMEOUT_S = 300
FIRST_ANSWER_TIMEOUT_S = 1800  # The first request also downloads the model.
STOP_TIMEOUT_S = 10
KEEP_LOADED_S = 24 * 3600
POLL_INTERVAL_S = 0.25
# What a download needs from the environment. The models are public, so no token is among it.
KEPT_NAMES = {"PATH", "HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_ENDPOINT"}
KEPT_PREFIXES = ("HF_HUB_", "SSL_CERT_")
KEPT_SUFFIXES = ("_CA_BUNDLE", "_PROXY", "_proxy")


@dataclass(frozen=True)
class LiveModels:
    api_base: str
    models: tuple[str, ...]  # As the server names them. For LiteLLM, put `openai/` in front.


@contextlib.contextmanager
def live_models() -> Iterator[LiveModels]:
    """Install, download and serve the models, and yield once each has answered."""
    subprocess.run(["bash", ROOT / "scripts/setup.sh", "live"], check=True)
    port = free_port()
    origin = f"http://{HOST}:{port}"
    with _server(port) as server:
        with httpx.Client(base_url=origin, trust_env=False) as client:
            _wait_until_up(client, server)
            for model in MODELS:
                _ask_once(client, model)
        yield LiveModels(f"{origin}/v1", MODELS)


@contextlib.contextmanager
def _server(port: int) -> Iterator[subprocess.Popen[bytes]]:
    options = f"--host {HOST} --port {port} --device cpu --dtype float32 --model-timeout {KEEP_LOADED_S}"
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in KEPT_NAMES or name.startswith(KEPT_PREFIXES) or name.endswith(KEPT_SUFFIXES)
    }
    quiet = {f"HF_HUB_DISABLE_{what}": "1" for what in ("TELEMETRY", "IMPLICIT_TOKEN", "UPDATE_CHECK")}
    with LOG.open("wb") as log:
        server = subprocess.Popen(
            # Generation takes every core, and the app under test still has to answer Slack in time.
            ["nice", VENV / "bin/transformers", "serve", *options.split()],
            env=kept | quiet,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        yield server
    finally:
        server.terminate()
        try:
            server.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


def _wait_until_up(client: httpx.Client, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + START_TIMEOUT_S
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            if client.get("/health").is_success:
                return
        time.sleep(POLL_INTERVAL_S)
    raise RuntimeError(f"The model server did not start. See {LOG}.")


def _ask_once(client: httpx.Client, model: str) -> None:
    question = {"model": model, "messages": [{"role": "user", "content": "Say hello."}], "max_tokens": 4}
    try:
        response = client.post("/v1/chat/completions", json=question, timeout=FIRST_ANSWER_TIMEOUT_S)
        response.raise_for_status()
    except httpx.HTTPError as error:
        raise RuntimeError(f"{model} did not answer. See {LOG}.") from error
    if not response.json()["choices"][0]["message"]["content"]:
        raise RuntimeError(f"{model} gave an empty answer. See {LOG}.")
