import json
from urllib.parse import parse_qs, urlsplit

from bot.manifest import bot_scopes, create_app_link, manifest


def test_the_link_carries_the_whole_manifest():
    query = parse_qs(urlsplit(create_app_link()).query)

    assert query["new_app"] == ["1"]
    assert json.loads(query["manifest_json"][0]) == manifest()


def test_the_app_acts_only_as_its_bot_and_only_where_it_is_a_member():
    assert list(manifest()["oauth_config"]["scopes"]) == ["bot"]
    assert "chat:write" in bot_scopes()
    assert "chat:write.public" not in bot_scopes()


def test_the_only_conversations_that_the_bot_hears_are_direct_messages():
    events = manifest()["settings"]["event_subscriptions"]["bot_events"]

    assert [each for each in events if each.startswith("message")] == ["message.im"]
    assert not manifest()["features"]["app_home"]["messages_tab_read_only_enabled"]


def test_the_command_asks_for_mentions_as_tokens():
    [command] = manifest()["features"]["slash_commands"]

    assert (command["command"], command["should_escape"]) == ("/roundtable", True)
