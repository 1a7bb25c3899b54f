"""GitHub's REST API (version 2022-11-28), at the root and under /api/v3, and its host of raw files at /raw."""

import base64
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.services.server import StandIn

TOKEN = "github-stand-in-token"
MAX_INLINE_BYTES = 1024 * 1024
MAX_FILES = 300
MAX_COMMITS = 250


def remark(id, login, body, day=1, **more):
    return {
        "id": id,
        "user": {"login": login},
        "body": body,
        "created_at": f"2026-03-{day:02}T09:00:00Z",
        **more,
    }


def review(id, login, state, body="", day=1):
    submitted = {} if state == "PENDING" else {"submitted_at": f"2026-03-{day:02}T09:00:00Z"}
    return {"id": id, "user": {"login": login}, "body": body, "state": state, **submitted}


def changed(filename, patch=None, status="modified", **more):
    size = (
        {"additions": 1, "deletions": 1, "changes": 2}
        if patch
        else dict.fromkeys(("additions", "deletions", "changes"), 0)
    )
    return {"filename": filename, "status": status, **size, **({"patch": patch} if patch else {}), **more}


def _commit(sha, message):
    author = {"name": "Ann", "date": "2026-03-01T09:00:00Z"}
    return {"sha": sha, "commit": {"message": message, "author": author}}


def _folder(path, files):
    prefix = f"{path}/" if path else ""
    inside = (name.removeprefix(prefix).partition("/") for name in files if name.startswith(prefix))
    kinds = {name: "dir" if slash else "file" for name, slash, _ in inside}
    if not kinds:
        raise web.HTTPNotFound
    entries = [{"name": name, "path": prefix + name, "type": kind} for name, kind in kinds.items()]
    return {"type": "dir", "size": 0, "entries": entries}


@dataclass
class Issue:
    title: str
    body: str | None = None
    comments: list = field(default_factory=list)
    files: list | None = None  # An issue with files is a pull request.
    reviews: list = field(default_factory=list)
    review_comments: list = field(default_factory=list)


@dataclass
class Repository:
    private: bool = True
    issues: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)  # By ref and path.
    commits: dict = field(default_factory=dict)  # By hash, the message and the changed files. Oldest first.


class GitHub(StandIn):
    def __init__(self):
        super().__init__()
        self.repositories = {}

    def add(self, name, **more):
        self.repositories[name] = Repository(**more)
        return self.repositories[name]

    def routes(self):
        repository = "/repos/{repository:[^/]+/[^/]+}"
        handlers = {
            "": self._about,
            "/issues/{number}": self._issue,
            "/pulls/{number}": self._pull,
            "/{kind:issues|pulls}/{number}/{list}": self._list,
            "/contents/{path:.*}": self._contents,
            "/commits/{sha}": self._commit,
            "/compare/{range:.+}": self._compare,
        }
        api = [
            web.get(root + repository + path, each)
            for root in ("", "/api/v3")
            for path, each in handlers.items()
        ]
        return [
            *api,
            web.get("/user", self._user),
            web.get("/raw/{repository:[^/]+/[^/]+}/{file:.+}", self._raw),
        ]

    def _repository(self, request):
        """A private repository does not exist for someone with no token."""
        authorization = request.headers.get("Authorization")
        if "User-Agent" not in request.headers:
            raise web.HTTPForbidden
        if authorization not in (None, f"Bearer {TOKEN}"):
            raise web.HTTPUnauthorized(text='{"message": "Bad credentials"}')
        found = self.repositories.get(request.match_info["repository"])
        if not found or (found.private and not authorization):
            raise web.HTTPNotFound(text='{"message": "Not Found"}')
        return found

    def _find(self, request):
        if not (issue := self._repository(request).issues.get(int(request.match_info["number"]))):
            raise web.HTTPNotFound
        return issue

    async def _user(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized(text='{"message": "Bad credentials"}')
        return {"login": "acme-bot"}

    async def _about(self, request):
        self._repository(request)
        return {"full_name": request.match_info["repository"], "default_branch": "main"}

    async def _commit(self, request):
        commits, sha = self._repository(request).commits, request.match_info["sha"]
        if sha not in commits:
            raise web.HTTPUnprocessableEntity(text=f'{{"message": "No commit found for SHA: {sha}"}}')
        return _commit(sha, commits[sha][0]) | {"files": commits[sha][1][:MAX_FILES]}

    async def _compare(self, request):
        commits = self._repository(request).commits
        if not request.match_info["range"].startswith("main..."):
            raise web.HTTPNotFound
        return {
            "total_commits": len(commits),
            "commits": [_commit(sha, message) for sha, (message, _) in commits.items()][-MAX_COMMITS:],
            "files": [file for _, files in commits.values() for file in files][:MAX_FILES],
        }

    async def _issue(self, request):
        issue = self._find(request)
        return remark(1, "ann", issue.body) | {
            "number": int(request.match_info["number"]),
            "title": issue.title,
            "state": "open",
            "state_reason": None,
            "labels": [{"name": "billing"}],
            "assignees": [],
            "milestone": None,
            "repository_url": f"{self.url}/repos/{request.match_info['repository']}",
            **({} if issue.files is None else {"pull_request": {"merged_at": None}}),
        }

    async def _pull(self, request):
        ends = {"head": {"label": "acme:postgres"}, "base": {"label": "acme:main"}}
        return {"merged": False, "draft": True, "changed_files": len(self._find(request).files), **ends}

    async def _list(self, request):
        name = request.match_info["list"]
        is_review_comments = (request.match_info["kind"], name) == ("pulls", "comments")
        items = getattr(self._find(request), "review_comments" if is_review_comments else name)
        size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        # The next page is named by the repository's number, not by the path that was asked for.
        following = f'<{self.url}/repositories/1/list?per_page={size}&page={page + 1}>; rel="next"'
        headers = {"Link": following} if page * size < len(items) else {}
        return web.json_response(items[(page - 1) * size : page * size], headers=headers)

    async def _contents(self, request):
        ref, path = request.query.get("ref", "main"), request.match_info["path"]
        files = {name: data for (at, name), data in self._repository(request).files.items() if at == ref}
        if (data := files.get(path)) is None:
            return _folder(path, files)
        if ".raw" in request.headers["Accept"]:
            return web.Response(body=data)
        fits = len(data) <= MAX_INLINE_BYTES
        content = base64.encodebytes(data).decode() if fits else ""
        return {
            "type": "file",
            "size": len(data),
            "encoding": "base64" if fits else "none",
            "content": content,
        }

    async def _raw(self, request):
        files = {"/".join(place): data for place, data in self._repository(request).files.items()}
        if request.match_info["file"] not in files:
            raise web.HTTPNotFound
        return web.Response(body=files[request.match_info["file"]], content_type="text/plain")
