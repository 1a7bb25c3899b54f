"""GitHub and GitHub Enterprise: a pull request, an issue, a commit, a comparison, a folder or a file."""

import asyncio
import base64
import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote

import httpx

from bot.config import ConnectorConfig
from bot.core.notice import Notice
from bot.documents.file import decode
from bot.documents.model import MAX_BYTES, SIGN_IN, TOO_LARGE, Omissions, Unreadable
from bot.documents.notation import fenced, moment, quoted
from bot.sources import notices
from bot.sources.connectors.access import Account, Link, read_with_connector
from bot.sources.connectors.client import ApiClient, Json, Refused, refused
from bot.sources.models import Evidence
from bot.sources.reader import Reader

# It is given the name of each further repository that the answer would come from, and may refuse it.
Check = Callable[[str], None]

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
MAX_DIFF_FILES = 300  # GitHub gives no more of a commit or a comparison in one answer.
MAX_FOLDER_FILES = 1000

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# GitHub shows these as code, so the seats get the code and not the page or picture that it makes.
_MARKUP_SUFFIXES = (".html", ".htm", ".xhtml", ".svg", ".vue", ".svelte", ".php", ".erb", ".jsp", ".j2")

PUBLIC_API = "https://api.github.com"
PUBLIC_FILES = "https://raw.githubusercontent.com"

_FILES_HOST = "raw.githubusercontent.com"
_PUBLIC_HOSTS = ("github.com", "www.github.com", _FILES_HOST)
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_REPOSITORY = r"/(?P<repository>[\w-][\w.-]*/[\w.-]+?)(?:\.git)?"
_KINDS_OF_PAGE = (
    r"(?:pull|issues)/(?P<number>\d+)(?:[/.].*)?",
    r"(?:blob|raw|blame)/(?P<file>[^/]+/.+)",
    r"tree/(?P<folder>.+)",
    r"commit/(?P<commit>[0-9a-fA-F]{4,64})(?:\.diff|\.patch)?",
    r"compare/(?P<range>(?:\.{3}|(?!\.\.).)+?)(?:\.diff|\.patch)?",  # The API cannot compare with two dots.
    r"(?P<other>.+)",
)
_PAGE = re.compile(rf"{_REPOSITORY}(?:/(?:{'|'.join(_KINDS_OF_PAGE)}))?", re.A)
_README = re.compile(r"readme(?:\.\w+)?", re.I)
_RAW_FILE = re.compile(rf"{_REPOSITORY}/(?P<file>[^/]+/.+)", re.A)


async def read_link(link: Link) -> Evidence | None:
    url = link.url
    connectors = [each for each in link.connectors("GitHub", at_any_host=True) if _serves(each, link)]
    # An Enterprise host with no connector is read as any other link, but its failure can name the setting.
    seems_enterprise = {"github", "ghe"} & set(url.host.split(".")[:-2]) or url.host.endswith(".ghe.com")
    if not ((target := _target(url)) and (url.host in _PUBLIC_HOSTS or seems_enterprise or connectors)):
        return None
    if "other" in target:
        return await _read_other_page(link)
    repository = target.pop("repository")

    async def signed_in(account: Account) -> Evidence:
        account.check_allowed(repository)
        api = _api(account)
        # GitHub redirects from the old name of a repository or an issue, perhaps to another owner.
        current = (await api.get(f"/repos/{repository}"))["full_name"]
        account.check_allowed(current)
        return await _read_target(api, current, target, account.check_allowed)

    async def public() -> Evidence:
        # An Enterprise host is reached only as any other link is. A raw link may bring a token of its own.
        if url.host not in _PUBLIC_HOSTS or "token" in url.params:
            return await link.read_as_any_other()
        if "file" in target:
            name, files = f"{repository}/{target['file']}", ApiClient(link.reader, "GitHub", PUBLIC_FILES)
            response = await files.request(quote(f"/{name}"), accept="*/*")
            return await _read_file(link.reader, name, response.content)
        try:
            api = ApiClient(link.reader, "GitHub", PUBLIC_API, headers=_HEADERS)
            return await _read_target(api, repository, target, lambda name: None)
        except Unreadable:
            if target:  # The link names something inside the repository.
                raise
            # GitHub's own pages, such as /features/actions, have addresses like those of repositories.
            return await link.read_as_any_other()

    return await read_with_connector(link, "GitHub", connectors, signed_in, public)


async def account_name(account: Account) -> str:
    return str((await _api(account).get("/user"))["login"])


