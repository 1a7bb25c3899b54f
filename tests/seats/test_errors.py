"""An error gets the advice that fits it, with the provider's own words beside ours."""

import json
from contextlib import aclosing

import pytest

from bot.config import ModelConfig
from bot.seats import Models, call
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Exchange
from bot.seats.failures import AttemptError, fault_in
from bot.seats.notices import NeedsPackage, NotReached
from bot.table.model_call import Cause, Prompt
from tests.support.providers import Reply

GPT, GEMINI, ROUTED = "openai/gpt-6.2-sol", "gemini/gemini-pro-latest", "openrouter/openai/gpt-6.2-sol"
NO_QUOTA = (
    "You exceeded your current quota, please check your plan and billing details. For more information on "
    "this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits. To monitor your current usage, "
    "head to: https://ai.dev/usage.\n* Quota exceeded for metric: requests, limit: 0, model: gemini-pro"
)
UPSTREAM = {"raw": json.dumps({"error": {"message": "Unsupported parameter: top_k"}})}


@pytest.mark.parametrize(
    ("model", "reply", "cause", "advice", "said"),
    [
        (GPT, Reply(status=401), Cause.BAD_KEY, "OPENAI_API_KEY", "Incorrect API key provided"),
        (
            GPT,
            Reply(status=403, message="Country, region, or territory not supported"),
            Cause.BAD_REQUEST,
            "does not serve",
            "Country, region",
        ),
        (
            GEMINI,
            Reply(status=400, message="User location is not supported for the API use."),
            Cause.BAD_REQUEST,
            "does not serve",
            "User location",
        ),
        (
            ROUTED,
            Reply(status=404, body={"error": {"message": "No endpoints found matching your data policy"}}),
            Cause.BAD_REQUEST,
            "privacy settings",
            "your data policy",
        ),
        (GEMINI, Reply(status=429, message=NO_QUOTA), Cause.NO_CREDIT, "no quota", "You exceeded"),
        (
            ROUTED,
            Reply(status=400, body={"error": {"message": "Provider returned error", "metadata": UPSTREAM}}),
            Cause.BAD_REQUEST,
            "not accepted",
            "Provider returned error: Unsupported parameter: top_k",
        ),
        (
            GPT,
            Reply(body={"base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}),
            Cause.NO_CREDIT,
            "no credit",
            "insufficient balance",
        ),
        (
            GPT,
            Reply(body={"base_resp": {"status_code": 1004, "status_msg": "login fail"}}),
            Cause.BAD_KEY,
            "did not accept the key",
            "login fail",
        ),
    ],
)
async def test_an_error_gets_its_true_cause_at_once(ask, providers, model, reply, cause, advice, said):
    providers.respond = lambda request: reply

    failure = await ask(model)

    ours, _, theirs = str(failure.detail).partition("The provider said")
    assert (failure.cause, len(providers.requests)) == (cause, 1)
    assert advice in ours and said in theirs


async def test_a_rejected_dashscope_key_points_to_the_other_regions(providers):
    environ = {"DASHSCOPE_API_KEY": "of-another-region", "DASHSCOPE_API_BASE": providers.base("openai")}
    async with aclosing(Models(environ)) as models:
        model = ModelConfig(model="dashscope/qwen4-max")
        failure = await models.ask(model, Prompt(system="", user="Hello?"), timeout_s=30)

    assert failure.cause == Cause.BAD_KEY and "DASHSCOPE_API_BASE" in str(failure.detail)


@pytest.mark.parametrize("param", ["extra_headers", "headers"])
async def test_a_gateways_refusal_is_quoted_without_the_seats_headers(ask, providers, param):
    providers.script(GPT, Reply(status=403, message="The pass hunter-22 has expired"))

    failure = await ask(GPT, params={param: {"X-Pass": "hunter-22"}})

    assert "The pass … has expired" in str(failure.detail)


def test_vertex_names_the_package_that_it_needs(monkeypatch):
    monkeypatch.setattr("bot.seats.models.is_installed", lambda module: False)

    failure = Models({}).check(ModelConfig(model="vertex_ai/gemini-pro-latest"))

    assert "litellm[google]" in str(failure.detail)


def test_azures_entra_sign_in_names_the_package_that_litellm_could_not_import():
    endpoint = Endpoint(ModelConfig(model="azure/our-deployment"), {})

    error = fault_in(Exchange(None), ModuleNotFoundError("No module named 'azure'"), endpoint, search=False)

    assert isinstance(error.detail, NeedsPackage) and "'azure'" in str(error.detail)
    assert not error.temporary


def test_a_busy_provider_is_given_a_minute_and_never_more_than_the_deadline_allows():
    busy = AttemptError(Cause.RATE_LIMIT, NotReached(), temporary=True, busy=True)

    assert 60 <= call.retry_wait_s(busy, 1, 300) + call.retry_wait_s(busy, 2, 290) <= 90
    assert call.retry_wait_s(busy, 2, 30) <= 10
