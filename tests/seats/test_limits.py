"""Each provider gets a length limit that fits it, and Ollama never drops a part of a prompt."""

import pytest

from bot.config import Config, ModelConfig
from bot.seats import Models, build_roster
from bot.seats.catalog import Endpoint
from bot.seats.request import Request
from bot.table.model_call import Cause, Prompt
from tests.support.providers import Reply

GROQ, ROUTED = "groq/openai/gpt-oss-120b", "openrouter/anthropic/claude-fable-5.2"
LONG_ANSWER = "word " * 2500 + "end."


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("bedrock/us.anthropic.claude-opus-5-5", 32_000),
        ("deepseek/deepseek-v4-pro", 32_000),
        ("mistral/mistral-large-latest", 32_000),
        ("openrouter/some/new-model", 32_000),
        ("groq/qwen/qwen3.8-27b", 16_384),
        ("openai/gpt-6.2-sol", None),
        ("gemini/gemini-pro-latest", None),
        ("hosted_vllm/our-own-model", None),
    ],
)
def test_a_provider_with_a_small_default_is_given_a_length_limit(name, tokens):
    model, prompt = ModelConfig(model=name), Prompt(system="", user="Hello?")

    arguments = Request(Endpoint(model, {}), prompt, search=False).arguments()

    assert arguments.get("max_tokens") == tokens


@pytest.mark.parametrize("per_minute", [None, 8000], ids=["paid", "free"])
async def test_a_long_answer_from_groq_is_whole_on_either_tier(ask, providers, per_minute):
    providers.limits.groq_tokens_per_minute = per_minute
    providers.script(GROQ, LONG_ANSWER)

    answer = await ask(GROQ)

    assert (answer.text, answer.truncated) == (LONG_ANSWER, False)


async def test_a_prompt_over_the_tokens_of_a_minute_is_not_called_too_long_for_the_model(ask, providers):
    providers.limits.groq_tokens_per_minute = 8000

    failure = await ask(GROQ, question="word " * 8000)

    assert (failure.cause, len(providers.requests)) == (Cause.RATE_LIMIT, 1)
    assert "in a minute" in str(failure.detail) and "Limit 8000" in str(failure.detail)


async def test_a_small_balance_at_openrouter_still_buys_an_answer(ask, providers):
    providers.limits.openrouter_affordable_tokens = 9000
    assert not (await ask(ROUTED)).truncated

    providers.limits.openrouter_affordable_tokens = 90
    failure = await ask(ROUTED)
    assert failure.cause == Cause.NO_CREDIT and "too little credit" in str(failure.detail)


async def test_a_limit_that_the_seat_sets_is_never_changed(ask, providers):
    providers.limits.openrouter_affordable_tokens = 9000

    assert (await ask(ROUTED, params={"max_tokens": 20_000})).cause == Cause.NO_CREDIT
    assert [request.max_tokens for request in providers.requests] == [20_000]


async def test_a_limit_that_the_provider_rejects_is_left_out(ask, providers):
    providers.script("new-model", Reply(status=400, message="max_tokens must be at most 8192"), "Yes.")

    assert (await ask("openrouter/some/new-model")).text == "Yes."
    assert [request.max_tokens for request in providers.requests] == [32_000, None]


async def test_ollama_is_told_not_to_cut_a_prompt_that_is_over_the_models_own_window(ask, providers):
    providers.limits.ollama_windows["gemma2"] = 8192

    assert (await ask("ollama/gemma2", question="word " * 12_000)).cause == Cause.TOO_LONG
    assert providers.requests[0].body["shift"] is False


async def test_a_long_prompt_in_another_alphabet_is_not_sent_to_ollama(ask, providers):
    assert (await ask("ollama/qwen3:8b", question="数据库" * 18_000)).cause == Cause.TOO_LONG
    assert providers.requests == []


async def test_the_roster_learns_each_ollama_models_window_and_whether_it_sees(models, providers):
    providers.ollama_models = ["gemma2", "qwen3:8b"]
    providers.limits.ollama_windows = {"gemma2": 8192, "qwen3:8b": 40_960}
    providers.ollama_details["qwen3:8b"] = {"capabilities": ["completion", "vision"]}

    gemma, qwen = (await build_roster(Config(), providers.environ("ollama"))).seats

    assert (models.input_tokens(gemma), models.input_tokens(qwen)) == (6144, 12_288)
    assert (models.sees_pictures(gemma), models.sees_pictures(qwen)) == (False, True)


async def test_a_window_that_the_ollama_model_does_not_have_is_lowered_with_a_note(models, providers):
    providers.limits.ollama_windows["gemma2"] = 8192
    config = Config(seats=[{"label": "G", "model": "ollama/gemma2", "params": {"num_ctx": 32_768}}], host={})

    roster = await build_roster(config, providers.environ("ollama"))

    assert models.input_tokens(roster.seats[0]) == models.input_tokens(roster.host) == 6144
    assert "8,192 tokens" in roster.notes[0]


async def test_ollamas_cloud_models_get_no_seat_unasked(providers):
    providers.ollama_models = ["gpt-oss:120b-cloud", "qwen3:8b"]
    providers.ollama_details["gpt-oss:120b-cloud"] = {"remote_host": "https://ollama.example:443"}

    roster = await build_roster(Config(), providers.environ("ollama"))

    assert [seat.label for seat in roster.seats] == ["Qwen"]
    assert "gpt-oss:120b-cloud" in roster.notes[0]


def test_only_the_models_on_one_ollama_server_share_a_queue():
    def queue(model, api_base=None):
        return Models({"OLLAMA_API_BASE": "localhost:11434"}).queue_of(
            ModelConfig(model=model, api_base=api_base)
        )

    assert queue("ollama/qwen3") == queue("ollama_chat/llama3", "http://127.0.0.1:11434/") is not None
    assert queue("ollama/qwen3", "http://gpu.internal:11434") not in (None, queue("ollama/qwen3"))
    assert queue("ollama/gpt-oss:120b-cloud") is queue("ollama/qwen3", "https://ollama.com") is None
    assert queue("openai/gpt-6.2-sol") is None
