"""Azure's deployments and Bedrock's profiles, whose names say nothing of their models."""

import pytest

from bot.config import Config, ModelConfig
from bot.seats import Models, build_roster
from bot.seats.pricing import CAUTIOUS_PRICES
from bot.table.model_call import Cause, Prompt
from tests.support.providers import Reply

ARN = "arn:aws:bedrock:us-east-1:123456789012"
PROFILE = f"bedrock/converse/{ARN}:application-inference-profile/abc"
CLAUDE = "bedrock/us.anthropic.claude-opus-5-5"
PROMPT = Prompt(system="Be brief.", user="A packet. A question?", cached_prefix="A packet.")
ROLE = {"aws_access_key_id": "an-id", "aws_secret_access_key": "a-secret"}


@pytest.fixture
async def bedrock(providers):
    """Asks a model on Bedrock, with a key unless the params hold a role."""
    models = Models({"AWS_BEDROCK_RUNTIME_ENDPOINT": providers.base("bedrock"), "KEY": providers.key})

    async def ask(model, base_model="", **params):
        config = ModelConfig(
            model=model,
            base_model=base_model,
            api_base=providers.base("bedrock"),
            api_key_env=None if "aws_access_key_id" in params else "KEY",
            params=params | {"aws_region_name": "us-east-1"},
        )
        return await models.ask(config, PROMPT, timeout_s=30)

    yield ask
    await models.aclose()


@pytest.mark.parametrize(
    ("model", "base_model", "same_as", "family"),
    [
        ("azure/prod-chat", "gpt-6.2-sol", "azure/gpt-6.2-sol", "GPT"),
        ("azure/prod-chat", "azure/eu/gpt-6.2-sol", "azure/eu/gpt-6.2-sol", "GPT"),
        ("azure/prod-chat", "openai/gpt-6.2-sol", "azure/gpt-6.2-sol", "GPT"),
        ("azure/gpt5_series/gpt-6.2-sol", "", "azure/gpt-6.2-sol", "GPT"),
        ("litellm_proxy/smart", "anthropic/claude-opus-5-5", "anthropic/claude-opus-5-5", "Claude"),
        (PROFILE, "us.anthropic.claude-opus-5-5", CLAUDE, "Claude"),
        (PROFILE, CLAUDE, CLAUDE, "Claude"),
        (PROFILE, "claude-opus-5-5", "bedrock/anthropic.claude-opus-5-5", "Claude"),
        ("bedrock/converse/us.anthropic.claude-opus-5-5", "", CLAUDE, "Claude"),
        (f"bedrock/{ARN}:inference-profile/us.anthropic.claude-opus-5-5", "", CLAUDE, "Claude"),
    ],
)
async def test_a_seat_gets_the_facts_of_its_underlying_model(model, base_model, same_as, family):
    config = Config(seats=[{"label": "Ours", "model": model, "base_model": base_model}], host={})
    roster, models, known = await build_roster(config, {}), Models({}), ModelConfig(model=same_as)

    for each in (*roster.seats, roster.host):
        assert each.family == family and models.sees_pictures(each)
        assert models.input_tokens(each) == models.input_tokens(known) > 100_000
        assert models.prices(each) == models.prices(known) != CAUTIOUS_PRICES


def test_a_server_of_ones_own_stays_free_whatever_its_model():
    seat = ModelConfig(model="hosted_vllm/ours", base_model="groq/openai/gpt-oss-120b")

    assert Models({}).input_tokens(seat) and Models({}).prices(seat) is None


def test_the_underlying_model_is_named_in_one_place():
    with pytest.raises(ValueError, match="set base_model beside model"):
        ModelConfig(model="azure/prod-chat", params={"base_model": "gpt-6.2-sol"})


async def test_a_deployment_is_called_by_its_own_name_and_priced_as_its_model(ask, providers):
    answer = await ask("azure/prod-chat", base_model="gpt-6.2-sol", params={"reasoning_effort": "low"})

    (request,) = providers.requests
    assert (request.model, request.body["reasoning_effort"]) == ("prod-chat", "low")
    assert answer.cost_usd == pytest.approx(answer.input_tokens * 2e-6 + answer.output_tokens * 1e-5)


async def test_a_profile_gets_its_models_length_limit_cache_mark_and_price(bedrock, providers):
    answer = await bedrock(PROFILE, "us.anthropic.claude-opus-5-5")

    (request,) = providers.requests
    assert request.model.endswith("profile/abc") and request.body["inferenceConfig"] == {"maxTokens": 32_000}
    assert "cachePoint" in request.body["messages"][0]["content"][1]
    assert answer.cost_usd == pytest.approx(answer.input_tokens * 4.4e-6 + answer.output_tokens * 2.2e-5)


async def test_a_role_without_rights_is_not_told_to_find_a_key(bedrock):
    failure = await bedrock(CLAUDE, **ROLE)

    assert failure.cause is Cause.BAD_KEY and "API_KEY" not in str(failure)
    assert "its role may use" in str(failure) and "not authorized to perform" in str(failure)


@pytest.mark.parametrize("reason", ["malformed_model_output", "malformed_tool_use"])
async def test_a_broken_answer_from_bedrock_is_asked_for_again(bedrock, providers, reason):
    providers.script(CLAUDE, Reply("Half an", finish=reason), "A whole answer.")

    assert (await bedrock(CLAUDE)).text == "A whole answer."


@pytest.mark.parametrize("reason", ["max_tokens", "model_context_window_exceeded"])
async def test_an_answer_that_bedrock_cut_is_marked(bedrock, providers, reason):
    providers.script(CLAUDE, Reply("Half an", finish=reason))

    assert (await bedrock(CLAUDE)).truncated
