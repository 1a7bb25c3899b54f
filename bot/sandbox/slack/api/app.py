"""The methods about the app itself: its token, its workspaces, and the check of its blocks."""

from bot.sandbox.slack import limits
from bot.sandbox.slack.api.args import page
from bot.sandbox.slack.errors import Rejection, SlackError
from bot.sandbox.slack.model import BOT_ID, BOT_USER_ID, ENTERPRISE_ID, TEAM_ID
from bot.sandbox.slack.reading import Json
from bot.sandbox.slack.workspace import Workspace


def auth_test(space: Workspace, _: Json) -> Json:
    return {
        "url": space.team_url,
        "team": "Stand-in",
        "user": space.users[BOT_USER_ID].handle,
        "team_id": ENTERPRISE_ID if space.org_wide else TEAM_ID,
        "user_id": BOT_USER_ID,
        "bot_id": BOT_ID,
        "is_enterprise_install": space.org_wide,
        **({"enterprise_id": ENTERPRISE_ID} if space.on_grid else {}),
        **({"expires_in": space.token_life_s} if space.token_life_s else {}),
    }


def teams(space: Workspace, args: Json) -> Json:
    found, paging = page(space.granted_teams, args, short=space.faults.short_pages)
    return {"teams": [{"id": team_id, "name": team_id} for team_id in found], **paging}


def validate_blocks(space: Workspace, args: Json) -> Json:
    """Asking about bad blocks breaks no limit, so the answer is an ordinary error."""
    given = [name for name in ("blocks", "message", "view") if name in args]
    if len(given) != 1:
        raise Rejection("invalid_arguments", "must provide exactly one of blocks, view or message")
    kind = given[0]
    value = limits.structure(args[kind], "invalid_arguments")
    try:
        if kind == "view":
            limits.checked_view(value, value.get("type"))
        else:
            space.content(value if kind == "message" else {"blocks": value})
    except SlackError as error:
        raise SlackError(f"invalid_{kind}", error.detail) from None
    return {}
