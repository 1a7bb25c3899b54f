"""What a prompt can carry besides its text: a schema for the answer, and pictures."""

import copy
import json
import re
from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from bot.config import ModelConfig
from bot.synthesis import form
from bot.table.model_call import Cause, Prompt
from tests.support.providers import Reply

SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"type": "string"}},
    "required": ["verdict"],
    "additionalProperties": False,
}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
FOR_JSON = Prompt(system="Answer in JSON.", user="Postgres or SQLite?", schema=SCHEMA)
WITH_PICTURE = Prompt(system="Be brief.", user="What is this?", images=(f"data:image/png;base64,{PIXEL}",))


@pytest.mark.parametrize(
    "model",
    [
        "anthropic/claude-opus-5-5",
        "openai/gpt-6.2-sol",
        "openai/our-own-model",
        "gemini/gemini-pro-latest",
        "openrouter/openai/gpt-6.2-sol",
        "ollama/qwen3:8b",
    ],
)
async def test_a_schema_is_sent_and_left_out_once_the_provider_rejects_it(models, providers, model):
    before = copy.deepcopy(SCHEMA)
    providers.script(model, Reply(status=400), '{"verdict": "Postgres"}')

    answer = await models.ask(ModelConfig(model=model), FOR_JSON, timeout_s=30)

    assert answer.text == '{"verdict": "Postgres"}'
    assert ["verdict" in json.dumps(request.body) for request in providers.requests] == [True, False]
    assert not any("tools" in request.body for request in providers.requests)
    assert before == SCHEMA


@pytest.mark.parametrize(
    ("model", "limits"),
    [
        ("anthropic/claude-opus-5-5", {"pattern", "minItems"}),
        ("openai/gpt-6.2-sol", {"pattern", "minItems"}),
        ("gemini/gemini-pro-latest", {"enum", "minItems"}),
        ("openrouter/openai/gpt-6.2-sol", {"enum"}),
        ("ollama/qwen3:8b", {"enum", "pattern", "minItems", "maxItems"}),
    ],
)
async def test_each_provider_gets_the_limits_that_its_strict_mode_takes(models, providers, model, limits):
    schema = form.fields(point=form.TEXT, cites=form.list_of(form.sentence_number(["A1"]), least=2))

    await models.ask(ModelConfig(model=model), replace(FOR_JSON, schema=schema), timeout_s=30)

    sent = json.dumps(providers.requests[0].body)
    assert set(re.findall(r'"(enum|pattern|minItems|maxItems)"', sent)) == limits
    assert ('"minItems": 2' in sent) == ("maxItems" in limits)


@pytest.mark.parametrize(("params", "temperature"), [({}, 0.1), ({"temperature": 0.6}, 0.6)])
async def test_ollama_fills_in_a_form_without_varying_its_words(models, providers, params, temperature):
    await models.ask(ModelConfig(model="ollama/qwen3:8b", params=params), FOR_JSON, timeout_s=30)

    options = providers.requests[0].body["options"]
    assert (options["temperature"], options["repeat_penalty"]) == (temperature, 1.0)


async def test_a_request_that_is_rejected_without_its_schema_too_fails(models, providers):
    providers.respond = lambda request: Reply(status=400)

    failure = await models.ask(ModelConfig(model="openai/gpt-6.2-sol"), FOR_JSON, timeout_s=30)

    assert (failure.cause, len(providers.requests)) == (Cause.BAD_REQUEST, 2)


@pytest.mark.parametrize(
    ("model", "base", "sent"),
    [
        ("deepseek/deepseek-v4-pro", "openai", {"type": "json_object"}),
        ("minimax/MiniMax-M3", "openai", None),
        ("anthropic/claude-of-next-year", "anthropic", None),
    ],
)
async def test_a_provider_that_takes_no_schema_is_sent_none(models, providers, model, base, sent):
    config = ModelConfig(model=model, api_base=providers.base(base), api_key_env="OPENAI_API_KEY")

    await models.ask(config, FOR_JSON, timeout_s=30)

    [request] = providers.requests
    assert request.body.get("response_format") == sent and "verdict" not in json.dumps(request.body)


