import pytest

from bot.sources.reader import Reader


@pytest.fixture(scope="session")
async def reader():
    """Reads each file in a child process, as the product does."""
    reader = Reader()
    yield reader
    await reader.aclose()
