"""What a call costs: at list prices, at a seat's own prices, and with a cached packet."""

import asyncio
import json

import pytest

from bot.config import ModelConfig
from bot.seats import Models
from bot.seats.catalog import providers as known_providers
from bot.seats.pricing import CAUTIOUS_PRICES
from bot.table.model_call import Cause, Prompt
from tests.support.providers import Reply

CLAUDE, GPT, GEMINI = "anthropic/claude-opus-5-5", "openai/gpt-6.2-sol", "gemini/gemini-pro-latest"
ROUTED, GROK, OURS = "openrouter/openai/gpt-6.2-sol", "xai/grok-4.7", "openai/our-own-model"
PACKET = "The billing database takes 900 writes a second. " * 800
LINK = "https://docs.example/wal"

streamed_or_not = pytest.mark.parametrize("params", [{}, {"stream": True}], ids=["whole", "streamed"])


def round_prompt(request):
    return Prompt(system="Be brief.", user=f"{PACKET}\n\n{request}", cached_prefix=PACKET)


@pytest.mark.parametrize("name", [CLAUDE, GPT])
async def test_a_later_round_reads_the_packet_from_the_cache(models, providers, name):
    model = ModelConfig(model=name)

    first = await models.ask(model, round_prompt("Is the Skeptic right?"), timeout_s=30)
    second = await models.ask(model, round_prompt("And at ten times the load?"), timeout_s=30)

    assert second.cost_usd < first.cost_usd / 5
    assert providers.requests[1].user == f"{PACKET}\n\nAnd at ten times the load?"
    assert second.input_tokens == providers.requests[1].tokens


@pytest.mark.parametrize("name", [CLAUDE, GPT])
async def test_a_prompt_that_will_not_come_again_pays_no_surcharge(ask, providers, name):
    await ask(name, question=PACKET)

    assert providers.requests[0].cache_written_tokens == 0


@pytest.mark.parametrize("name", [GEMINI, GROK, OURS, "ollama/qwen3:8b"])
async def test_a_provider_that_caches_by_itself_is_sent_no_marks(models, providers, name):
    await models.ask(ModelConfig(model=name), round_prompt("Why?"), timeout_s=30)

    [request] = providers.requests
    assert "cache" not in json.dumps(request.body) and request.user == f"{PACKET}\n\nWhy?"


async def test_a_gateway_that_rejects_the_marks_is_asked_without_them(models, providers):
    providers.script(GPT, Reply(status=400, message="Unknown parameter: 'prompt_cache_options'."), "Yes.")

    answer = await models.ask(ModelConfig(model=GPT), round_prompt("Why?"), timeout_s=30)

    assert answer.text == "Yes." and "cache" not in json.dumps(providers.requests[1].body)


@pytest.mark.parametrize("name", [OURS, CLAUDE, "ollama/qwen3:8b"])
async def test_a_seats_own_prices_replace_the_list_prices(ask, providers, name):
    answer = await ask(name, prices={"input": 100, "output": 1000})

    assert answer.cost_usd == pytest.approx(answer.input_tokens / 10_000 + answer.output_tokens / 1000)


async def test_a_model_that_is_priced_as_free_costs_nothing_rather_than_an_unknown_sum(ask):
    assert (await ask(OURS, prices={"input": 0, "output": 0})).cost_usd == 0


async def test_own_prices_cover_cached_tokens_and_searches(models, providers):
    model = ModelConfig(model=CLAUDE, prices={"input": 1, "cached_input": 0, "output": 0, "search": 0.5})
    providers.respond = lambda request: Reply("Yes.", citations=[LINK])

    await models.ask(model, round_prompt("Why?"), timeout_s=30, search=True)
    answer = await models.ask(model, round_prompt("Why?"), timeout_s=30, search=True)

    assert answer.cost_usd == pytest.approx(0.5, abs=0.0001)


@streamed_or_not
@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0.25, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.25}}, 0.25),
        ({"cost": 0, "cost_details": {"upstream_inference_cost": 0.25}}, 0.25),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.25}}, 0.26),
        ({"cost": 0}, 0),
    ],
)
async def test_openrouters_own_figure_counts_with_what_an_upstream_key_paid(
    ask, providers, usage, cost, params
):
    providers.script(ROUTED, Reply("Yes.", usage=usage))

    assert (await ask(ROUTED, params=params)).cost_usd == pytest.approx(cost)