@pytest.mark.parametrize(
    ("settings", "sees"),
    [
        ({"model": "anthropic/claude-opus-5-5"}, True),
        ({"model": "openai/gpt-6.2-sol"}, True),
        ({"model": "gemini/gemini-pro-latest"}, True),
        ({"model": "openrouter/deepseek/deepseek-v4-pro"}, False),
        ({"model": "openai/gpt-6.2-sol", "sees_pictures": False}, False),
        ({"model": "ollama/gemma3"}, False),
        ({"model": "ollama/gemma3", "sees_pictures": True}, True),
        ({"model": "openai/our-own-model", "sees_pictures": True}, True),
    ],
)
async def test_pictures_go_only_to_a_model_that_sees(models, providers, settings, sees):
    model = ModelConfig(**settings)

    await models.ask(model, WITH_PICTURE, timeout_s=30)

    [request] = providers.requests
    assert (models.sees_pictures(model), PIXEL in json.dumps(request.body)) == (sees, sees)
    assert request.user == "What is this?"


@pytest.mark.parametrize("stream", [False, True])
async def test_an_empty_reply_to_a_schema_is_asked_again_without_it(models, providers, stream):
    """LM Studio puts a reasoning model's JSON among its reasoning."""
    filled = '{"verdict": "Postgres"}'
    providers.respond = lambda r: Reply(reasoning=filled) if "response_format" in r.body else filled
    server = {"api_base": providers.base("openai"), "api_key_env": "OPENAI_API_KEY"}
    model = ModelConfig(model="lm_studio/qwen3.5", params={"stream": stream}, **server)

    with capture_logs() as logged:
        answer = await models.ask(model, FOR_JSON, timeout_s=30)

    assert answer.text == filled and len(providers.requests) == 2
    assert [each["changed"] for each in logged if each["event"] == "model fallback"] == [["response_format"]]


@pytest.mark.parametrize(("reply", "calls"), [(Reply(), 2), (Reply(None, finish="length"), 1)])
async def test_an_empty_reply_is_not_paid_for_again_and_again(models, providers, reply, calls):
    providers.respond = lambda request: reply

    failure = await models.ask(ModelConfig(model="openai/our-own-model"), FOR_JSON, timeout_s=30)

    assert failure.cause is Cause.EMPTY and len(providers.requests) == calls


async def test_claudes_schema_goes_beside_its_effort(models, providers):
    model = ModelConfig(model="anthropic/claude-opus-5-5", params={"reasoning_effort": "low"})

    await models.ask(model, FOR_JSON, timeout_s=30)

    (request,) = providers.requests
    assert request.body["output_config"] == {
        "effort": "low",
        "format": {"type": "json_schema", "schema": SCHEMA},
    }


@pytest.mark.parametrize(
    ("status", "refusal", "sent"),
    [
        (400, "Too many images provided.  This model supports up to 3 images", 3),
        (400, "Total number of images exceeds the maximum allowed of 8.", 8),
        (400, "At most 1 image(s) may be provided in one request.", 1),
        (
            400,
            "Too many images in request: 10 images provided, but the model supports a maximum of 9 images.",
            9,
        ),
        (500, "too many images in the message, max allowed is 4", 4),
        (400, "Too many images.", 0),
        (400, "image exceeds 5 MB maximum: 7340032 bytes > 5242880 bytes", 0),
        (404, "No endpoints found that support image input", 0),
    ],
)
async def test_a_model_gets_as_many_pictures_as_it_takes_and_is_told(
    models, providers, status, refusal, sent
):
    providers.script("ours", Reply(status=status, message=refusal), "A chart.")
    model, prompt = ModelConfig(model="openai/ours", sees_pictures=True), WITH_PICTURE

    answer = await models.ask(model, replace(prompt, images=prompt.images * 10), timeout_s=30)

    assert (answer.text, answer.pictures_left_out) == ("A chart.", 10 - sent)
    assert [request.pictures for request in providers.requests] == [10, sent]
    assert (f"Only the first {sent} of the 10 pictures" in providers.requests[1].user) == (sent > 0)


