import pytest

from bot.config import ModelConfig
from bot.core.domain.model_call import Cause, Citation
from bot.sandbox.providers import Reply
from bot.seats import always_searches

CITED = (
    Citation(url="https://docs.example/wal", title="Write-ahead logging"),
    Citation(url="https://blog.example/locks", title="On locks"),
)
SENT = {
    "anthropic/claude-opus-5-5": {"tools": [{"type": "web_search_20250305", "name": "web_search"}]},
    "gemini/gemini-pro-latest": {"tools": [{"googleSearch": {}}]},
    "openai/gpt-6.2-sol": {"tools": [{"type": "web_search"}], "tool_choice": "required", "store": False},
    "xai/grok-4.7": {"tools": [{"type": "web_search"}, {"type": "x_search"}], "store": False},
    "perplexity/sonar-pro": {"model": "sonar-pro"},
    "openrouter/openai/gpt-6.2-sol": {"plugins": [{"id": "web"}]},
    "openai/gpt-5-search-api": {"model": "gpt-5-search-api"},
}


@pytest.mark.parametrize("model", SENT)
@pytest.mark.parametrize("params", [{}, {"stream": True}], ids=["whole", "streamed"])
async def test_a_search_seat_uses_its_providers_search_and_keeps_the_links(ask, providers, model, params):
    providers.script(model, Reply("Postgres.", citations=CITED))

    answer = await ask(model, search=True, params=params)

    assert (answer.text, answer.citations, answer.searched) == ("Postgres.", CITED, ("the web",))
    [request] = providers.requests
    assert {key: request.body.get(key) for key in SENT[model]} == SENT[model]
    assert (request.system, request.user) == ("Be brief.", "Postgres or SQLite?")


@pytest.mark.parametrize("model", SENT)
async def test_an_answer_from_memory_does_not_pass_as_a_search(ask, providers, model):
    providers.script(model, "I searched the web: https://docs.example/wal says Postgres.")

    failure = await ask(model, search=True)

    assert failure.cause == Cause.NO_SEARCH
    assert failure.cost_usd > 0


async def test_grok_says_when_it_searched_x(ask, providers):
    post = "https://x.com/i/status/1"
    providers.script("grok-4.7", Reply("Yes.", citations=[post, *CITED]), Reply("Yes.", citations=[post]))

    assert (await ask("xai/grok-4.7", search=True)).searched == ("the web", "X")
    assert (await ask("xai/grok-4.7", search=True)).searched == ("X",)


async def test_only_web_links_are_kept_and_each_once(ask, providers):
    providers.script("sonar", Reply("Yes.", citations=["javascript:alert(1)", CITED[0].url, CITED[0]]))

    assert (await ask("perplexity/sonar", search=True)).citations == CITED[:1]


async def test_a_model_that_cannot_search_is_not_called(ask, providers):
    failure = await ask("mistral/mistral-large-latest", api_base=providers.base("openai"), search=True)

    assert (failure.cause, providers.requests) == (Cause.NO_SEARCH, [])


async def test_a_provider_that_turns_the_search_down_says_so(ask, providers):
    providers.script("gpt-6.2-sol", Reply(status=400, message="Tool 'web_search' is not supported."))

    assert (await ask("openai/gpt-6.2-sol", search=True)).cause == Cause.NO_SEARCH


async def test_search_options_do_not_make_a_packet_only_seat_search(ask, providers):
    params = {"web_search_options": {"search_context_size": "low"}}

    await ask("anthropic/claude-opus-5-5", params=params)
    await ask("anthropic/claude-opus-5-5", params=params, search=True)

    plain, searching = providers.requests
    assert "tools" not in plain.body
    assert "max_uses" in searching.body["tools"][0]


@pytest.mark.parametrize(
    "model",
    [
        "perplexity/sonar-pro",
        "openrouter/perplexity/sonar",
        "openrouter/openai/gpt-6.2-sol:online",
        "openai/gpt-4o-search-preview",
    ],
)
async def test_a_model_that_always_searches_is_never_asked_as_packet_only(ask, providers, model):
    assert always_searches(ModelConfig(model=model))
    assert "always searches" in str((await ask(model)).detail)
    assert providers.requests == []