def _api(account: Account) -> ApiClient:
    base = account.config.api_base or PUBLIC_API
    return ApiClient(account.reader, "GitHub", base, f"Bearer {account.token}", _HEADERS)


def _target(url: httpx.URL) -> dict[str, str]:
    """The link's `repository`, and what `_KINDS_OF_PAGE` finds after it. Empty if it names no repository."""
    found = (_RAW_FILE if url.host == _FILES_HOST else _PAGE).fullmatch(url.path.rstrip("/"))
    # An encoded ".." would lead the API's address out of the repository that was checked.
    if not found or {".", ".."} & set(url.path.split("/")):
        return {}
    return {name: value for name, value in found.groupdict().items() if value}


def _serves(connector: ConnectorConfig, link: Link) -> bool:
    """An Enterprise Server's API is at HOST/api/v3, and that of NAME.ghe.com is at api.NAME.ghe.com."""
    api = httpx.URL(connector.api_base or PUBLIC_API)
    if api.host.endswith(".ghe.com"):
        return link.url.host == api.host.removeprefix("api.")
    is_enterprise = api.path.endswith("/api/v3")
    return link.is_at_api_host(connector) or (link.url.host in _PUBLIC_HOSTS and not is_enterprise)


async def _read_other_page(link: Link) -> Evidence:
    try:
        return await link.read_as_any_other()
    except Unreadable as error:
        if error.notice in (SIGN_IN, notices.ErrorStatus(status="404 Not Found")):
            raise refused("GitHub", "kind_of_link") from None
        raise


async def _read_target(api: ApiClient, repository: str, target: dict[str, str], check: Check) -> Evidence:
    if number := target.get("number"):
        return await _read_discussion(api, repository, number, check)
    if commit := target.get("commit"):
        return await _read_commits(api, repository, f"commits/{commit}", f"{repository}@{commit[:7]}")
    if compared := target.get("range"):
        for end in compared.split("..."):
            match end.split(":"):  # A branch alone is in this repository.
                case [owner, _branch]:
                    check(f"{owner}/{repository.partition('/')[2]}")
                case [owner, fork, _branch, *_rest]:
                    check(f"{owner}/{fork}")
        if "..." not in compared:
            compared = f"{(await api.get(f'/repos/{repository}'))['default_branch']}...{compared}"
        return await _read_commits(api, repository, f"compare/{compared}", f"{repository} {compared}")
    return await _read_path(api, repository, target.get("file") or target.get("folder", ""))


async def _read_discussion(api: ApiClient, repository: str, number: str, check: Check) -> Evidence:
    """GitHub numbers issues and pull requests together, so the answer tells which of them this is."""
    issue = await api.get(f"/repos/{repository}/issues/{number}")
    repository, number = "/".join(issue["repository_url"].split("/")[-2:]), issue["number"]
    check(repository)
    issue_path, pull_path = (f"/repos/{repository}/{kind}/{number}" for kind in ("issues", "pulls"))
    pull = await api.get(pull_path) if "pull_request" in issue else None
    paths = [f"{issue_path}/comments", *([f"{pull_path}/reviews", f"{pull_path}/comments"] if pull else [])]
    listings = [await api.pages(path, _PER_PAGE) for path in paths]
    remarks = _published([item for items, _is_whole in listings for item in items])

    omissions = Omissions()
    parts = [f"# {issue['title']}", _facts(issue, pull), _body(issue, omissions)]
    if remarks:
        parts += ["## Comments", *(_remark(item, omissions) for item in remarks)]
    notes = list(omissions.notes())
    if not all(is_whole for _items, is_whole in listings):
        notes.append(notices.ListCut(of="comments", count=len(remarks)))
    if pull:
        files, _is_whole = await api.pages(f"{pull_path}/files", _PER_PAGE)
        parts += ["## Diff", *map(_changed_file, files)]
        if missing := sum(map(_lacks_diff, files)) + max(pull["changed_files"] - len(files), 0):
            notes.append(notices.DiffsMissing(count=missing))
        notes.append(notices.PullRequestInPart())
    return Evidence.written(f"{repository}#{number}: {issue['title']}", parts, notes)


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
        if hunk := item["diff_hunk"]:
            code = fenced("\n".join(hunk.split("\n")[-QUOTED_DIFF_LINES:]), "diff")
    return "\n".join(filter(None, [f"### {heading}", code, quoted(_body(item, omissions))]))


