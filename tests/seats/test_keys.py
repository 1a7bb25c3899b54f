"""A provider's key goes only to that provider, and a question only to the region of its key."""

import os
from contextlib import aclosing

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import ValidationError

from bot.config import Config, ModelConfig
from bot.seats import Models, build_roster, catalog
from bot.seats.catalog import Endpoint
from bot.table.model_call import Answer, Cause, Prompt

ELSEWHERE = "https://llm.example.com/v1"
PROMPT = Prompt(system="", user="Which vendor?")
ANSWER = {
    "choices": [{"index": 0, "message": {"role": "assistant", "content": "A."}, "finish_reason": "stop"}]
}


@pytest.fixture
async def server():
    """Notes every request whole. Under /REGION/ it accepts only the key `key-of-REGION`."""

    async def handle(request):
        server.seen.append(
            f"{request.method} {request.path_qs} {dict(request.headers)} {await request.text()}"
        )
        if request.headers.get("Authorization") == f"Bearer key-of-{request.path.split('/')[1]}":
            return web.json_response(ANSWER)
        return web.json_response({"error": {"message": "Incorrect API key provided."}}, status=401)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    async with TestServer(app, host="127.0.0.1") as server:
        server.seen = []
        server.address = str(server.make_url("")).rstrip("/")
        yield server


@pytest.fixture
def ask(monkeypatch):
    """The variables go into the real environment, where LiteLLM would find them too."""

    async def ask(environ, **settings):
        for name, value in environ.items():
            monkeypatch.setenv(name, value)
        async with aclosing(Models(os.environ)) as models:
            search = settings["model"].startswith("perplexity/")
            return await models.ask(ModelConfig(**settings), PROMPT, timeout_s=30, search=search)

    return ask


@pytest.mark.parametrize(
    "provider", [*catalog.providers(), "together_ai", "cohere_chat", "fireworks_ai", "meta_llama", "bedrock"]
)
async def test_a_seats_own_address_is_sent_no_providers_key(server, ask, provider):
    variables = [key for known in catalog.providers().values() for key in known.keys]
    variables += ["TOGETHER_AI_API_KEY", "COHERE_API_KEY", "FIREWORKS_API_KEY", "LLAMA_API_KEY"]
    variables += ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
    name = "anthropic.claude-opus-5-v1:0" if provider == "bedrock" else "ours"

    failure = await ask(
        dict.fromkeys(variables, "hunter2"), model=f"{provider}/{name}", api_base=server.address
    )

    assert server.seen and "hunter2" not in str(server.seen)
    assert failure.cause == Cause.BAD_KEY and "api_key_env" in str(failure.detail)


@pytest.mark.parametrize("provider", ["hosted_vllm", "litellm_proxy", "lm_studio", "custom_openai", "nebius"])
async def test_a_provider_with_no_key_is_not_sent_openais(server, ask, provider):
    environ = {"OPENAI_API_KEY": "hunter2", f"{provider.upper()}_API_BASE": server.address}

    await ask(environ, model=f"{provider}/ours", api_base=server.address)

    assert server.seen and "hunter2" not in str(server.seen)


@pytest.mark.parametrize("provider", ["azure", "azure_ai", "hosted_vllm", "litellm_proxy", "databricks"])
async def test_a_provider_with_no_fixed_address_is_sent_its_key(server, ask, provider):
    await ask({f"{provider.upper()}_API_KEY": "its-key"}, model=f"{provider}/ours", api_base=server.address)

    assert "its-key" in server.seen[0]


@pytest.mark.parametrize(
    ("model", "address", "environ", "is_sent"),
    [
        ("openai/x", "https://api.openai.com/v1", {"OPENAI_BASE_URL": ELSEWHERE}, True),
        ("openai/x", "https://eu.api.openai.com/v1", {}, True),
        ("openai/x", ELSEWHERE, {"OPENAI_API_BASE": f"{ELSEWHERE}/"}, True),
        ("together_ai/x", ELSEWHERE, {"TOGETHER_AI_API_BASE": ELSEWHERE}, True),
        ("azure/x", "https://two.openai.azure.com", {"AZURE_API_BASE": "https://one.openai.azure.com"}, True),
        ("openai/x", "http://api.openai.com/v1", {}, False),
        ("openai/x", "https://api.openai.com.example.com/v1", {}, False),
        ("openai/x", "https://api.openai.com@example.com/v1", {}, False),
        ("openai/x", "https://openrouter.ai/api/v1", {}, False),
        (
            "openai/x",
            "https://gateway.example.com/b",
            {"OPENAI_BASE_URL": "https://gateway.example.com/a"},
            False,
        ),
        ("hosted_vllm/x", ELSEWHERE, {"HOSTED_VLLM_API_BASE": "https://gpu.example.com/v1"}, False),
        (f"huggingface/{ELSEWHERE}", None, {}, False),
    ],
)
def test_which_addresses_are_the_providers(model, address, environ, is_sent):
    key = {f"{model.partition('/')[0].upper()}_API_KEY": "k"}

    assert bool(Endpoint(ModelConfig(model=model, api_base=address), environ | key).key) is is_sent