@streamed_or_not
async def test_xais_own_figure_counts(ask, providers, params):
    providers.script(GROK, Reply("Yes.", usage={"cost_in_usd_ticks": 2_500_000_000}))

    assert (await ask(GROK, params=params)).cost_usd == pytest.approx(0.25)


@pytest.mark.parametrize(("name", "link"), [(ROUTED, LINK), (GROK, "https://x.com/i/status/1")])
async def test_a_search_that_the_reply_does_not_price_is_estimated(ask, providers, name, link):
    providers.script(name, Reply("Yes.", citations=[link]))

    answer = await ask(name, search=True)

    assert answer.cost_usd > 0.005 and answer.cost_is_estimate


async def test_a_call_that_times_out_is_counted_at_an_estimate(ask, models, providers, monkeypatch):
    deadline, usual_timeout = asyncio.timeout(None), asyncio.timeout
    monkeypatch.setattr(
        asyncio, "timeout", lambda seconds: deadline if seconds == 300 else usual_timeout(seconds)
    )

    def let_the_time_run_out(request):
        deadline.reschedule(0)
        return Reply(fault="drip")

    providers.respond = let_the_time_run_out
    failure = await ask(GPT, timeout_s=300)

    assert failure.cause == Cause.TIMEOUT and failure.cost_is_estimate
    assert failure.cost_usd == pytest.approx(models.estimate_usd(ModelConfig(model=GPT), 30), rel=0.01)


async def test_a_rejected_call_costs_nothing(ask, providers):
    providers.respond = lambda request: Reply(status=500)

    assert (await ask(GPT)).cost_usd is None


def test_a_call_is_estimated_from_its_prompt_and_a_typical_answer(models):
    claude, ours = ModelConfig(model=CLAUDE), ModelConfig(model=OURS, prices={"input": 1, "output": 2})

    assert models.estimate_usd(claude, 40_000) == pytest.approx(10_000 * 4e-6 + 2000 * 20e-6)
    assert models.estimate_usd(claude, 40_000, search=True) > models.estimate_usd(claude, 40_000) + 0.03
    assert models.estimate_usd(ours, 40_000) == pytest.approx(0.014)
    assert models.estimate_usd(ModelConfig(model=OURS), 40_000) is None


@pytest.mark.parametrize(
    ("model", "api_base", "api_key_env", "is_hosted"),
    [
        ("azure/our-deployment", "https://ours.openai.azure.com", "KEY", True),
        ("azure/our-deployment", "https://10.0.0.4", None, True),
        ("bedrock/arn:aws:bedrock:profile/ours", None, None, True),
        ("anthropic/claude-of-next-year", None, None, True),
        (OURS, None, None, True),
        (OURS, "https://api.reseller.example/v1", "KEY", True),
        (OURS, "https://llm.ours.example/v1", None, False),
        (OURS, "http://192.168.1.20:8000/v1", "KEY", False),
        (OURS, "http://vllm:8000/v1", "KEY", False),
        (OURS, "http://llm.default.svc.cluster.local/v1", "KEY", False),
        ("hosted_vllm/ours", "https://llm.ours.example/v1", "KEY", False),
        ("ollama/ours:8b", None, None, False),
    ],
)
def test_only_a_hosted_model_without_a_list_price_gets_the_cautious_one(
    model, api_base, api_key_env, is_hosted
):
    seat = ModelConfig(model=model, api_base=api_base, api_key_env=api_key_env)

    assert Models({"KEY": "a-key"}).prices(seat) == (CAUTIOUS_PRICES if is_hosted else None)


async def test_a_call_at_the_cautious_price_counts_as_an_estimate(ask):
    answer = await ask("anthropic/claude-of-next-year")

    assert answer.cost_usd == pytest.approx((10 * answer.input_tokens + 50 * answer.output_tokens) / 1e6)
    assert answer.cost_is_estimate


def test_the_cautious_price_is_over_twice_that_of_any_default_model():
    for provider, known in known_providers().items():
        for name in known.defaults:
            prices = Models({}).prices(ModelConfig(model=f"{provider}/{name}"))
            assert 2 * prices.input < CAUTIOUS_PRICES.input and 2 * prices.output < CAUTIOUS_PRICES.output
