"""`[[sources.connectors]]` in the config file."""

import json

import pytest

from bot.config import load_config
from bot.core.errors import SetupError

GITHUB = {"kind": "github", "token_env": "GITHUB_TOKEN", "channels": ["C0123456"], "allow": ["acme/*"]}


@pytest.fixture
def load(tmp_path):
    def load(**changes):
        lines = [
            f"{key} = {json.dumps(value)}" for key, value in (GITHUB | changes).items() if value is not None
        ]
        path = tmp_path / "roundtable.toml"
        path.write_text("\n".join(["[[sources.connectors]]", *lines]))
        return load_config(path).sources.connectors[0]

    return load


def test_allow_matches_whole_names_in_any_letter_case(load):
    connector = load(allow=["acme/*", "tools/ci"])
    assert connector.allows("Acme/Billing") and connector.allows("tools/ci")
    assert not any(map(connector.allows, ["acme-evil/billing", "notacme/billing", "tools/ci-secrets"]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"channels": None}, "sources.connectors[1].channels: is missing"),
        ({"channels": []}, "channels must hold the id"),
        ({"channels": ["#eng"]}, "channels[1]: must be a channel's id"),
        ({"channels": ["GENERAL"]}, "must be a channel's id"),
        ({"channels": ["*"]}, "must be a channel's id"),
        ({"allow": None}, "allow must list the repositories"),
        ({"allow": ["acme"]}, "allow must list the repositories"),
        ({"allow": ["https://github.com/acme/app"]}, "allow must list the repositories"),
        ({"kind": "confluence", "allow": None}, "allow must list the space keys"),
        ({"kind": "notion"}, "allow is only for github and confluence"),
        ({"kind": "jira"}, "'github', 'confluence', 'notion' or 'google'"),
        ({"token_env": "ghp_" + "a1B2" * 9}, "never the secret itself"),
        ({"api_base": "https://me:hunter2@git.example.com"}, "no user name, password or query"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_repeated(load, changes, message):
    with pytest.raises(SetupError) as error:
        load(**changes)
    assert message in str(error.value)
    assert "hunter2" not in str(error.value) and "a1B2" not in str(error.value)
