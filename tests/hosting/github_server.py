"""GitHub on loopback: npm's `emulate`, behind a front that checks each request.

The front stands in for what the emulator lacks: Enterprise's paths, commit statuses, the comments
of a whole repo, GraphQL and the refusal of a second pull request. What it lists fits GitHub's
description, and its GraphQL runs on GitHub's schema.
"""

import atexit
import base64
import itertools
import json
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import httpx

from tests.hosting.gitea_server import free_port, is_listening, wait_for
from tests.hosting.github_description import descriptions, tools_folder
from tests.hosting.mock_site import passed_on

_ROLES = {"read": "pull", "write": "push"}
_LOGINS = ("owner", "stranger", "read", "triage", "write", "maintain", "admin")
_numbers = itertools.count(1)


@cache
def _emulator():
    """Clients of its REST and its GraphQL. One for each test process, which ends with it."""
    tools, ports = tools_folder(), (free_port(), free_port())
    node = shutil.which("node", path=f"{tools / 'bin'}{os.pathsep}{os.environ['PATH']}")
    seed = {
        "tokens": {f"token-of-{login}": {"login": login} for login in _LOGINS},
        "github": {"users": [{"login": login} for login in _LOGINS]},
    }
    script = Path(__file__).with_name("github_emulator.mjs")
    command = [node or "node", script, tools, *map(str, ports), json.dumps(seed)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE)
    atexit.register(process.communicate)
    wait_for(lambda: process.poll() is not None or is_listening(ports[1]), "the emulator")
    assert process.poll() is None, "The emulator did not start. It needs Node.js 24."
    urls = (f"http://127.0.0.1:{port}" for port in ports)
    return [httpx.Client(base_url=url, timeout=60, trust_env=False) for url in urls]


def _page(path, query, every, as_reply):
    page, size = int(query.get("page", 1)), int(query["per_page"])
    reply = as_reply(every[(page - 1) * size : page * size])
    descriptions()[0].check_reply("GET", path, reply)
    more = {"Link": f'<{path}?page={page + 1}>; rel="next"'} if every[page * size :] else {}
    return httpx.Response(200, json=reply, headers=more)


