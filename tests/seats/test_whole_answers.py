"""No answer passes as whole when it is not, and no whole answer is thrown away."""

import socket

import pytest

from bot.table.model_call import Answer, Cause
from tests.support.providers import Reply

CLAUDE, GPT, GEMINI = "anthropic/claude-opus-5-5", "openai/gpt-6.2-sol", "gemini/gemini-pro-latest"
LINK = "https://docs.example/wal"
VERDICT = "## Verdict\n\nPostgres."

streamed_or_not = pytest.mark.parametrize("params", [{}, {"stream": True}], ids=["whole", "streamed"])


def completion(content, **choice):
    message = {"role": "assistant", "content": content}
    choices = [{"index": 0, "message": message, "finish_reason": "stop", **choice}]
    usage = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
    return {"id": "1", "object": "chat.completion", "created": 1, "choices": choices, "usage": usage}


@streamed_or_not
async def test_a_paused_search_is_continued_and_both_parts_are_paid_for(ask, providers, params):
    paused = Reply(narration="I'll search for that.", reasoning="Hm.", citations=[LINK], fault="paused")
    finished = Reply(VERDICT, citations=["https://blog.example/"])
    providers.script(CLAUDE, finished, paused, finished)
    in_one_go = await ask(CLAUDE, search=True, params=params)

    answer = await ask(CLAUDE, search=True, params=params)

    assert (answer.text, answer.truncated) == (VERDICT, False)
    assert answer.cost_usd > 1.5 * in_one_go.cost_usd and answer.input_tokens == 2 * in_one_go.input_tokens
    thinking, narration, search, results = providers.requests[-1].body["messages"][-1]["content"][:4]
    assert (thinking["signature"], narration["text"]) == ("c2ln", "I'll search for that.")
    assert (search["input"], results["content"][0]["url"]) == ({"query": "Postgres or SQLite?"}, LINK)


async def test_a_search_before_the_pause_counts_as_the_seats_search(ask, providers):
    providers.script(CLAUDE, Reply(citations=[LINK], fault="paused"), VERDICT)

    assert (await ask(CLAUDE, search=True)).searched == ("the web",)


async def test_a_search_that_only_ever_pauses_fails(ask, providers):
    providers.respond = lambda request: Reply(narration="Searching.", citations=[LINK], fault="paused")

    failure = await ask(CLAUDE, search=True)

    assert (failure.cause, len(providers.requests)) == (Cause.CUT_OFF, 4)
    assert failure.cost_usd > 0.04


@streamed_or_not
@pytest.mark.parametrize("model", [CLAUDE, GPT, "xai/grok-4.7"])
async def test_narration_before_a_search_is_not_glued_to_the_answer(ask, providers, model, params):
    providers.script(model, Reply(VERDICT, narration="Let me look that up.", citations=[LINK]))

    assert (await ask(model, search=True, params=params)).text == VERDICT


async def test_a_part_of_the_answer_that_comes_before_a_search_is_kept(ask, providers):
    first_part = "Postgres takes concurrent writes. " * 20 + "One more check."
    providers.script(CLAUDE, Reply("The docs agree.", narration=first_part, citations=[LINK]))

    assert (await ask(CLAUDE, search=True)).text == f"{first_part}\n\nThe docs agree."


@pytest.mark.parametrize("model", [CLAUDE, GPT])
async def test_narration_alone_is_no_answer(ask, providers, model):
    providers.script(model, Reply(None, narration="Let me look that up.", citations=[LINK]))

    assert (await ask(model, search=True)).cause == Cause.EMPTY


@streamed_or_not
@pytest.mark.parametrize(
    ("model", "finish"),
    [
        (GPT, "insufficient_system_resource"),
        (GPT, "network_error"),
        (GPT, "error"),
        (GPT, "abort"),
        (GEMINI, "MALFORMED_RESPONSE"),
    ],
)
async def test_half_an_answer_that_ends_in_an_error_is_asked_for_again(ask, providers, model, finish, params):
    providers.respond = lambda request: Reply("Postgres, because", finish=finish)

    failure = await ask(model, params=params)

    assert (failure.cause, len(providers.requests)) == (Cause.CUT_OFF, 3)
    assert finish in str(failure.detail)


@streamed_or_not
@pytest.mark.parametrize("model", [GPT, "perplexity/sonar"])
async def test_a_run_that_failed_under_http_200_is_a_failure(ask, providers, model, params):
    providers.respond = lambda request: Reply("Postgres, because", citations=[LINK], fault="failed")

    failure = await ask(model, search=True, params=params)

    assert failure.cause == Cause.PROVIDER_ERROR and "The model failed" in str(failure.detail)


async def test_azures_note_that_its_filter_did_not_run_is_no_refusal(ask, providers):
    note = {"error": {"code": "content_filter_error", "message": "The contents are not filtered"}}
    providers.script(GPT, Reply(body=completion("Postgres.", content_filter_result=note)))

    assert (await ask(GPT)).text == "Postgres."


async def test_an_error_beside_half_an_answer_is_a_failure(ask, providers):
    error = {"code": 502, "message": "Upstream closed"}
    providers.respond = lambda request: Reply(body=completion("Postgres, because", error=error))

    assert (await ask("openrouter/openai/gpt-6.2-sol")).cause == Cause.PROVIDER_ERROR


