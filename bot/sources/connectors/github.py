"""GitHub and GitHub Enterprise: a pull request, an issue or a file."""

import asyncio
import base64
import re
from collections.abc import Callable
from urllib.parse import quote

import httpx

from bot.config import ConnectorConfig
from bot.documents.file import decode
from bot.documents.model import MAX_BYTES, TOO_LARGE, Omissions, Unreadable
from bot.documents.notation import fenced, moment, quoted
from bot.sources.connectors.access import (
    Account,
    NotAllowed,
    address_of,
    connectors_of,
    is_at_api_host,
    read_with_connector,
)
from bot.sources.connectors.client import ApiClient, Json, NotFound
from bot.sources.models import Evidence
from bot.sources.notices import DiffsMissing, ListCut, PullRequestInPart, ServiceRefused
from bot.sources.reader import Link, LinkReader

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

MAX_REF_SEGMENTS = 6

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# GitHub shows these as code, so the seats get the code and not the page or picture that it makes.
_MARKUP_SUFFIXES = (".html", ".htm", ".xhtml", ".svg", ".vue", ".svelte", ".php", ".erb", ".jsp", ".j2")

PUBLIC_API = "https://api.github.com"
PUBLIC_FILES = "https://raw.githubusercontent.com"

_FILES_HOST = "raw.githubusercontent.com"
_PUBLIC_HOSTS = ("github.com", "www.github.com", _FILES_HOST)
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_REPOSITORY = r"/(?P<repository>[\w-][\w.-]*/[\w.-]+)"
_PAGE = re.compile(
    rf"{_REPOSITORY}/(?:(?:pull|issues)/(?P<number>\d+)(?:[/.].*)?|(?:blob|raw|blame)/(?P<file>[^/]+/.+))",
    re.A,
)
_RAW_FILE = re.compile(rf"{_REPOSITORY}/(?P<file>[^/]+/.+)", re.A)


async def read_discussion(
    api: ApiClient, repository: str, number: str, check_repository: Callable[[str], None] | None = None
) -> Evidence:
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
    return Evidence(name=name, text="\n\n".join(filter(None, parts)), notes=tuple(notes))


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


async def download(api: ApiClient, repository: str, ref_and_path: str) -> bytes:
    """A link does not show where a branch such as `fix/login` ends and the path begins, so each way is tried."""
    segments = ref_and_path.split("/")
    for split in range(1, min(len(segments), MAX_REF_SEGMENTS + 1)):
        path = f"/repos/{repository}/contents/{quote('/'.join(segments[split:]))}"
        ref = {"ref": "/".join(segments[:split])}
        try:
            entry = (await api.request(path, ref, accept="application/vnd.github.object+json")).json()
        except NotFound:
            continue
        if entry["type"] != "file":
            raise Unreadable(ServiceRefused(service="GitHub", problem="not_a_document"))
        if entry["size"] > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        if entry["encoding"] == "base64":
            return base64.b64decode(entry["content"])
        return (await api.request(path, ref, accept="application/vnd.github.raw+json")).content  # Over 1 MB.
    raise NotFound(ServiceRefused(service="GitHub", problem="not_found"))


async def read_file(link: Link, repository: str, ref_and_path: str, data: bytes) -> Evidence:
    if data.startswith(_LFS_POINTER):
        raise Unreadable(ServiceRefused(service="GitHub", problem="large_file_storage"))
    name = f"{repository}/{ref_and_path}"
    if name.lower().endswith(_MARKUP_SUFFIXES):
        decoded = await asyncio.to_thread(decode, data, "")
        return Evidence.of(decoded, name)
    return await link.reader.read_file(name, data)


def _takes(link: Link) -> bool:
    url = address_of(link)
    # An Enterprise host with no connector is read as any other link, but its failure can name the setting.
    seems_enterprise = bool({"github", "ghe"} & set(url.host.split(".")[:-2])) or url.host.endswith(
        ".ghe.com"
    )
    return bool(_target(url)) and (url.host in _PUBLIC_HOSTS or seems_enterprise or bool(_connectors(link)))


async def _read(link: Link) -> Evidence:
    url = address_of(link)
    target = _target(url)
    repository = target["repository"]

    async def signed_in(account: Account) -> Evidence:
        def check(name: str) -> None:
            if not account.config.allows(name):
                raise NotAllowed

        check(repository)
        base = account.config.api_base or PUBLIC_API
        api = ApiClient(link, "GitHub", base, f"Bearer {account.token}", _HEADERS)
        # GitHub redirects from the old name of a repository or an issue, perhaps to another owner.
        current = (await api.get(f"/repos/{repository}"))["full_name"]
        check(current)
        if target.get("file"):
            return await read_file(
                link, current, target["file"], await download(api, current, target["file"])
            )
        return await read_discussion(api, current, target["number"], check)

    async def public() -> Evidence:
        # An Enterprise host is reached only as any other link is. A raw link may bring a token of its own.
        if url.host not in _PUBLIC_HOSTS or "token" in url.params:
            return await link.reader.read_public_link(link.url)
        if target.get("file"):
            files = ApiClient(link, "GitHub", PUBLIC_FILES)
            response = await files.request(quote(f"/{repository}/{target['file']}"), accept="*/*")
            return await read_file(link, repository, target["file"], response.content)
        api = ApiClient(link, "GitHub", PUBLIC_API, headers=_HEADERS)
        return await read_discussion(api, repository, target["number"])

    return await read_with_connector(link, "GitHub", _connectors(link), signed_in, public)


def _target(url: httpx.URL) -> dict[str, str]:
    """The link's `repository`, with its `number` or its `file` (a ref and a path). Empty for another page."""
    found = (_RAW_FILE if url.host == _FILES_HOST else _PAGE).fullmatch(url.path)
    # An encoded ".." would lead the API's address out of the repository that was checked.
    return found.groupdict("") if found and not {".", ".."} & set(url.path.split("/")) else {}


def _connectors(link: Link) -> list[ConnectorConfig]:
    return [each for each in connectors_of(link, "GitHub") if _serves(each, address_of(link))]


def _serves(connector: ConnectorConfig, url: httpx.URL) -> bool:
    """An Enterprise Server's API is at HOST/api/v3, and that of NAME.ghe.com is at api.NAME.ghe.com."""
    api = httpx.URL(connector.api_base or PUBLIC_API)
    if api.host.endswith(".ghe.com"):
        return url.host == api.host.removeprefix("api.")
    is_enterprise = api.path.endswith("/api/v3")
    return is_at_api_host(url, connector) or (url.host in _PUBLIC_HOSTS and not is_enterprise)


READER = LinkReader(_takes, _read)