class GitHubRepo:
    """A new public repo, with the methods of `GiteaRepo` that the contract needs."""

    kind, admin, owner = "github", "owner", "owner"

    def __init__(self):
        self._rest, self._graph = _emulator()
        self.name = f"demo{next(_numbers)}"
        self.path = f"/repos/{self.owner}/{self.name}"
        self._statuses = {}
        self._call(self.admin, "POST", "/user/repos", {"name": self.name, "auto_init": True})

    def _call(self, login, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token(login)}"}
        answer = self._rest.request(method, path, json=body, headers=headers)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def api(self, method, path, body=None, by=None):
        return self._call(by or self.admin, method, self.path + path, body)

    def answer(self, request):
        """What an Enterprise Server would answer to harness."""
        assert request.headers["X-GitHub-Api-Version"] == "2022-11-28"
        if request.path == "/api/graphql":
            return self._answer_graphql(request.body)
        assert request.path.startswith("/api/v3/")
        path = request.path.removeprefix("/api/v3")
        for each in descriptions():
            each.check_request(request.method, path, request.query, request.body)
        status = re.fullmatch(rf"{self.path}/commits/([^/]+)/status", path)
        if status:
            return self._answer_statuses(path, status[1], request.query)
        if path in (f"{self.path}/issues/comments", f"{self.path}/pulls/comments"):
            return self._answer_comments(path, request.query)
        if (request.method, path) == ("POST", f"{self.path}/pulls"):
            ends = [
                (each["head"]["ref"], each["base"]["ref"]) for each in self.api("GET", "/pulls")
            ]
            if (request.body["head"], request.body["base"]) in ends:
                errors = [{"code": "custom", "message": "A pull request already exists."}]
                return httpx.Response(422, json={"message": "Validation Failed", "errors": errors})
        return passed_on(self._rest, request, request.target.removeprefix("/api/v3"))

    def _answer_statuses(self, path, commit, query):
        example = descriptions()[0].example("combined-commit-status")
        every = [example["statuses"][0] | each for each in self._statuses.get(commit, {}).values()]
        return _page(path, query, every, lambda some: example | {"statuses": some, "sha": commit})

    def _answer_comments(self, path, query):
        kind = path.split("/")[-2]
        name = "issue-comment" if kind == "issues" else "pull-request-review-comment-2"
        example = descriptions()[0].example(name)
        example = {key: example[key] for key in example if key not in ("line", "original_line")}
        every = [
            example | {key: each[key] for key in example if each.get(key) is not None}
            for pull in self.pulls()
            for each in self.api("GET", f"/{kind}/{pull['number']}/comments?per_page=100")
            if each["updated_at"] >= query["since"].removesuffix("Z")
        ]
        return _page(path, query, every, list)

    def _answer_graphql(self, body):
        states = {}
        for commit in re.findall(r"\b[0-9a-f]{40}\b", body["query"]):
            runs = self.api("GET", f"/commits/{commit}/check-runs")["check_runs"]
            seen = {each["conclusion"] for each in runs}
            seen |= {each["state"] for each in self._statuses.get(commit, {}).values()}
            if seen:
                states[commit] = "SUCCESS" if seen == {"success"} else "FAILURE"
        done = self._graph.post("/", json={**body, "states": states}).json()
        assert "errors" not in done["reply"], done["reply"]
        for handle, is_draft in done["drafts"].items():
            [number] = [each["number"] for each in self.pulls() if each["node_id"] == handle]
            self.api("PATCH", f"/pulls/{number}", {"draft": is_draft})  # Only the emulator can.
        return httpx.Response(200, json=done["reply"])

    def user(self, permission=None):
        if permission:
            role = _ROLES.get(permission, permission)
            self.api("PUT", f"/collaborators/{permission}", {"permission": role})
        return permission or "stranger"

    def token(self, login=None):
        return f"token-of-{login or self.admin}"

    def commit(self, branch, path="file.txt", text="one\ntwo\nthree\n", start=None):
        if start:
            commit = self.api("GET", f"/git/ref/heads/{start}")["object"]["sha"]
            self.api("POST", "/git/refs", {"ref": f"refs/heads/{branch}", "sha": commit})
        content = base64.b64encode(text.encode()).decode()
        wanted = {"content": content, "branch": branch, "message": f"Add {path}"}
        return self.api("PUT", f"/contents/{path}", wanted)["commit"]["sha"]

    def open_pull(self, branch, target="main", title="A title", body="", by=None):
        wanted = {"head": branch, "base": target, "title": title, "body": body}
        return self.api("POST", "/pulls", wanted, by)["number"]

    def pulls(self):
        return self.api("GET", "/pulls?state=all&direction=asc&per_page=100")

    def close(self, number):
        is_pull = any(each["number"] == number for each in self.pulls())
        self.api("PATCH", f"/{'pulls' if is_pull else 'issues'}/{number}", {"state": "closed"})

    def merge(self, number, how="squash", delete_branch=False):
        self.api("PATCH", "", {"delete_branch_on_merge": delete_branch})
        return self.api("PUT", f"/pulls/{number}/merge", {"merge_method": how})["sha"]

    def comment(self, number, text, by=None):
        return self.api("POST", f"/issues/{number}/comments", {"body": text}, by)["id"]

    def comments(self, number):
        return self.api("GET", f"/issues/{number}/comments")

    def review(self, number, verdict, text="", lines=(), by=None):
        """The emulator keeps no line of a review's comment."""
        events = {"approved": "APPROVE", "changes_requested": "REQUEST_CHANGES"}
        event = {**events, "commented": "COMMENT", "unsent": None}[verdict]
        comments = [{"path": path, "position": line, "body": said} for path, line, said in lines]
        wanted = {"event": event, "body": text, "comments": comments}
        return self.api("POST", f"/pulls/{number}/reviews", wanted, by)["id"]

    def dismiss(self, number, review_id):
        self.api("PUT", f"/pulls/{number}/reviews/{review_id}/dismissals", {"message": "No."})

    def status(self, commit, state, name="ci", description=""):
        status = {"state": state, "context": name, "description": description or None}
        self._statuses.setdefault(commit, {})[name] = status

    def issue(self, title, body="", labels=(), by=None):
        wanted = {"title": title, "body": body, "labels": list(labels)}
        return self.api("POST", "/issues", wanted, by)["number"]
