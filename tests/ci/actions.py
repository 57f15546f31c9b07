"""Enough of GitHub to run a workflow's shell steps: its expressions, a job, and its API."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.support import HARNESS, PROJECT, assert_no_crash, git, write

TOKEN = "the-token-of-the-job"
ROLES = {"writer": "write", "author": "admin", "triager": "triage", "robot[bot]": "write"}

# It stands in for `python3 -m venv`, and for the pip and the harness that would be in there.
_PYTHON = f"""#!/bin/sh
for folder; do :; done
mkdir -p "$folder/bin" && ln -s "{HARNESS}" "$folder/bin/harness"
printf '#!/bin/sh\\necho "$@" >> "$RUNNER_TEMP/installed"\\n' > "$folder/bin/pip"
chmod +x "$folder/bin/pip" && cp "$folder/bin/pip" "$folder/bin/python"
"""
_NOTES_ITS_ARGUMENTS = '#!/bin/sh\necho "$@" >> "$RUNNER_TEMP/installed"\n'


def recipe(page):
    return re.search(r"```yaml\n(.*?)```", (PROJECT / "docs" / page).read_text("utf-8"), re.S)[1]


def user(login):
    return {"id": 1, "login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def expanded(text, context):
    def value(expression):
        def looked_up(match):
            found = context
            for key in match[0].split("."):
                found = found.get(key, "") if isinstance(found, dict) else ""
            return match[0] if match[0].startswith("'") else repr(found)

        python = re.sub(r"'[^']*'|[a-z][\w-]*(?:\.[\w-]+)+", looked_up, expression)
        return eval(python.replace("||", " or ").replace("&&", " and "), {"format": str.format})

    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(value(match[1].strip())), str(text))


class Job:
    """A fresh machine. Of the actions it knows only the checkout, which clones `origin`."""

    def __init__(self, site, origin, ref, context, env=()):
        self.temp = Path(tempfile.mkdtemp(dir=origin.parent))
        self.folder, self.printed, self.failed = self.temp / "work", "", False
        self._origin, self._ref, self._site = origin, ref, site
        self.context = {"steps": {"python": {"outputs": {"python-path": "python3"}}}, **context}
        stand_ins = {"python3": _PYTHON, "pipx": _NOTES_ITS_ARGUMENTS, "npm": _NOTES_ITS_ARGUMENTS}
        write(self.temp / "bin", stand_ins)
        for name in stand_ins:
            (self.temp / "bin" / name).chmod(0o755)
        write(self.temp, {"event.json": context["github"].get("event", {})})
        self.folder.mkdir()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "GH_"))} | {
            "PATH": f"{self.temp / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTIONS": "true",
            "GITHUB_SERVER_URL": site.url,
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_BASE_REF": context["github"].get("base_ref", ""),
            **{name: str(self.temp / name) for name in ("GITHUB_ENV", "GITHUB_PATH")},
            **dict(env),
        }

    def run(self, steps):
        for step in steps:
            if self.failed != (step.get("if") == "failure()"):
                continue
            if step.get("uses", "").startswith("actions/checkout@"):
                self._check_out()
            elif "run" in step:
                self._shell(step)
        return self

    def _check_out(self):
        url = f"{self._site.url}/acme/shop.git"
        redirect = f"url.{self._origin}.insteadOf={url}"
        git(self.folder, "clone", "--quiet", "-c", redirect, "--branch", self._ref, url, ".")

    def _shell(self, step):
        assert "${{" not in step["run"], "Text reaches a shell only through its environment."
        own = {name: expanded(value, self.context) for name, value in step.get("env", {}).items()}
        outputs = self.temp / "outputs"
        outputs.write_text("")
        result = subprocess.run(
            [shutil.which("bash"), "-e", "-c", step["run"]],
            cwd=self.folder,
            env=self.env | own | {"GITHUB_OUTPUT": str(outputs)},
            capture_output=True,
            text=True,
        )
        self.printed += result.stdout + result.stderr
        assert_no_crash(self.printed)
        self.failed = self.failed or result.returncode != 0
        written = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
        self.context["steps"][step.get("id")] = {"outputs": written}

    @property
    def installed(self):
        noted = self.temp / "installed"
        return noted.read_text() if noted.exists() else ""


class Site(ThreadingHTTPServer):
    """The repo acme/shop. `status`, where set, is its answer to everything."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs, self.pulls, self.status = [], [], None

    def answer(self, method, path, query, body):
        match [method, *path.removeprefix("/api/v3/repos/acme/shop").split("/")[1:]]:
            case ["GET"]:
                return 200, {"default_branch": "main"}
            case ["GET", "collaborators", login, "permission"]:
                role = ROLES[login]
                return 200, {"permission": role.replace("triage", "read"), "role_name": role}
            case ["GET", "actions", "runs", number]:
                return 200, self.runs[int(number) - 1]
            case ["GET", "actions", "workflows", workflow, "runs"]:
                wanted = {k: v for k, v in query.items() if k != "per_page"}
                wanted["workflow_id"] = int(workflow)
                return 200, {"workflow_runs": [r for r in self.runs if wanted.items() <= r.items()]}
            case ["GET", "pulls"]:
                return 200, self.pulls
            case ["POST", "pulls"] if body["head"] != body["base"]:
                return 201, self._open(body)
            case [_, "pulls", number] if number.isdigit():
                pull = next(each for each in self.pulls if each["number"] == int(number))
                pull["body"] = (body or pull).get("body")
                return 200, pull
            case ["GET", "pulls" | "issues", *_]:
                return 200, []
        return (422 if method == "POST" else 404), {"message": "Not here"}

    def _open(self, asked):
        number = len(self.pulls) + 1
        pull = asked | {"number": number, "html_url": f"{self.url}/{number}", "state": "open"}
        for end in ("head", "base"):
            pull[end] = {"label": asked[end], "ref": asked[end], "sha": "0" * 40, "repo": {"id": 1}}
        pull |= dict.fromkeys(("created_at", "updated_at"), "2030-01-01T00:00:00Z")
        self.pulls.append(pull | {"user": user("writer")})
        return self.pulls[-1]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        status = self.server.status or 401 * (self.headers["Authorization"] != f"Bearer {TOKEN}")
        answer = {"message": "Refused"}
        if not status:
            query = dict(parse_qsl(url.query))
            status, answer = self.server.answer(self.command, url.path, query, body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def do_POST(self):
        self.do_GET()

    def do_PATCH(self):
        self.do_GET()

    def log_message(self, *_):
        pass