def _body(item: Json, omissions: Omissions) -> str:
    """A person's markdown as GitHub shows it: without its HTML comments, and with a mark for each picture."""

    def shown(found: re.Match[str]) -> str:
        if found["hidden"]:
            omissions.hide(found["hidden"])
            return ""
        if found["img"] or found["alt"] is not None:
            omissions.parts["picture"] += 1
            return f"[image: {found['alt']}]" if found["alt"] else "[image]"
        return found[0]

    return _MARKUP.sub(shown, (item.get("body") or "").replace("\r\n", "\n")).strip()


async def _read_commits(api: ApiClient, repository: str, path: str, name: str) -> Evidence:
    """One commit, or those of a comparison, with their diff."""
    answer = await api.get(f"/repos/{repository}/{quote(path)}")
    commits, files = answer.get("commits", [answer]), answer.get("files", [])
    notes: list[Notice] = []
    if answer.get("total_commits", 1) > len(commits):
        notes.append(notices.ListCut(of="commits", count=len(commits)))
    if len(files) >= MAX_DIFF_FILES:
        notes.append(notices.ListCut(of="files", count=len(files)))
    if missing := sum(map(_lacks_diff, files)):
        notes.append(notices.DiffsMissing(count=missing))
    parts = [f"# {name}", "## Commits", *map(_commit, commits), "## Diff", *map(_changed_file, files)]
    return Evidence.written(name, parts, notes)


def _commit(item: Json) -> str:
    author, message = item["commit"]["author"], item["commit"]["message"]
    return f"### {item['sha'][:7]} by {author['name']} ({moment(author['date'])})\n{quoted(message)}"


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


async def _read_path(api: ApiClient, repository: str, ref_and_path: str) -> Evidence:
    """A link does not show where a branch such as `fix/login` ends and the path begins, so each way is tried."""
    segments = ref_and_path.split("/")
    for split in range(1, min(len(segments), MAX_REF_SEGMENTS) + 1):
        ref, path = "/".join(segments[:split]), "/".join(segments[split:])
        try:
            return await _read_entry(api, repository, ref, path)
        except Refused as error:
            if not error.is_for("not_found"):
                raise
    raise refused("GitHub", "not_found")


async def _read_entry(api: ApiClient, repository: str, ref: str, path: str) -> Evidence:
    """A file, or a folder as the names of its files and its README. With no `ref`, the default branch is read."""
    address, params = f"/repos/{repository}/contents/{quote(path)}", {"ref": ref} if ref else {}
    name = "/".join(filter(None, [repository, ref, path]))
    entry = (await api.request(address, params, accept="application/vnd.github.object+json")).json()
    if entry["type"] == "dir":
        files = (each for each in entry["entries"] if each["type"] == "file")
        readme = next((each for each in files if _README.fullmatch(each["name"])), None)
        folder = _folder(name, entry["entries"])
        if not readme:
            return folder
        try:
            found = await _read_entry(api, repository, ref, readme["path"])
        except Unreadable:
            return folder.noting(notices.ReadDifferently(gap="readme"))
        text = f"{folder.text}\n\n## {readme['name']}\n\n{found.text}"
        return replace(found, name=name, text=text).noting(*folder.notes)
    if entry["type"] != "file":
        raise Unreadable(notices.ServiceRefused(service="GitHub", problem="not_a_document"))
    if entry["size"] > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    if entry["encoding"] == "base64":
        return await _read_file(api.reader, name, base64.b64decode(entry["content"]))
    response = await api.request(address, params, accept="application/vnd.github.raw+json")  # Over 1 MB.
    return await _read_file(api.reader, name, response.content)


def _folder(name: str, entries: list[Json]) -> Evidence:
    names = (f"- {each['name']}{'/' if each['type'] == 'dir' else ''}" for each in entries)
    notes: list[Notice] = [notices.ReadDifferently(gap="folder")]
    if len(entries) >= MAX_FOLDER_FILES:
        notes.append(notices.ListCut(of="files", count=len(entries)))
    return Evidence(name=name, text=f"# {name}\n\n## Files\n\n" + "\n".join(names), notes=tuple(notes))


async def _read_file(reader: Reader, name: str, data: bytes) -> Evidence:
    if data.startswith(_LFS_POINTER):
        raise Unreadable(notices.ServiceRefused(service="GitHub", problem="large_file_storage"))
    if name.lower().endswith(_MARKUP_SUFFIXES):
        return Evidence.of(await asyncio.to_thread(decode, data), name)
    return await reader.read_file(name, data)
