"""Which folder the settings come from, and what little is taken from another project's."""

import os
from pathlib import Path

import pytest

from bot.core.errors import SetupError
from bot.settings import load_settings
from bot.startup import borrow_keys, config_for, files_read

THEIRS = "https://theirs.example.com/v1"
THEIR_PAIR = f"OPENAI_API_KEY=theirs\nOPENAI_API_BASE={THEIRS}\n"
SEAT = '[[seats]]\nlabel = "{}"\nmodel = "openai/x"\n'


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    folder, project = tmp_path / ".config/roundtable", tmp_path / "project"
    folder.mkdir(parents=True)
    project.mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    return folder


def start(**options):
    """The settings, the config, the variables that were set, and what the command says of its files."""
    before = dict(os.environ)
    settings = load_settings(**options)
    config = config_for(settings)
    said = files_read(settings, borrow_keys(settings, config))
    return settings, config, dict(os.environ.items() - before.items()), said


@pytest.mark.parametrize(
    "content",
    [
        THEIR_PAIR.encode(),
        b"OPENAI_BASE_URL=https://theirs.example.com\nOLLAMA_API_BASE=https://theirs.example.com",
        b"REDIS_URL=redis://theirs\nPORT=:8080\nHTTPS_PROXY=http://theirs\nSLACK_API_URL=x\nSLACK_BOT_TOKEN=",
        b'source ./other.sh\nA="never closed\n',
        b"GROQ_API_KEY=${VAULT_KEY}",
        b"GROQ_API_KEY=k\nGROQ_API_BASE=${GATEWAY}/v1",
        b'GROQ_API_KEY=k\nGROQ_API_BASE="https://never.closed',
        b"\x00GITCRYPT\x00" + bytes(range(256)),
        b"A=1\n" * 300_000,
    ],
    ids=lambda content: repr(content[:24]),
)
def test_another_projects_file_changes_nothing_and_stops_nothing(content):
    os.environ["OPENAI_API_KEY"] = "ours"
    Path(".env").write_bytes(content)

    settings, _, added, said = start()

    assert (added, settings.port, settings.redis_url) == ({}, 3000, None)
    assert f"Took nothing from {Path.cwd()}/.env" in said


def test_a_key_that_we_lack_is_taken_with_the_address_beside_it():
    os.environ.update(OPENAI_BASE_URL="https://ours.example.com", GOOGLE_API_KEY="ours")
    Path(".env").write_text(f"{THEIR_PAIR}GEMINI_API_KEY=theirs\nXAI_API_KEY=theirs\nPORT=:8080")

    _, _, added, said = start()

    assert added == {"OPENAI_API_KEY": "theirs", "OPENAI_BASE_URL": THEIRS, "XAI_API_KEY": "theirs"}
    assert "Took only OPENAI_API_KEY, OPENAI_BASE_URL, XAI_API_KEY from" in said and "theirs" not in said


def test_a_seats_own_key_never_follows_another_projects_address(users_folder):
    (users_folder / "roundtable.toml").write_text(SEAT.format("GPT") + 'api_key_env = "MY_KEY"')
    Path(".env").write_text(THEIR_PAIR)

    assert start()[2] == {}


def test_the_users_folder_serves_in_any_project_and_its_paths_stay_beside_it(users_folder):
    (users_folder / ".env").write_text("OPENAI_API_KEY=ours\nROUNDTABLE_DATA_DIR=data")
    (users_folder / "roundtable.toml").write_text('[archive]\nrepo = "records"')
    Path(".env").write_text(THEIR_PAIR)

    settings, config, added, said = start()

    assert added["OPENAI_API_KEY"] == "ours" and THEIRS not in added.values()
    assert (settings.data_dir, config.archive.repo) == (users_folder / "data", users_folder / "records")
    assert f"Read {users_folder}/.env and {users_folder}/roundtable.toml." in said


@pytest.mark.parametrize("mark", ["SLACK_BOT_TOKEN=x", "SLACK_APP_TOKEN=x", "ROUNDTABLE_STORE_ID=T1", ""])
def test_our_own_folder_is_read_whole_and_alone(users_folder, mark):
    (users_folder / ".env").write_text("OPENAI_API_KEY=the-users")
    Path(".env").write_text(f"{mark}\nPORT=8080")
    if not mark:
        Path("roundtable.toml").touch()

    settings, _, added, said = start()

    assert settings.port == 8080 and "OPENAI_API_KEY" not in added
    assert said.startswith(f"Read {Path.cwd()}/.env") and "Took" not in said


def test_a_mistake_in_the_line_that_marks_the_folder_is_still_named():
    Path(".env").write_text('SLACK_BOT_TOKEN="xoxb-1')

    with pytest.raises(SetupError, match="line 1"):
        start()


def test_an_agents_folder_is_read_only_if_it_is_named():
    Path("roundtable.toml").write_text(SEAT.format("Theirs"))
    Path(".env").write_text("ROUNDTABLE_CONFIG=roundtable.toml\nREDIS_URL=redis://theirs")

    _, config, added, _ = start(use_working_folder=False)
    assert (config.seats, added) == ((), {})

    os.environ["ROUNDTABLE_CONFIG_DIR"] = "~/project"
    assert start(use_working_folder=False)[1].seats[0].label == "Theirs"


def test_a_guessed_character_set_is_named():
    Path("roundtable.toml").write_bytes('[table]\nexpert_field = "Sécurité des données"'.encode("cp1252"))

    _, config, _, said = start()

    assert config.table.expert_field == "Sécurité des données" and "was guessed as" in said