@pytest.mark.parametrize(
    "model", ["openai/gpt-6.2-sol", "openrouter/openai/gpt-6.2-sol", "azure/gpt-6.2-sol"]
)
@pytest.mark.parametrize("schema", [None, SCHEMA])
async def test_gpt_is_charged_for_caching_only_what_will_come_again(models, providers, model, schema):
    packet = "A long packet. " * 500
    once = Prompt(system="Answer in JSON.", user=f"{packet}And a question?", schema=schema)

    for prompt in (once, *[replace(once, cached_prefix=packet)] * 2):
        await models.ask(ModelConfig(model=model), prompt, timeout_s=30)

    cached = [(bool(each.cache_written_tokens), bool(each.cached_tokens)) for each in providers.requests]
    assert cached == [(False, False), (True, False), (False, True)]


async def test_an_azure_version_that_knows_no_cache_options_is_asked_without_them(ask, providers):
    refusal = Reply(status=400, message="Unrecognized request argument supplied: prompt_cache_options")
    providers.script("gpt-6.2-sol", refusal, "Postgres.")

    assert (await ask("azure/gpt-6.2-sol")).text == "Postgres."
    assert ["prompt_cache_options" in each.body for each in providers.requests] == [True, False]


SIMPLE = replace(FOR_JSON, is_simple=True)


def effort_in(request):
    """The reasoning effort in a request of any wire format, or None."""
    found = re.search(r'(?:effort|thinkingLevel|thinking_level)": "(\w+)"', json.dumps(request.body))
    return found and found[1]


@pytest.mark.parametrize(
    ("model", "params", "effort"),
    [
        ("anthropic/claude-opus-5-5", {}, "low"),
        ("openai/gpt-6.2-sol", {}, "low"),
        ("openai/gpt-5", {}, "minimal"),
        ("openai/gpt-5.1", {}, "none"),
        ("gemini/gemini-pro-latest", {}, "low"),
        ("xai/grok-4.7", {}, "low"),
        ("xai/grok-4", {}, None),  # It reasons, but LiteLLM refuses the parameter for it.
        ("groq/openai/gpt-oss-120b", {}, "low"),
        ("openrouter/anthropic/claude-opus-5.5", {}, "low"),
        ("openrouter/openai/gpt-6.2-sol", {}, "low"),
        ("openrouter/google/gemini-4-hydrogen", {}, "low"),
        ("openai/gpt-6.2-sol", {"reasoning_effort": "high"}, "high"),
        ("openrouter/openai/gpt-6.2-sol", {"extra_body": {"reasoning": {"effort": "high"}}}, "high"),
        ("anthropic/claude-haiku-4-5", {}, None),  # Any effort would switch its thinking on.
        ("openai/gpt-4o", {}, None),
        ("ollama/qwen3:8b", {}, None),
    ],
)
async def test_a_simple_prompt_gets_the_lowest_effort_unless_the_seat_sets_one(
    models, providers, model, params, effort
):
    for prompt in (SIMPLE, FOR_JSON):
        await models.ask(ModelConfig(model=model, params=params), prompt, timeout_s=30)

    assert list(map(effort_in, providers.requests)) == [effort, effort if params else None]
    assert "budget_tokens" not in json.dumps(providers.requests[0].body)


@pytest.mark.parametrize(
    ("refusals", "keeps_schema"),
    [(["Unsupported value: 'reasoning_effort' does not support 'low'."], True), (["No.", "No."], False)],
)
async def test_a_model_that_refuses_the_effort_is_asked_without_it(models, providers, refusals, keeps_schema):
    model = "openai/gpt-6.2-sol"
    providers.script(model, *(Reply(message=each, status=400) for each in refusals), "{}")

    answer = await models.ask(ModelConfig(model=model), SIMPLE, timeout_s=30)

    last = providers.requests[-1]
    assert (answer.text, effort_in(last), "response_format" in last.body) == ("{}", None, keeps_schema)
