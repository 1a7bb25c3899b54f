import asyncio
import logging
import socket
from importlib.metadata import requires, version

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from bot.config import ModelConfig
from bot.seats import Models
from bot.seats.call import MAX_ANSWER_CHARS
from bot.table.model_call import Answer, Cause, Prompt
from tests.support.providers import Reply

CLAUDE, GPT, GEMINI = "anthropic/claude-opus-5-5", "openai/gpt-6.2-sol", "gemini/gemini-pro-latest"
BY_RESPONSES, ROUTED = "openai/gpt-5.5-pro", "openrouter/deepseek/deepseek-v4-pro"
PAID = [CLAUDE, GPT, GEMINI, BY_RESPONSES, ROUTED, "xai/grok-4.7"]

paid_models = pytest.mark.parametrize("model", PAID)
streamed_or_not = pytest.mark.parametrize("params", [{}, {"stream": True}], ids=["whole", "streamed"])


@paid_models
@streamed_or_not
async def test_a_model_gets_the_prompt_alone_and_its_answer_has_a_cost(ask, providers, model, params):
    text = "Postgres, for its concurrent writes. Постгрес 🐘. " * 5 + "That is all."
    providers.script(model, Reply(text, reasoning="Let me think about locks."))

    answer = await ask(model, params=params)

    assert (answer.text, answer.truncated, answer.searched) == (text, False, ())
    assert answer.cost_usd > 0 and answer.seconds > 0
    [request] = providers.requests
    assert (request.system, request.user) == ("Be brief.", "Postgres or SQLite?")
    assert request.streamed == bool(params)
    assert (answer.model, answer.input_tokens) == (request.model, request.tokens)
    assert answer.output_tokens == Reply(text).tokens
    assert not {"tools", "temperature", "plugins"} & set(request.body)


@paid_models
@streamed_or_not
@pytest.mark.parametrize(
    ("reply", "cause", "attempts"),
    [
        (Reply(status=400), Cause.BAD_REQUEST, 1),
        (Reply(status=401), Cause.BAD_KEY, 1),
        (Reply(status=402), Cause.NO_CREDIT, 1),
        (Reply(status=404), Cause.UNKNOWN_MODEL, 1),
        (Reply(status=429), Cause.RATE_LIMIT, 3),
        (Reply(status=500), Cause.PROVIDER_ERROR, 3),
        (Reply(fault="too_long"), Cause.TOO_LONG, 1),
        (Reply(fault="refusal"), Cause.REFUSED, 1),
        (Reply(fault="no_choices"), Cause.EMPTY, 1),
        (Reply(None, finish="length"), Cause.EMPTY, 1),
        (Reply("<think>Still weighing it"), Cause.EMPTY, 1),
        (Reply("Half an answer. " * 20, fault="cut"), Cause.CUT_OFF, 3),
        (Reply(fault="endless"), Cause.CUT_OFF, 1),
        (Reply(fault="web_page"), Cause.PROVIDER_ERROR, 1),
    ],
    ids=lambda value: f"{value.fault or value.status}" if isinstance(value, Reply) else None,
)
async def test_a_fault_gets_its_plain_cause(ask, providers, model, params, reply, cause, attempts):
    providers.respond = lambda request: reply

    failure = await ask(model, params=params)

    assert (failure.cause, len(providers.requests)) == (cause, attempts), failure
    assert str(failure.detail).endswith(".") and "\n" not in str(failure.detail)


@paid_models
async def test_a_stream_that_closes_early_is_not_passed_off_as_whole(ask, providers, model):
    providers.respond = lambda request: Reply("Half an answer. " * 40, fault="unfinished")

    assert (await ask(model, params={"stream": True})).cause == Cause.CUT_OFF


@paid_models
@streamed_or_not
async def test_an_answer_at_its_length_limit_is_kept_and_marked(ask, providers, model, params):
    providers.script(model, Reply("Postgres, because", finish="length"))

    answer = await ask(model, params=params)

    assert (answer.text, answer.truncated) == ("Postgres, because", True)


