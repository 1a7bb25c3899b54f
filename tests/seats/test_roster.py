import json
import socket
import subprocess
import sys
from importlib.metadata import distribution

import pytest

from bot.config import Config
from bot.core.errors import SetupError
from bot.seats import Models, build_roster, catalog, family_of, icon_for
from bot.table.model_call import Answer, Prompt
from tests.support.providers import Reply


def seats_of(roster):
    return {seat.label: seat.model.partition("/")[0] for seat in roster.seats}


async def test_each_key_gives_a_seat_and_an_empty_key_gives_none():
    roster = await build_roster(Config(), {"OPENAI_API_KEY": "k", "GOOGLE_API_KEY": "k", "XAI_API_KEY": " "})

    assert seats_of(roster) == {"GPT": "openai", "Gemini": "gemini"}
    assert roster.host is None
    assert roster.find("@gpt").family == "GPT"
    assert roster.find("Grok") is None


async def test_openrouter_fills_the_families_that_have_no_key_of_their_own():
    roster = await build_roster(Config(), {"OPENROUTER_API_KEY": "k", "OPENAI_API_KEY": "k"})

    assert seats_of(roster) == {"GPT": "openai"} | dict.fromkeys(
        ("Claude", "Gemini", "DeepSeek"), "openrouter"
    )


@pytest.mark.parametrize("provider", [name for name, known in catalog.providers().items() if known.defaults])
async def test_every_default_seat_answers_at_the_address_in_its_variable(providers, provider):
    known = catalog.providers()[provider]
    wire = provider if provider in ("anthropic", "gemini", "openrouter", "perplexity") else "openai"
    environ = {known.keys[0]: providers.key, known.bases[0]: providers.base(wire)}
    providers.respond = lambda request: Reply("Yes.", citations=["https://docs.example/"])
    models = Models(environ)

    for seat in (await build_roster(Config(), environ)).seats:
        answer = await models.ask(seat, Prompt(system="s", user="u"), timeout_s=30, search=seat.search)
        assert isinstance(answer, Answer), answer
    await models.aclose()
    assert len(providers.requests) == len(known.defaults)


def test_default_models_are_in_the_model_map_and_not_being_retired():
    path = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    model_map = json.loads(path.read_bytes())

    for provider, known in catalog.providers().items():
        for name in known.defaults:
            entry = model_map.get(f"{provider}/{name}") or model_map[known.listed_as.get(name, name)]
            assert "deprecation_date" not in entry, name


async def test_ollama_gives_one_chat_model_of_each_family(providers):
    providers.ollama_models = ["qwen3:8b", "nomic-embed-text:latest", "qwen2.5:3b", "llama3.2:3b"]

    roster = await build_roster(Config(), {"OLLAMA_API_BASE": providers.base("ollama") + "/v1/"})

    assert [seat.model for seat in roster.seats] == ["ollama_chat/qwen3:8b", "ollama_chat/llama3.2:3b"]


async def test_an_ollama_that_is_down_is_noted_and_the_other_seats_stay():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        environ = {"OLLAMA_API_BASE": f"127.0.0.1:{closed.getsockname()[1]}", "OPENAI_API_KEY": "k"}
        roster = await build_roster(Config(), environ)

    assert list(seats_of(roster)) == ["GPT"]
    assert "Ollama is unreachable" in roster.notes[0]


async def test_configured_seats_replace_the_defaults_and_get_their_families():
    seats = [
        {"label": "A", "model": "bedrock/us.anthropic.claude-opus-5-v1:0"},
        {"label": "B", "model": "openai/deployment-7", "family": "anthropic"},
        {"label": "ChatGPT", "route": "paste"},
        {"label": "Web", "model": "perplexity/sonar"},
    ]

    roster = await build_roster(Config(seats=seats), {"XAI_API_KEY": "k"})

    assert [seat.family for seat in roster.seats] == ["Claude", "Claude", "GPT", "Sonar"]
    assert [seat.search for seat in roster.seats] == [False, False, False, True]


async def test_the_roster_names_a_retired_model_and_a_preset():
    seats = [
        {"label": "Old", "model": "perplexity/sonar-reasoning"},
        {"label": "New", "model": "perplexity/preset/low"},
    ]

    notes = " ".join((await build_roster(Config(seats=seats), {})).notes)

    assert "Old cannot answer: perplexity/sonar-reasoning is retired. Write perplexity/preset/low." in notes
    assert "New is a Perplexity preset, so another seat's family" in notes


async def test_one_model_cannot_pass_for_two_families():
    seats = [{"label": name, "model": "openai/ours", "family": name} for name in ("Red", "Blue")]

    roster = await build_roster(Config(seats=seats), {})

    assert [seat.family for seat in roster.seats] == ["Red", "Red"]
    assert "same model" in roster.notes[0]


async def test_a_host_with_no_model_takes_the_first_seats():
    seats = [{"label": "GPT", "model": "openai/gpt-6.2-sol", "api_key_env": "MY_KEY"}]

    host = (await build_roster(Config(seats=seats, host={"params": {"seed": 1}}), {})).host

    assert (host.model, host.api_key_env, host.family) == ("openai/gpt-6.2-sol", "MY_KEY", "GPT")
    assert host.params == {"seed": 1}


async def test_a_host_that_would_search_is_refused():
    with pytest.raises(SetupError, match="always searches"):
        await build_roster(Config(host={"model": "perplexity/sonar"}), {})


@pytest.mark.parametrize(
    ("family", "models"),
    [
        ("Claude", "claude-opus-5 openrouter/anthropic/claude-fable-5.2 vertex_ai/claude-sonnet-5@default"),
        ("GPT", "openai/o3 azure/GPT-4o groq/openai/gpt-oss-120b ft:gpt-4.1:acme:x ollama/gpt-oss:20b"),
        ("Llama", "ollama/llama3.2:3b openai/meta-llama/Meta-Llama-3-8B bedrock/meta.llama3-70b-v1:0"),
        ("DeepSeek", "groq/deepseek-r1-distill-llama-70b openai/deepseek-ai/DeepSeek-R1-Distill-Qwen-7B"),
        ("Mistral", "mistral/codestral-latest ollama/mixtral:8x7b"),
        ("GLM", "mistral/zai-glm-5 zai/glm-5.3"),
        ("Phi", "ollama/phi4 azure_ai/Phi-4-mini"),
        ("SmolLM", "openai/HuggingFaceTB/SmolLM2-360M-Instruct ollama/smollm2:360m"),
        ("Sonar", "perplexity/sonar perplexity/preset/low openrouter/perplexity/sonar-pro"),
        ("Dolphin", "ollama/dolphin3:8b openai/someone/Dolphin-2.9"),
        ("Jamba", "bedrock/ai21.jamba-1-5-large-v1:0 ai21/jamba-large"),
    ],
)
def test_a_family_is_the_same_however_it_is_spelled_or_routed(family, models):
    assert {family_of(model) for model in models.split()} == {family}


def test_every_family_has_an_icon():
    assert icon_for("claude") == icon_for("Claude") != icon_for("GPT")
    assert icon_for("Unheard-of").startswith(":")


def test_the_roster_and_its_checks_do_not_wait_for_litellm():
    program = """
import asyncio, sys
from bot.config import Config
from bot.seats import Models, build_roster
environ = {"OPENAI_API_KEY": "k"}
[seat] = asyncio.run(build_roster(Config(), environ)).seats
print(Models(environ).check(seat), "litellm" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "None False\n"
