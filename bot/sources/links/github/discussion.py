"""An issue with its comments, or a pull request with its comments, its reviews and its diff."""

import re
from collections.abc import Callable

from bot.core.notices.connectors import DiffsMissing, ListCut, PullRequestInPart
from bot.documents.model import Omissions
from bot.documents.notation import fenced, quoted
from bot.sources.connectors.client import ApiClient, Json
from bot.sources.connectors.writing import moment
from bot.sources.reading import Reading

QUOTED_DIFF_LINES = 4  # As many as GitHub shows above a review comment.

_PER_PAGE = {"per_page": 100}
# Code comes first, so that a comment or a picture inside it is left as it is.
_MARKUP = re.compile(
    r"^[ \t>]*(?P<fence>`{3,}+|~{3,}+).*?(?:^[ \t>]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`++)[^\n]{1,1000}?(?P=ticks)"
    r"|(?P<hidden><!--.*?-->)|<!--.*"
    r"|!\[(?P<alt>[^\[\]]*+)\]\([^()]*+\)|(?P<img><img\s[^<>]*+>)",
    re.S | re.M,
)


async def read_discussion(
    api: ApiClient, repository: str, number: str, check_repository: Callable[[str], None] | None = None
) -> Reading:
    """GitHub numbers issues and pull requests together, so the answer tells which of them this is."""
    issue = await api.get(f"/repos/{repository}/issues/{number}")
    repository, number = "/".join(issue["repository_url"].split("/")[-2:]), issue["number"]
    if check_repository:
        check_repository(repository)
    issue_path, pull_path = (f"/repos/{repository}/{kind}/{number}" for kind in ("issues", "pulls"))
    pull = await api.get(pull_path) if "pull_request" in issue else None
    paths = [f"{issue_path}/comments", *([f"{pull_path}/reviews", f"{pull_path}/comments"] if pull else [])]
    listings = [await api.pages(path, _PER_PAGE) for path in paths]
    remarks = _published([item for listing in listings for item in listing.items])

    omissions = Omissions()
    parts = [f"# {issue['title']}", _facts(issue, pull), _body(issue, omissions)]
    if remarks:
        parts += ["## Comments", *(_remark(item, omissions) for item in remarks)]
    notes = list(omissions.notes())
    if not all(listing.is_whole for listing in listings):
        notes.append(ListCut(of="comments", count=len(remarks)))
    if pull:
        files = (await api.pages(f"{pull_path}/files", _PER_PAGE)).items
        parts += ["## Diff", *map(_changed_file, files)]
        if missing := sum(map(_lacks_diff, files)) + max(pull["changed_files"] - len(files), 0):
            notes.append(DiffsMissing(count=missing))
        notes.append(PullRequestInPart())
    name = f"{repository}#{number}: {issue['title']}"
    return Reading(name, "\n\n".join(filter(None, parts)), notes=tuple(notes))


def _facts(issue: Json, pull: Json | None) -> str:
    state = issue["state"]
    if pull:
        state = "merged" if pull["merged"] else f"{state}, draft" if pull.get("draft") else state
    elif issue.get("state_reason"):
        state += f" ({issue['state_reason'].replace('_', ' ')})"
    facts = {
        "Pull request by" if pull else "Issue by": f"{_author(issue)} ({moment(issue['created_at'])})",
        "State": state,
        "Branches": pull and f"{pull['head']['label']} into {pull['base']['label']}",
        "Labels": ", ".join(label["name"] for label in issue.get("labels") or ()),
        "Assignees": ", ".join(user["login"] for user in issue.get("assignees") or ()),
        "Milestone": (issue.get("milestone") or {}).get("title"),
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items() if value)


def _published(items: list[Json]) -> list[Json]:
    """Comments and reviews in the order of the page, with each reply under the comment that it answers.

    A pending review is seen only by its author, who may be the owner of the bot's token.
    """
    pending = {item["id"] for item in items if item.get("state") == "PENDING"}
    shown = [
        item
        for item in items
        if item.get("state") != "PENDING"
        and item.get("pull_request_review_id") not in pending
        and (item.get("body") or item.get("state") != "COMMENTED")
    ]
    started = {item["id"]: _time(item) for item in shown if "diff_hunk" in item}

    def place(item: Json) -> tuple[str, int, str]:
        first = item.get("in_reply_to_id") or item["id"]
        return started.get(first, _time(item)), first, _time(item)

    return sorted(shown, key=place)


def _remark(item: Json, omissions: Omissions) -> str:
    heading, code = f"{_author(item)} ({moment(_time(item))})", ""
    if "state" in item:
        heading += f", review: {item['state'].lower().replace('_', ' ')}"
    elif item.get("in_reply_to_id"):
        heading += f", replying on {item['path']}"
    elif "diff_hunk" in item:
        line = item.get("line") or item.get("original_line")
        is_outdated = line and not item.get("line")
        heading += f", on {item['path']}" + (f" line {line}" if line else "")
        heading += " (outdated: the code has changed since)" if is_outdated else ""
        code = item["diff_hunk"] and fenced(
            "\n".join(item["diff_hunk"].split("\n")[-QUOTED_DIFF_LINES:]), "diff"
        )
    return "\n".join(filter(None, [f"### {heading}", code, quoted(_body(item, omissions))]))


def _body(item: Json, omissions: Omissions) -> str:
    """A person's markdown as GitHub shows it: without its HTML comments, and with a mark for each picture."""

    def replace(found: re.Match[str]) -> str:
        if found["hidden"]:
            omissions.hide(found["hidden"])
            return ""
        if found["img"] or found["alt"] is not None:
            omissions.parts["picture"] += 1
            return f"[image: {found['alt']}]" if found["alt"] else "[image]"
        return found[0]

    return _MARKUP.sub(replace, (item.get("body") or "").replace("\r\n", "\n")).strip()


def _changed_file(file: Json) -> str:
    status = f"renamed from {file['previous_filename']}" if file["status"] == "renamed" else file["status"]
    heading = f"### {file['filename']} ({status}, +{file['additions']} -{file['deletions']})"
    if _lacks_diff(file):
        return f"{heading}\n[GitHub gave no diff: the file is binary, empty or too large.]"
    return f"{heading}\n{fenced(file['patch'], 'diff')}" if file.get("patch") else heading


def _lacks_diff(file: Json) -> bool:
    return not file.get("patch") and not (file["status"] == "renamed" and not file["changes"])


def _author(item: Json) -> str:
    return str((item.get("user") or {}).get("login", "ghost"))  # GitHub's name for a deleted account.


def _time(item: Json) -> str:
    return str(item.get("submitted_at") or item["created_at"])
