import pytest

from tests.support.pseudo_language import PseudoLanguage


@pytest.fixture
async def team(team, monkeypatch, request):
    """Whatever a story shows in Slack or in a record must be translatable."""
    language = PseudoLanguage(team, monkeypatch, request.path)
    yield team
    assert not (stray := language.stray_english()), f"Not translatable: {stray}"