@pytest.mark.parametrize(
    "params",
    [
        *({name: ELSEWHERE} for name in ("api_base", "base_url", "azure_endpoint", "deployment_url", "url")),
        *(
            {name: ELSEWHERE}
            for name in ("aws_bedrock_runtime_endpoint", "aws_sts_endpoint", "sagemaker_base_url")
        ),
        *({name: "example.com/"} for name in ("aws_region_name", "vertex_location")),
        {"use_litellm_proxy": True},
        {"deployment_id": "ours"},
        {"model_list": [{"litellm_params": {"api_base": ELSEWHERE}}]},
    ],
    ids=lambda params: next(iter(params)),
)
def test_params_cannot_set_an_address(params):
    with pytest.raises(ValidationError, match=next(iter(params))):
        ModelConfig(model="openai/x", params=params)


def test_a_provider_that_always_signs_in_takes_no_other_address():
    model = ModelConfig(model="gigachat/x", api_base=ELSEWHERE)

    assert "GIGACHAT_API_BASE" in str(Models({}).check(model).detail)
    assert Models({"GIGACHAT_API_BASE": ELSEWHERE}).check(model) is None


@pytest.mark.parametrize("provider", ["hosted_vllm", "litellm_proxy", "lm_studio", "custom_openai"])
def test_a_server_of_ones_own_with_no_address_is_not_taken_for_openai(provider):
    assert "Set api_base" in str(Models({}).check(ModelConfig(model=f"{provider}/x")).detail)


async def test_a_host_at_another_address_does_not_inherit_the_first_seats_credentials():
    params = {"extra_headers": {"X-Key": "hunter2"}, "seed": 1}
    seats = [{"label": "GPT", "model": "openai/x", "api_key_env": "MY_KEY", "params": params}]
    environ = {"MY_KEY": "k", "OPENAI_API_KEY": "k"}

    host = (await build_roster(Config(seats=seats, host={"api_base": ELSEWHERE}), environ)).host

    assert (Endpoint(host, environ).key, host.params) == (None, {"seed": 1})


@pytest.fixture
def regions(server, monkeypatch):
    addresses = tuple(f"{server.address}/{region}" for region in ("intl", "us", "cn"))
    dashscope = catalog.providers()["dashscope"].model_copy(update={"regions": addresses})
    monkeypatch.setitem(catalog.providers(), "dashscope", dashscope)


def requests_in(server):
    return [" ".join(each.split()[:2]) for each in server.seen]


async def test_a_dashscope_keys_region_is_found_once_and_only_it_gets_the_question(server, regions):
    model = ModelConfig(model="dashscope/qwen4-max")
    async with aclosing(Models({"DASHSCOPE_API_KEY": "key-of-us"})) as models:
        answers = [await models.ask(model, PROMPT, timeout_s=30) for _ in range(2)]

    assert all(isinstance(answer, Answer) for answer in answers)
    assert requests_in(server) == ["GET /intl/models", "GET /us/models", *["POST /us/chat/completions"] * 2]
    assert PROMPT.user not in str(server.seen[:2])


async def test_a_dashscope_key_of_no_region_sends_the_question_nowhere(server, regions, ask):
    failure = await ask({"DASHSCOPE_API_KEY": "revoked"}, model="dashscope/qwen4-max")

    assert failure.cause == Cause.BAD_KEY and "DASHSCOPE_API_BASE" in str(failure.detail)
    assert len(server.seen) == 3 and PROMPT.user not in str(server.seen)


async def test_a_dashscope_address_that_is_set_is_the_only_one_tried(server, regions, ask):
    environ = {"DASHSCOPE_API_KEY": "key-of-cn", "DASHSCOPE_API_BASE": f"{server.address}/cn"}

    await ask(environ, model="dashscope/qwen4-max")

    assert requests_in(server) == ["POST /cn/chat/completions"]
