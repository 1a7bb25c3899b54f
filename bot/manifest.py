"""The Slack app's manifest: what the app asks of a workspace."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

_IN_WHEEL = Path(__file__).with_name("manifest.yml")
_IN_CHECKOUT = Path(__file__).parent.with_name("manifest.yml")

# The bot runs without these, so an app that was installed before they were added keeps working.
OPTIONAL_SCOPES = {
    "canvases:read": "Slack may refuse a canvas as a source",
    "lists:read": "a list cannot be a source",
    "usergroups:read": "a user group is shown by its id",
}


def manifest() -> dict[str, Any]:
    path = _IN_WHEEL if _IN_WHEEL.exists() else _IN_CHECKOUT
    return dict(yaml.safe_load(path.read_text(encoding="utf-8")))


def bot_scopes() -> frozenset[str]:
    return frozenset(manifest()["oauth_config"]["scopes"]["bot"])


def create_app_link() -> str:
    """A link that opens Slack's "create an app" page with the manifest filled in."""
    compact = json.dumps(manifest(), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"
