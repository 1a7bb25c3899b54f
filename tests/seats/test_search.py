import pytest

from bot.config import ModelConfig
from bot.seats import always_searches
from bot.table.model_call import Cause
from bot.text.markdown import Citation
from tests.support.providers import ProviderStandIn, Reply, perplexity

CITED = (
    Citation(url="https://docs.example/wal", title="Write-ahead logging"),
    Citation(url="https://blog.example/locks", title="On locks"),
)
SENT = {
    "anthropic/claude-opus-5-5": {
        "tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": 10}]
    },
    "gemini/gemini-pro-latest": {"tools": [{"googleSearch": {}}]},
    "openai/gpt-6.2-sol": {"tools": [{"type": "web_search"}], "tool_choice": "required", "store": False},
    "xai/grok-4.7": {"tools": [{"type": "web_search"}, {"type": "x_search"}], "store": False},
    "perplexity/sonar": {"model": "perplexity/sonar", "tool_choice": {"type": "web_search"}, "store": False},
    "perplexity/preset/low": {"preset": "low", "instructions": None, "store": False},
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
    assert searching.body["tools"][0]["max_uses"] == 1


async def test_claudes_search_keeps_to_the_domains_that_the_seat_allows(ask, providers):
    options = {
        "allowed_domains": ["docs.example"],
        "max_uses": 2,
        "user_location": {"approximate": {"country": "DE"}},
    }

    await ask("anthropic/claude-opus-5-5", params={"web_search_options": options}, search=True)

    [tool] = providers.requests[0].body["tools"]
    assert (tool["allowed_domains"], tool["max_uses"]) == (["docs.example"], 2)
    assert tool["user_location"] == {"type": "approximate", "country": "DE"}


@pytest.mark.parametrize(
    "options",
    [{"user_location": "DE"}, {"user_location": {"approximate": "DE"}}, {"search_context_size": ["low"]}],
)
async def test_search_options_of_the_wrong_form_end_in_the_providers_own_verdict(ask, providers, options):
    model = "anthropic/claude-opus-5-5"
    providers.script(model, Reply(status=400, message="tools.0: Input should be a valid dictionary"))

    failure = await ask(model, params={"web_search_options": options}, search=True)

    assert "valid dictionary" in str(failure.detail)


async def test_gemini_is_not_asked_with_domains_that_it_would_ignore(ask, providers):
    params = {"web_search_options": {"allowed_domains": ["docs.example"]}}

    failure = await ask("gemini/gemini-pro-latest", params=params, search=True)

    assert "allowed_domains" in str(failure.detail) and providers.requests == []


@pytest.mark.parametrize("model", ["openai/gpt-5.5-pro", "openai/responses/our-own-model"])
async def test_the_responses_api_is_told_to_keep_nothing_without_a_search_too(ask, providers, model):
    await ask(model)

    assert providers.requests[0].body["store"] is False


@pytest.mark.parametrize(
    ("model", "answered_by"),
    [
        ("perplexity/sonar", "perplexity/sonar"),
        ("perplexity/preset/low", perplexity.PRESET_MODEL),
    ],
)
async def test_sonar_and_the_presets_reach_the_agent_api(ask, providers, model, answered_by):
    providers.respond = lambda request: Reply("Yes [1].", citations=CITED)

    answer = await ask(model, search=True)

    assert (answer.model, answer.citations, answer.cost_usd) == (answered_by, CITED, perplexity.COST_USD)


@pytest.mark.parametrize(
    ("retired", "successor"),
    [
        ("sonar-pro", "sonar"),
        ("sonar-reasoning", "preset/low"),
        ("sonar-reasoning-pro", "preset/low"),
        ("sonar-deep-research", "preset/medium"),
    ],
)
async def test_a_retired_sonar_name_is_refused_with_the_new_one(ask, providers, retired, successor):
    failure = await ask(f"perplexity/{retired}", search=True)

    assert f"retired perplexity/{retired}; write perplexity/{successor} instead" in str(failure.detail)
    assert providers.requests == []


async def test_every_citation_is_kept(ask, providers):
    providers.script("sonar", Reply("Yes.", citations=[f"https://docs.example/{n}" for n in range(120)]))

    assert len((await ask("perplexity/sonar", search=True)).citations) == 120


async def test_a_link_of_geminis_that_cannot_be_resolved_is_kept_and_marked(ask, providers):
    providers.links_expire_at_once = True
    providers.script("gemini-pro-latest", Reply("Yes.", citations=CITED[:1]))

    [citation] = (await ask("gemini/gemini-pro-latest", search=True)).citations

    assert "/grounding-api-redirect/" in citation.url and citation.temporary


async def test_a_link_that_only_looks_like_geminis_is_not_requested(ask, providers):
    async with ProviderStandIn() as elsewhere:
        elsewhere.redirects["1"] = "https://docs.example/reached"
        link = f"{elsewhere.base('anthropic')}/grounding-api-redirect/1"
        providers.script("gpt-6.2-sol", Reply("Yes.", citations=[link]))

        assert (await ask("openai/gpt-6.2-sol", search=True)).citations == (Citation(url=link),)


async def test_a_redirect_to_something_other_than_a_page_is_not_stored(ask, providers):
    providers.script("gemini-pro-latest", Reply("Yes.", citations=["javascript:alert(1)"]))

    [citation] = (await ask("gemini/gemini-pro-latest", search=True)).citations

    assert citation.url.startswith("http://127.0.0.1") and citation.temporary


@pytest.mark.parametrize(
    "model",
    [
        "perplexity/sonar",
        "openrouter/perplexity/sonar",
        "openrouter/openai/gpt-6.2-sol:online",
        "openai/gpt-4o-search-preview",
    ],
)
async def test_a_model_that_always_searches_is_never_asked_as_packet_only(ask, providers, model):
    assert always_searches(ModelConfig(model=model))
    assert "always searches" in str((await ask(model)).detail)
    assert providers.requests == []