@streamed_or_not
async def test_a_drip_ends_at_the_deadline(ask, providers, params):
    providers.script(GPT, Reply(fault="drip"))

    assert (await ask(GPT, params=params, timeout_s=0.3)).cause == Cause.TIMEOUT


async def test_an_enormous_answer_is_shortened_and_marked(ask, providers):
    providers.script(GPT, "word " * MAX_ANSWER_CHARS)

    answer = await ask(GPT)

    assert (len(answer.text), answer.truncated) == (MAX_ANSWER_CHARS, True)


async def test_passing_faults_are_retried_no_sooner_than_the_provider_asks(ask, providers):
    providers.script(CLAUDE, Reply(status=429, retry_after=0.2), Reply(status=529), "Postgres.")

    assert (await ask(CLAUDE)).text == "Postgres."
    first, second, _ = providers.requests
    assert second.started - first.started >= 0.2


async def test_a_wait_longer_than_the_deadline_is_not_sat_out(ask, providers):
    providers.script(GPT, Reply(status=429, retry_after=3600))

    assert (await ask(GPT)).cause == Cause.RATE_LIMIT
    assert len(providers.requests) == 1


async def test_a_provider_that_only_streams_is_asked_again_with_a_stream(ask, providers):
    providers.script("qwq-plus", Reply(status=400, message="This model only support stream mode."), "Yes.")

    assert (await ask("openai/qwq-plus")).text == "Yes."
    assert [request.streamed for request in providers.requests] == [False, True]


