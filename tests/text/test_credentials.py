"""Sample secrets are put together at run time, so that no scanner finds one in the repository."""

import random
import string

import pytest

from bot.text.credentials import find_credential, redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"

# The kind, the text around the secret, and the secret.
SECRETS = [
    ("an Anthropic API key", "{}", "sk-" + "ant-api03-" + noise(90)),
    ("an OpenRouter API key", "{}", "sk-" + "or-v1-" + noise(64, HEX)),
    ("an OpenAI-style API key", "OPENAI_API_KEY={}", "sk-" + "proj-" + noise(120)),
    ("an OpenAI-style API key", "密钥{}", "sk-" + noise(32, HEX)),
    ("an xAI API key", "{}", "xai-" + noise(80)),
    ("a Groq API key", "{}", "gsk_" + noise(52)),
    ("a Perplexity API key", "{}", "pplx-" + noise(48)),
    ("a Hugging Face token", "{}", "hf_" + noise(34, string.ascii_letters)),
    ("a Google API key", "https://maps.test/?key={}&v=3", "AI" + "za" + noise(35)),
    ("a Google OAuth token", "{}", "ya29" + "." + noise(100)),
    ("an AWS access key", "`{}`", "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")),
    ("a Slack token", "{}", "xox" + "b-2718281828-3141592653-" + noise(24)),
    ("a Slack token", "{}", "xa" + "pp-1-A012-2718281828-" + noise(64, HEX)),
    ("a GitHub token", "{}", "gh" + "p_" + noise(36)),
    ("a GitHub token", "{}", "github_" + "pat_" + noise(82)),
    ("a Stripe key", "{}", "sk_" + "live_" + noise(24)),
    ("a JSON web token", "Bearer {}", ".".join(["ey" + "J" + noise(20), "ey" + "J" + noise(50), noise(43)])),
    ("a private key", KEY_HEADER + "\n{}\n-----END", "\n".join([noise(64), noise(63), noise(6) + "=="])),
    ("a private key", '"' + KEY_HEADER + '\\n{}-----END"', noise(64) + "\\n" + noise(8) + "\\n"),
    ("a Slack webhook URL", "https://hooks.slack" + ".com/services/{}", "T0123ABCD/B0123ABCD/" + noise(24)),
    ("a password in a URL", "postgres://app:{}@db.internal/shop", "hunter" + "2"),
    ("a password in a URL", "redis://:{}@cache:6379", "p@" + noise(9)),
    ("an authorization header", "Authorization: Bearer {}", noise(40)),
    ("a password", "password = {}", noise(14)),
    ("a password", '{{"dbPassword": "{}"}}', "Tr0ub4" + "dor&3"),
    ("a password", "the password is {}", "Winter" + "2026!"),
    ("a secret key", "aws_secret_access_key: {}", noise(20) + "/" + noise(19)),
    ("a secret key", "MISTRAL_API_KEY='{}'", noise(32)),
    ("an access token", "AUTH_TOKEN={}", noise(32, HEX)),
]


@pytest.mark.parametrize(("kind", "around", "secret"), SECRETS, ids=[kind for kind, *_ in SECRETS])
def test_a_credential_is_named_by_its_kind_and_can_be_cut_out(kind, around, secret):
    text = f"Why does {around.format(secret)} fail?"

    assert find_credential(text) == kind
    assert redact(text) == f"Why does {around.format('[redacted]')} fail?"


@pytest.mark.parametrize(
    "text",
    [
        "Should we rotate every password and API key each quarter?",
        "The password is required, and the secret is well-understood.",
        "ANTHROPIC_API_KEY=sk-" + "ant-api03-your-key-goes-here-1234",
        "OPENAI_API_KEY=sk-" + "x" * 48,
        "AK" + "IAIOSFODNN7EXAMPLE",
        "SLACK_BOT_TOKEN=xox" + "b-your-bot-token",
        "See task-management-for-teams-2026-q3 and sk-learn-compatible-estimators-v2",
        "commit " + noise(40, HEX) + " sha256:" + noise(64, HEX),
        "token: 3f2b8c1e-9a4d-4e7b-8c55-1d2e3f4a5b6c",
        "next_page_token=" + noise(30),
        "postgres://user:password@localhost postgres://postgres:postgres@db redis://:${REDIS_PASSWORD}@cache",
        "https://example.com:8080/@team and ssh://git@host:22/repo and http://host:80?mail=a@b.test",
        'password = os.environ["DB_PASSWORD"]',
        "password = request.form.get('password'); secret = base64.b64decode(blob)",
        "password: SecretStr | None = None; api_key = settings.s3_api_key_v2; token = getOAuth2AccessToken",
        "password: ${{ secrets.DB_PASSWORD }} api_key: <insert-key-1> secret: prod-db-credentials-v2",
        "password = '$2b$12$" + noise(53) + "'",
        "connect(api_key=api_key)[1]; private_key: ed25519.Ed25519PrivateKey",
        "Try https://example.com:8443,team@example.com",
        "PWD=/home/app/Build2024/x86_64",
        f"A key file starts with {KEY_HEADER} and is never shared.",
        "Bearer authentication-with-rotating-tokens",
    ],
    ids=lambda text: text[:12],
)
def test_placeholders_hashes_and_code_raise_no_alarm(text):
    assert find_credential(text) is None
    assert redact(text) == text


def test_every_credential_in_a_text_is_cut_out():
    first, second = "gh" + "p_" + noise(36), "gsk_" + noise(52)

    assert redact(f"{second}, then token={first}") == "[redacted], then token=[redacted]"


@pytest.mark.parametrize(
    "cue", ["eyJ", "eyJaaaaaaaa.", "sk-", "://a:", "password=", "token ", KEY_HEADER, KEY_HEADER + "a: "]
)
def test_a_megabyte_of_near_misses_is_left_alone(cue):
    """At this size a quadratic pattern would run into the test run's timeout."""
    text = cue * (1_000_000 // len(cue))

    assert redact(text) == text