def chunk(content, finish=None):
    choices = [{"index": 0, "delta": {"content": content}, "finish_reason": finish}]
    return USAGE | {"choices": choices, "usage": None}


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Maybe SQLite."}]}
PARTS = [THINKING, {"type": "text", "text": "Never"}, {"type": "text", "text": " store them"}]
USAGE = completion("") | {"object": "chat.completion.chunk", "model": "model", "choices": []}


@pytest.mark.parametrize("provider", ["openai", "mistral", "openrouter", "groq", "hosted_vllm"])
@pytest.mark.parametrize(
    "reply",
    [
        Reply(body=completion([*PARTS, {"type": "text", "text": " in SQLite."}])),
        Reply(events=[chunk([THINKING]), chunk(PARTS), chunk(" in SQLite.", "stop"), USAGE, "[DONE]"]),
    ],
    ids=["whole", "streamed"],
)
async def test_content_in_parts_keeps_every_word_and_no_reasoning(ask, providers, provider, reply):
    providers.respond = lambda request: reply
    endpoint = {"api_base": providers.base("openai"), "api_key_env": "OPENAI_API_KEY"}

    answer = await ask(f"{provider}/model", params={"stream": bool(reply.events)}, **endpoint)

    assert (answer.text, answer.output_tokens) == ("Never store them in SQLite.", 9)


@pytest.mark.parametrize("model", [GPT, "openrouter/qwen/qwen3", "groq/qwen3"])
@pytest.mark.parametrize("ending", [["[DONE]"], [USAGE, "[DONE]"]])
async def test_a_stream_that_ends_properly_needs_no_finish_reason(ask, providers, model, ending):
    providers.respond = lambda request: Reply(events=[chunk("Use "), chunk("Postgres."), *ending])

    answer = await ask(model, params={"stream": True})

    assert (answer.text, answer.truncated, len(providers.requests)) == ("Use Postgres.", False, 1)


async def test_nor_does_a_stream_of_claudes_need_a_stop_reason(ask, providers):
    message = {
        "id": "1",
        "role": "assistant",
        "content": [],
        "usage": {"input_tokens": 9, "output_tokens": 1},
    }
    events = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Use Postgres."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": None}, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]
    providers.script(CLAUDE, Reply(events=events))

    assert (await ask(CLAUDE, params={"stream": True})).text == "Use Postgres."


async def test_a_stream_that_only_speaks_of_its_ending_has_not_ended(ask, providers):
    providers.respond = lambda request: Reply(events=[chunk("It ends with\ndata: [DONE]\n\nand")])

    assert (await ask(GPT, params={"stream": True})).cause == Cause.CUT_OFF


@streamed_or_not
@pytest.mark.parametrize("model", [CLAUDE, GPT, GEMINI, "ollama_chat/qwen3"])
@pytest.mark.parametrize(
    ("spare_tokens", "finish", "is_cut", "is_guess"),
    [(1, "stop", False, False), (0, "stop", True, True), (0, "length", True, False)],
)
async def test_an_answer_that_fills_its_limit_is_probably_cut(
    ask, providers, model, params, spare_tokens, finish, is_cut, is_guess
):
    reply = Reply("Use Postgres, unless the team " * 4, finish=finish)
    providers.respond = lambda request: reply

    answer = await ask(model, params=params | {"max_tokens": reply.tokens + spare_tokens})

    assert (answer.truncated, answer.truncation_is_guess) == (is_cut, is_guess)


@pytest.mark.parametrize("lost", [Reply(fault="hang_up"), Reply(status=524)], ids=["closed", "524"])
async def test_a_call_that_a_proxy_gave_up_on_is_streamed_and_counted(ask, providers, lost):
    providers.script(CLAUDE, "Postgres.", lost, "Postgres.")
    undisturbed = await ask(CLAUDE)

    answer = await ask(CLAUDE)

    assert [request.streamed for request in providers.requests] == [False, False, True]
    assert answer.text == "Postgres." and answer.cost_usd > 2 * undisturbed.cost_usd
    assert (answer.cost_is_estimate, undisturbed.cost_is_estimate) == (True, False)


async def test_a_connection_that_keeps_closing_is_not_called_unreachable(ask, providers):
    providers.respond = lambda request: Reply(fault="hang_up")

    assert (await ask(CLAUDE)).cause == Cause.CUT_OFF


async def test_an_account_that_may_not_stream_is_asked_without_a_stream_again(ask, providers):
    refusal = Reply(status=400, message="Your organization must be verified to stream this model.")
    providers.script(GPT, Reply(fault="hang_up"), refusal, "Postgres.")

    assert isinstance(await ask(GPT), Answer)
    assert [request.streamed for request in providers.requests] == [False, True, False]


async def test_a_silent_connection_is_kept_alive(ask, providers, models):
    def respond(request):
        [connection] = models._network._session.connector._acquired
        own = connection.transport.get_extra_info("socket")
        return f"Keep-alive: {bool(own.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE))}"

    providers.respond = respond

    assert (await ask(GPT)).text == "Keep-alive: True"
