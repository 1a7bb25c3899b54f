import pytest

from bot.config import ModelConfig
from bot.seats import Models
from bot.table.model_call import Prompt
from tests.support.providers import ProviderStandIn

KINDS = ("openai", "anthropic", "azure", "gemini", "groq", "ollama", "openrouter", "perplexity", "xai")


@pytest.fixture
async def providers():
    async with ProviderStandIn() as stand_in:
        yield stand_in


@pytest.fixture
async def models(providers, monkeypatch):
    monkeypatch.setattr("bot.seats.call.RETRY_WAITS_S", (0.01, 0.02))
    monkeypatch.setattr("bot.seats.call.BUSY_WAITS_S", (0.01, 0.02))
    monkeypatch.setenv("AZURE_API_BASE", providers.base("azure"))  # LiteLLM itself reads this one.
    models = Models(providers.environ(*KINDS))
    yield models
    await models.aclose()


@pytest.fixture
def ask(models):
    async def ask(model, *, question="Postgres or SQLite?", search=False, timeout_s=30, **settings):
        prompt = Prompt(system="Be brief.", user=question)
        return await models.ask(
            ModelConfig(model=model, **settings), prompt, timeout_s=timeout_s, search=search
        )

    return ask
