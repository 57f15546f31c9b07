"""A real Gitea on loopback, and the people who use it.

HARNESS_GITEA names the program. `gitea_repo()` skips the test without it.
"""

import atexit
import base64
import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import httpx
import pytest

from tests.hosting.mock_site import passed_on

PROGRAM = os.environ.get("HARNESS_GITEA")  # Read now: a test sees no HARNESS_ variable.
USUAL_SCOPES = ("write:repository", "write:issue")

_NOBODY = 65534
_PASSWORD = secrets.token_hex(12)
# The queues are the default ones. The quicker `channel` can lose a check for conflicts for good.
_SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""
_numbers = itertools.count(1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=60):
    """A server does much in the background. Returns the first result that is true."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        result = condition()
        if result:
            return result
        time.sleep(0.05)
    raise AssertionError(f"Waited in vain for {what}.")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class GiteaServer:
    def __init__(self, program):
        folder, port = Path(tempfile.mkdtemp(prefix="gitea-")).resolve(), free_port()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        self.url = f"http://127.0.0.1:{port}"
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        as_user = {}
        if os.geteuid() == 0:  # Gitea refuses root, and others may not enter root's folders.
            as_user = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            program = shutil.copy(program, folder / "gitea")
            os.chown(folder, _NOBODY, _NOBODY)
        user = subprocess.check_output(["id", "-un"], text=True, **as_user).strip()
        settings = folder / "app.ini"
        settings.write_text(_SETTINGS.format(user=user, folder=folder, port=port))
        os.chown(settings, folder.stat().st_uid, -1)
        command = [program, "--config", settings, "--work-path", folder]
        env = {"HOME": str(folder), "USER": user, "PATH": os.environ["PATH"]}
        with (folder / "output").open("w") as output:
            how = {"cwd": folder, "env": env, "stdout": output, "stderr": output, **as_user}
            admin = ["--admin", "--username=root", "--email=root@example.com"]
            for words in (
                ["migrate"],
                ["admin", "user", "create", *admin, "--password", _PASSWORD],
            ):
                done = subprocess.run([*command, *words], **how)
                assert done.returncode == 0, (folder / "output").read_text()
            process = subprocess.Popen([*command, "web"], **how)
        atexit.register(lambda: (process.kill(), process.wait()))
        wait_for(lambda: process.poll() is not None or is_listening(port), "Gitea to start")
        assert process.poll() is None, (folder / "output").read_text()

    def request(self, login, method, path, body=None):
        return self.client.request(method, f"/api/v1{path}", json=body, auth=(login, _PASSWORD))

    def api(self, login, method, path, body=None):
        """The JSON that this user gets. An error fails the test."""
        answer = self.request(login, method, path, body)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def user(self, name):
        """A new account. Returns its login, which is the name and a number."""
        login = f"{name}{next(_numbers)}"
        account = {"username": login, "email": f"{login}@example.com", "password": _PASSWORD}
        self.api("root", "POST", "/admin/users", {**account, "must_change_password": False})
        return login

    def token(self, login, scopes=USUAL_SCOPES):
        wanted = {"name": f"token{next(_numbers)}", "scopes": list(scopes)}
        return self.api(login, "POST", f"/users/{login}/tokens", wanted)["sha1"]


class GiteaRepo:
    """A new public repo. `by` is the login of whoever acts, and is `admin` unless it is given."""

    kind = "gitea"

    def __init__(self, server, *, is_empty=False, in_organization=False):
        self.server, self.site_url, self.name = server, server.url, "demo"
        self.admin = self.owner = server.user("owner")
        place = "/user/repos"
        if in_organization:
            self.owner = f"org{next(_numbers)}"
            server.api(self.admin, "POST", "/orgs", {"username": self.owner})
            place = f"/orgs/{self.owner}/repos"
        wanted = {"name": self.name, "default_branch": "main", "auto_init": not is_empty}
        server.api(self.admin, "POST", place, wanted)
        self.path = f"/repos/{self.owner}/{self.name}"
        self.remote_url = f"{server.url}/{self.owner}/{self.name}.git"

    def api(self, method, path, body=None, by=None):
        """The path is below the repo's."""
        return self.server.api(by or self.admin, method, self.path + path, body)

    def answer(self, request):
        """For a `MockSite` that stands in front of the server."""
        return passed_on(self.server.client, request)

    def user(self, permission=None):
        """A new login with the right `read`, `write` or `admin`. With None it is a stranger's."""
        login = self.server.user(permission or "stranger")
        if permission:
            self.api("PUT", f"/collaborators/{login}", {"permission": permission})
        return login

    def team_member(self, units):
        """A new login in a new team of the organization, as with {"repo.code": "write"}."""
        login, call = self.server.user("member"), self.server.api
        wanted = {"name": login, "units_map": units, "includes_all_repositories": True}
        team = call(self.admin, "POST", f"/orgs/{self.owner}/teams", wanted)
        call(self.admin, "PUT", f"/teams/{team['id']}/members/{login}")
        return login

    def token(self, login=None, scopes=USUAL_SCOPES):
        return self.server.token(login or self.admin, scopes)

    def push_url(self, login=None):
        """With a password in it, for a person's own git."""
        return self.remote_url.replace("://", f"://{login or self.admin}:{_PASSWORD}@")

    def await_content(self):
        """For a moment after its first push, a repo counts as empty and has no pull requests."""
        wait_for(lambda: not self.api("GET", "")["empty"], "Gitea to notice the first push")

    def commit(self, branch, path="file.txt", text="one\ntwo\nthree\n", start=None, by=None):
        """Add a file. With `start`, the branch is made from that one. Returns the commit."""
        where = {"branch": start, "new_branch": branch} if start else {"branch": branch}
        content = base64.b64encode(text.encode()).decode()
        made = self.api("POST", f"/contents/{path}", {"content": content, **where}, by)
        return made["commit"]["sha"]

    def open_pull(self, branch, target="main", title="A title", body="", by=None):
        wanted = {"head": branch, "base": target, "title": title, "body": body}
        return self.api("POST", "/pulls", wanted, by)["number"]

    def pull(self, number):
        return self.api("GET", f"/pulls/{number}")

    def pulls(self):
        """The first 50 in any state, the oldest first."""
        return self.api("GET", "/pulls?state=all&sort=oldest&limit=50")

    def close(self, number, by=None):
        self.api("PATCH", f"/issues/{number}", {"state": "closed"}, by)

    def merge(self, number, how="squash", delete_branch=False, by=None):
        """`how` is `merge`, `squash` or `rebase`. Returns the commit on the target."""
        wanted = {"Do": how, "delete_branch_after_merge": delete_branch}

        def is_merged():
            path = f"{self.path}/pulls/{number}/merge"
            answer = self.server.request(by or self.admin, "POST", path, wanted)
            assert answer.is_success or "try again later" in answer.text, answer.text
            return answer.is_success

        wait_for(is_merged, "Gitea's check for conflicts")
        return self.pull(number)["merge_commit_sha"]

    def comment(self, number, text, by=None):
        return self.api("POST", f"/issues/{number}/comments", {"body": text}, by)["id"]

    def comments(self, number):
        return self.api("GET", f"/issues/{number}/comments")

    def review(self, number, verdict, text="", lines=(), by=None):
        """The verdict is `approved`, `changes_requested`, `commented` or `unsent`.

        Each of `lines` is (path, line, text). The pull request's author can only comment.
        """
        events = {"approved": "APPROVED", "changes_requested": "REQUEST_CHANGES"}
        event = {**events, "commented": "COMMENT", "unsent": "PENDING"}[verdict]
        comments = [{"path": p, "new_position": line, "body": said} for p, line, said in lines]
        wanted = {"event": event, "body": text, "comments": comments}
        return self.api("POST", f"/pulls/{number}/reviews", wanted, by)["id"]

    def dismiss(self, number, review_id):
        self.api("POST", f"/pulls/{number}/reviews/{review_id}/dismissals", {"message": "No."})

    def status(self, commit, state, name="ci", description="", url=""):
        """The state is `pending`, `success`, `failure` or `error`."""
        wanted = {"state": state, "context": name, "description": description, "target_url": url}
        self.api("POST", f"/statuses/{commit}", wanted)

    def issue(self, title, body="", labels=(), by=None):
        """A label that the repo lacks is made."""
        number = self.api("POST", "/issues", {"title": title, "body": body}, by)["number"]
        self.label(number, labels)
        return number

    def label(self, number, labels):
        known = {each["name"] for each in self.api("GET", "/labels")}
        for name in {*labels} - known:
            self.api("POST", "/labels", {"name": name, "color": "#00aabb"})
        self.api("POST", f"/issues/{number}/labels", {"labels": list(labels)})


@cache
def gitea_server():
    """One for each test process, which ends with it."""
    if not PROGRAM:
        pytest.skip("HARNESS_GITEA names no Gitea. See CONTRIBUTING.md.")
    return GiteaServer(Path(shutil.which(PROGRAM) or PROGRAM).resolve())


def gitea_repo(**options):
    return GiteaRepo(gitea_server(), **options)
