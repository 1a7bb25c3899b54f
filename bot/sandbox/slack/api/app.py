"""The methods about the app itself: its token and its workspaces."""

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
    found, paging = space.page(space.granted_teams, args)
    return {"teams": [{"id": team_id, "name": team_id} for team_id in found], **paging}