async def test_a_server_that_is_down_is_unreachable(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failure = await ask(GPT, api_base=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")

    assert failure.cause == Cause.UNREACHABLE


async def test_a_key_that_the_provider_echoes_reaches_no_message_or_log(ask, providers, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    echo = f"Bad header {providers.key}, or sk-proj-abc***wxyz, at https://me:hunter2@proxy.example/"
    providers.script(GPT, Reply(status=400, message=echo))

    failure = await ask(GPT, question="A private question")

    assert "Bad header" in str(failure.detail)
    for secret in (providers.key, "wxyz", "hunter2", "A private question"):
        assert secret not in str(failure.detail) + caplog.text
    assert capfd.readouterr() == ("", "")


async def test_broken_characters_are_harmless_in_both_directions(ask, providers):
    providers.script(GPT, "a\x00b \ud83d c")

    answer = await ask(GPT, question="x\x00y")

    assert Answer.model_validate_json(answer.model_dump_json()).text == "ab \ufffd c"
    assert providers.requests[0].user == "xy"


async def test_an_unpriced_model_has_no_cost_rather_than_zero(ask):
    assert (await ask("openai/our-own-model")).cost_usd is None


async def test_params_reach_the_model_and_anthropic_gets_room_to_answer(ask, providers):
    await ask(CLAUDE)
    await ask(CLAUDE, params={"max_tokens": 500})

    assert [request.body["max_tokens"] for request in providers.requests] == [32_000, 500]


async def test_a_param_that_the_provider_lacks_is_named(ask, providers):
    failure = await ask(CLAUDE, params={"frequency_penalty": 1})

    assert (failure.cause, providers.requests) == (Cause.BAD_REQUEST, [])
    assert "frequency_penalty" in str(failure.detail)


@streamed_or_not
async def test_ollama_gets_a_window_and_never_a_prompt_that_it_would_cut(ask, providers, params):
    providers.script("qwen3:8b", "<think>Hm.</think>Yes")

    assert (await ask("ollama/qwen3:8b", params=params)).text == "Yes"
    assert (await ask("ollama/qwen3:8b", question="word " * 20_000)).cause == Cause.TOO_LONG
    [request] = providers.requests
    assert (request.body["options"]["num_ctx"], request.streamed) == (16_384, False)


async def test_hundreds_of_calls_are_all_at_the_provider_at_once(ask, providers):
    everyone_is_here = asyncio.Barrier(150)

    async def respond(request):
        await everyone_is_here.wait()
        return request.user

    providers.respond = respond
    answers = await asyncio.gather(*(ask(PAID[n % 3], question=f"Number {n}") for n in range(150)))

    assert [answer.text for answer in answers] == [f"Number {n}" for n in range(150)]


@pytest.mark.filterwarnings(
    "ignore:coroutine .* was never awaited"
)  # LiteLLM drops one when it is cancelled.
async def test_cancelled_calls_hold_up_no_later_one(ask, providers):
    await ask(GPT)
    calls = [asyncio.create_task(ask(GPT)) for _ in range(20)]
    await asyncio.sleep(0)
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)

    assert all(call.cancelled() for call in calls)
    assert isinstance(await ask(GPT), Answer)


async def test_warming_up_sends_nothing(models, providers):
    await models.warm_up([ModelConfig(model=model) for model in (*PAID, "ollama/phi4", "nonsense", "")])

    assert providers.requests == []


async def test_a_seat_uses_the_key_that_it_names(providers):
    models = Models({"OPENAI_API_KEY": "the-wrong-key", "MY_KEY": f" {providers.key}\n"})
    usual = ModelConfig(model=GPT, api_base=providers.base("openai"))
    own = usual.model_copy(update={"api_key_env": "MY_KEY"})
    prompt = Prompt(system="", user="Hello?")

    assert isinstance(await models.ask(own, prompt, timeout_s=30), Answer)
    assert "api_key_env" in str((await models.ask(usual, prompt, timeout_s=30)).detail)
    await models.aclose()


@pytest.mark.parametrize(
    ("settings", "environ", "cause", "hint"),
    [
        ({"model": CLAUDE}, {}, Cause.BAD_KEY, "ANTHROPIC_API_KEY is not set"),
        ({"model": "gpt-6.2-sol"}, {"OPENAI_API_KEY": " "}, Cause.BAD_KEY, "OPENAI_API_KEY is not set"),
        ({"model": GPT, "api_key_env": "MY_KEY"}, {"OPENAI_API_KEY": "k"}, Cause.BAD_KEY, "MY_KEY"),
        ({"model": GPT}, {"OPENAI_API_KEY": "sk-…"}, Cause.BAD_KEY, "paste the key again"),
        (
            {"model": GPT},
            {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "x"},
            Cause.UNREACHABLE,
            "OPENAI_BASE_URL",
        ),
        ({"model": "antropic/claude"}, {}, Cause.UNKNOWN_MODEL, "anthropic/claude"),
        ({"model": "my-model"}, {}, Cause.UNKNOWN_MODEL, "provider/name"),
    ],
)
def test_a_route_that_cannot_work_is_found_without_a_call(settings, environ, cause, hint):
    failure = Models(environ).check(ModelConfig(**settings))

    assert failure.cause == cause and hint in str(failure.detail)


def test_a_server_of_ones_own_needs_no_key():
    assert Models({}).check(ModelConfig(model="openai/local", api_base="http://127.0.0.1:0/v1")) is None


def test_how_much_fits_comes_from_the_config_or_the_model_map():
    models = Models({})

    assert models.input_tokens(ModelConfig(model=CLAUDE)) == 968_000
    assert models.input_bytes(ModelConfig(model=CLAUDE, max_input_tokens=1000)) == 2500
    assert models.input_bytes(ModelConfig(model="openai/our-own-model")) is None


async def test_the_chat_providers_that_litellm_speaks_are_all_known(models):
    await models.warm_up([])
    import litellm

    names = (*litellm.openai_compatible_providers, "azure", "bedrock", "vertex_ai", "cohere_chat")
    failures = {name: models.check(ModelConfig(model=f"{name}/x")) for name in names}

    assert [name for name, each in failures.items() if each and each.cause == Cause.UNKNOWN_MODEL] == []


def test_litellm_is_pinned_to_the_minor_version_whose_private_hooks_these_tests_try():
    (allowed,) = (each for each in map(Requirement, requires("roundtable")) if each.name == "litellm")
    tested = Version(version("litellm"))

    assert tested in allowed.specifier and f"{tested.major}.{tested.minor + 1}" not in allowed.specifier
