import os
from pathlib import Path

import pytest

from bot.core.errors import SetupError
from bot.settings import load_settings


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    Path("roundtable.toml").touch()


def test_the_example_makes_the_folder_ours_and_changes_no_default(tmp_path):
    Path(".env").write_bytes((Path(__file__).parents[1] / ".env.example").read_bytes())

    Path("roundtable.toml").unlink()

    settings = load_settings()

    assert settings.config_dir == Path()
    assert (settings.slack_bot_token, settings.redis_url, settings.config_path) == (None, None, None)
    assert settings.port == 3000
    assert settings.data_dir.is_relative_to(tmp_path)
    assert "OPENAI_API_KEY" not in os.environ


def test_the_file_fills_what_the_environment_leaves_unset():
    os.environ.update(PORT="8080", SLACK_APP_TOKEN="", REDIS_URL=" ")
    Path(".env").write_text("PORT=1\nSLACK_APP_TOKEN=xapp-1\nexport OPENAI_API_KEY='k${x}' # ours\n")

    settings = load_settings()

    assert (settings.port, settings.redis_url) == (8080, None)
    assert settings.slack_app_token.get_secret_value() == "xapp-1"
    assert os.environ["OPENAI_API_KEY"] == "k${x}"
    assert "xapp-1" not in repr(settings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_it_reads_as_windows_saves_it(encoding, tmp_path):
    text = "SLACK_BOT_TOKEN = “xoxb-1” \r\nROUNDTABLE_DATA_DIR=~/Données\r\n"
    Path(".env").write_bytes(text.encode(encoding))

    settings = load_settings()

    assert settings.slack_bot_token.get_secret_value() == "xoxb-1"
    assert settings.data_dir == tmp_path / "Données"


def test_another_programs_variables_are_not_taken_for_ours():
    os.environ.update(DATA_DIR="/srv/other", CONFIG_PATH="/etc/other.toml")

    settings = load_settings()

    assert settings.config_path is None and settings.data_dir.name == "roundtable"


def test_slacks_address_always_ends_in_a_slash():
    os.environ["SLACK_API_URL"] = "https://slack-gov.com/api"

    assert load_settings().slack_api_url == "https://slack-gov.com/api/"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("PORT=hunter2", "PORT: must be a valid integer"),
        ("REDIS_URL=:hunter2@cache:6379", "REDIS_URL: must start with redis://"),
        ("SLACK_API_URL=hunter2", "SLACK_API_URL: must be an http"),
        ("# Keys\n\n\nhunter2", ".env, line 4: write it as NAME=value"),
        ('A=1\nOPENAI_API_KEY="hunter2', ".env, line 2"),
        ("$env:OPENAI_API_KEY=hunter2", ".env, line 1"),
    ],
)
def test_a_mistake_is_named_without_repeating_the_value(content, message):
    Path(".env").write_text(content)

    with pytest.raises(SetupError) as error:
        load_settings()

    assert message in str(error.value) and "hunter2" not in str(error.value)
