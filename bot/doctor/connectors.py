"""Whether each connector has a token. No service is called, so only a link can prove that the token works."""

from collections.abc import Mapping, Sequence

from bot.config import ConnectorConfig
from bot.core.formatting import count
from bot.doctor.finding import Finding
from bot.sources.connectors.access import token_of
from bot.sources.links.google.service_account import load_key

_TOKENS = {
    "github": "a token that can read the repositories' contents, issues and pull requests",
    "confluence": "EMAIL:API_TOKEN for Cloud, or a personal access token for Data Center",
    "notion": "an internal integration's secret",
    "google": "a service account's JSON key, or that file's path",
}


def connectors(configured: Sequence[ConnectorConfig], environ: Mapping[str, str]) -> list[Finding]:
    return [_finding(connector, environ) for connector in configured]


def _finding(connector: ConnectorConfig, environ: Mapping[str, str]) -> Finding:
    subject, variable = connector.kind.capitalize().replace("Github", "GitHub"), connector.token_env
    mend = f"Put in it {_TOKENS[connector.kind]}."
    if not (token := token_of(connector, environ)):
        is_set = environ.get(variable, "").strip()
        problem = "holds a character that HTTP cannot carry" if is_set else "is not set"
        return Finding("FAIL", subject, f"{variable} {problem}. {mend}")
    detail = f"a connector for {count(len(connector.channels), 'channel')}, with its token in {variable} (not tried)"
    if connector.kind != "google":
        return Finding("ok", subject, detail)
    try:
        key = load_key(token)
    except ValueError:
        return Finding("FAIL", subject, f"{variable} holds no key that can be read. {mend}")
    if key is None:
        return Finding("note", subject, f"{variable} holds an access token, which lasts an hour. {mend}")
    return Finding("ok", subject, f"{detail}. Share documents with {key.client_email}")
