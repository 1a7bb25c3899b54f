from pathlib import Path

import pytest

from bot.config import ChannelConfig, Config, Section, load_config
from bot.core.errors import SetupError

ROOT = Path(__file__).parents[1]
SEAT = '[[seats]]\nlabel = "GPT"\nmodel = "openai/gpt-6.2-sol"\n'
GUEST = '[[seats]]\nlabel = "Repo"\nroute = "mailbox"\ntoken_env = "REPO_TOKEN"\n'


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(content):
        Path("roundtable.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(Path("roundtable.toml"))

    return load


def test_the_usual_file_is_optional_but_a_named_one_is_not(load):
    assert load_config(None) == Config()
    with pytest.raises(SetupError, match=r"team\.toml cannot be read: No such file"):
        load_config(Path("team.toml"))


def test_the_example_is_valid():
    config = load_config(ROOT / "roundtable.example.toml")

    assert [seat.route for seat in config.seats] == ["api"] * 4 + ["paste", "mailbox"]
    assert config.channel("C1", "legal").host == "Qwen"


def test_every_setting_is_documented():
    reference = (ROOT / "docs/reference.md").read_text()

    for section in set(Section.__subclasses__()) - {Config}:
        for key in section.model_fields:
            assert f"{key}`" in reference


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_it_reads_as_windows_saves_it(load, encoding):
    config = load('[table]\r\nexpert_field = "Sécurité"\r\n'.encode(encoding))

    assert config.table.expert_field == "Sécurité"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[limit]", "roundtable.toml: unknown key limit. Did you mean limits?"),
        (SEAT + "serach = true", "seats[1]: unknown key serach. Did you mean search?"),
        ("[limits]\nzzz = 1", "The keys here are seat_timeout_s"),
        ("[limits]\ndaily_usd = -1", "limits.daily_usd: must be greater than or equal to 0"),
        ("[limits]\ndaily_usd = nan", "limits.daily_usd: must be a finite number"),
        ("[limits]\ndaily_usd = true", "limits.daily_usd: must be a number"),
        ('[table]\nsteering = "admin"', "table.steering: must be 'anyone' or 'asker'"),
        ('[seats]\nlabel = "GPT"', "[[seats]]"),
        ('[[seats]]\nlabel = "GPT"', "seats[1]: model is missing"),
        ('[[seats]]\nmodel = "openai/x"', "seats[1].label: is missing"),
        (SEAT + SEAT.replace("GPT", "gpt"), "seats[2].label: two seats are labelled gpt"),
        (SEAT.replace("GPT", "HOST"), "cannot be Host"),
        (SEAT.replace("GPT", "My GPT"), "seats[1].label: must be 1 to 32 letters"),
        (SEAT + 'api_base = "localhost:8000"', "seats[1].api_base: must be an http"),
        (SEAT + "params = { extra_body = { tools = [] } }", "seats get no tools"),
        (SEAT + 'icon = "🦉"', "seats[1].icon: must be an emoji shortcode"),
        ('[[seats]]\nlabel = "Repo"\nroute = "mailbox"', "token_env is missing"),
        (GUEST + GUEST.replace("Repo", "Wiki"), "each guest needs a token of its own"),
        (GUEST + '[channels.eng]\nhost = "Repo"', "channels.eng.host must be a seat with route"),
        (SEAT + '[channels.eng]\nseats = ["Grok"]', "channels.eng names Grok, which is no seat's label"),
        ('[channels.eng]\nseats = ["A"]\nallowed_seats = ["B"]', "not in allowed_seats"),
        ('[sources]\nallow_hosts = ["https://wiki.example.com"]', "must be a host name alone"),
        ("[host]\nmodel = “openai/x”", "(at line 2, column 9). Use straight quotation marks"),
        ('[archive]\nrepo = "C:\\Users\\team"', "single quotation marks"),
        ('[archive]\nrepo = "C:\\records"', "single quotation marks"),
        ('[archive]\nrepo = ""', "archive.repo: must not be empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not plain text"),
    ],
)
def test_a_mistake_is_named_with_its_file_key_and_cause(load, content, message):
    with pytest.raises(SetupError, match=r"^roundtable\.toml") as error:
        load(content)

    assert message in str(error.value)


@pytest.mark.parametrize("secret", ["sk-proj-a1B2c3D4e5F6g7H8i9J0", "gsk_a1B2c3D4e5F6g7H8i9J0"])
@pytest.mark.parametrize(
    "line",
    [
        'api_key_env = "KEY"',
        'api_key = "KEY"',
        'params = { api_key = "KEY" }',
        'api_base = "KEY"',
        'search = "KEY"',
        "api_key_env = KEY",
        "KEY = true",
        "[KEY]\n[KEY]",
    ],
)
def test_a_pasted_key_is_refused_and_never_repeated(load, secret, line):
    with pytest.raises(SetupError) as error:
        load(SEAT + line.replace("KEY", secret))

    assert "a1B2c3" not in str(error.value)


def test_a_channel_is_found_by_id_before_name(load):
    config = load('[channels."#Legal"]\nhost = "A"\n[channels.C42]\nhost = "B"')

    assert config.channel("C1", "legal").host == "A"
    assert config.channel("C42", "legal").host == "B"
    assert config.channel("C1") == ChannelConfig()


def test_a_guest_sits_only_in_its_channels(load):
    [guest] = load(GUEST + 'channels = ["#eng", "C42"]').seats

    assert guest.may_sit_in("C1", "eng") and guest.may_sit_in("C42")
    assert not guest.may_sit_in("C1", "sales")


def test_a_channels_settings_hold_however_its_accents_are_saved(load):
    config = load(f'{SEAT}[channels."inge\u0301nierie"]\nallowed_seats = ["GPT"]\n')
    assert config.channel("C1", "ing\u00e9nierie").allowed_seats == ("GPT",)
