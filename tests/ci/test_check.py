"""The managed workflow and the action: their own steps, run on the events of one pull request."""

import os
import shutil
import subprocess

import pytest
import yaml

from desired_state import prose
from desired_state.ci import WORKFLOW_PATH
from tests.ci.actions import TOKEN, Job, expanded, recipe, user
from tests.reconciler.scenes import cli, edit
from tests.support import PROJECT, commit_all, git, write

ACCEPT = "harness-accept"
WORKFLOW = yaml.safe_load(prose.template("ci/github.yml"))
STEPS = WORKFLOW["jobs"]["verify"]["steps"]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text("utf-8"))
TEST = "def test_a():\n    assert f() == 1\n"


class PullRequest:
    """Number 7, by `author`. Each event leaves a run on the site, whether or not its job runs."""

    def __init__(self, site, root):
        self.site, self.root, self.run_name = site, root, WORKFLOW["run-name"]
        self.json = {"number": 7, "title": "Sum", "user": user("author"), "head": {"sha": "a" * 40}}
        site.pulls.append(self.json)

    def event(self, action, sender="author", label=None):
        event = {"action": action, "number": self.json["number"], "pull_request": self.json}
        event |= {"label": {"name": label}} if label else {}
        return self._start("pull_request", event, sender, base_ref="main")

    def queue(self, base="b" * 40):
        name = f"gh-readonly-queue/main/pr-7-{base}"
        group = {"head_ref": f"refs/heads/{name}", "base_sha": base}
        event = {"action": "checks_requested", "merge_group": group}
        return self._start("merge_group", event, "author", ref_name=name)

    def _start(self, name, event, sender, **more):
        github = {"event": event | {"sender": user(sender)}, "token": TOKEN, **more}
        context = {"github": github, "vars": {"HARNESS_SOURCE": "git+https://x.example/h@1"}}
        title = expanded(self.run_name, context).strip() or self.json["title"]
        run = {"id": len(self.site.runs) + 1, "workflow_id": 1, "display_title": title}
        run |= {"event": name, "actor": user(sender), "head_sha": self.json["head"]["sha"]}
        self.site.runs.append(run)
        return Job(self.site, self.root, "change", context, {"GITHUB_RUN_ID": str(run["id"])})


@pytest.fixture
def pull(site, root):
    return PullRequest(site, root)


@pytest.fixture
def weakened(root):
    """The branch `change` skips a test. The test command notes its environment."""
    config = {"testing": {"fastCommand": "sh check.sh"}, "scaffold": {"localClients": ["claude"]}}
    config["runner"] = {"setupCommand": "sh -c 'env > set-up'"}
    files = {"check.sh": 'cat set-up > "$RUNNER_TEMP/env" && env >> "$RUNNER_TEMP/env"\n'}
    write(root, {"test_a.py": TEST, "harness.config.json": config, **files})
    cli(root, "setup", "--ci", "github")
    commit_all(root)
    git(root, "switch", "--create", "change")
    write(root, {"test_a.py": "@pytest.mark.skip\n" + TEST})
    commit_all(root)
    git(root, "tag", "origin/main")  # It must not pass for the base.
    return root


def accepts(job):
    """By the steps before the checkout. In this process, which is quicker."""
    with pytest.MonkeyPatch.context() as patch:
        outputs = job.temp / "outputs"
        for name, value in (job.env | {"GH_TOKEN": TOKEN, "GITHUB_OUTPUT": str(outputs)}).items():
            patch.setenv(name, value)
        job.printed = "".join(cli(job.folder, "ci", "accept"))
    return outputs.exists()


def test_the_workflow_fails_on_a_finding_until_it_is_accepted_and_then_in_the_queue(pull, weakened):
    opened = pull.event("opened").run(STEPS)
    assert opened.failed and "tests.skipped" in opened.printed
    assert "1 file changed" in opened.printed  # and not what the setup made
    assert opened.installed == "install --quiet -- git+https://x.example/h@1\n"
    seen = (opened.temp / "env").read_text().splitlines()
    of_setup, of_tests, *_ = (line[5:] for line in seen if line.startswith("PATH="))
    assert of_setup == opened.env["PATH"]
    added = of_tests.removesuffix(of_setup).split(os.pathsep)  # to hear which tests ran
    assert {os.path.basename(folder) for folder in added} <= {"go", "cargo", ""}
    assert TOKEN not in str(seen)
    assert ("LD_LIBRARY_PATH=" in str(seen)) == ("LD_LIBRARY_PATH" in os.environ)
    assert not list(opened.temp.glob("GITHUB_*"))

    pull.event("labeled", "writer", ACCEPT)
    queued = pull.queue(git(weakened, "rev-parse", "main").stdout.strip()).run(STEPS)
    assert not queued.failed and "tests.skipped" in queued.printed, queued.printed


def test_without_a_source_nothing_is_installed(pull):
    job = pull.event("opened")
    job.context["vars"] = {}
    assert job.run(STEPS).failed and "HARNESS_SOURCE: Set this variable" in job.printed
    assert job.installed == ""


@pytest.mark.parametrize("cancelled", [False, True], ids=["at once", "after a second label"])
@pytest.mark.parametrize("who", ["writer", "triager", "author", "robot[bot]"])
def test_only_another_person_who_may_write_accepts(pull, who, cancelled):
    job = pull.event("labeled", who, ACCEPT)
    if cancelled:
        job = pull.event("labeled", "triager" if who == "writer" else "writer", "bug")
    assert accepts(job) == (who == "writer")
    assert who in job.printed
    assert accepts(pull.queue()) == (who == "writer")


def test_an_acceptance_covers_one_commit_of_one_pull_request_in_one_workflow(pull, site):
    pull.event("labeled", "writer", ACCEPT)
    assert accepts(pull.event("reopened"))
    pull.json["number"] = 8
    assert not accepts(pull.event("opened"))
    pull.json["number"], site.runs[0]["workflow_id"] = 7, 2
    assert not accepts(pull.event("reopened"))
    site.runs[0]["workflow_id"], pull.json["head"] = 1, {"sha": "c" * 40}
    assert not accepts(pull.event("synchronize"))
    assert not accepts(pull.queue())


def test_taking_the_label_off_ends_it_also_for_a_rerun(pull):
    first = pull.event("labeled", "writer", ACCEPT)
    assert not accepts(pull.event("unlabeled", "writer", ACCEPT))
    assert not accepts(pull.event("labeled", "writer", "bug"))
    first.env["GITHUB_RUN_ATTEMPT"] = "2"
    assert not accepts(first)
    pull.event("labeled", "writer", ACCEPT)
    assert accepts(first)


def test_without_a_run_name_a_title_does_not_pass_for_one(pull):
    pull.run_name, pull.json["title"] = "", f"harness 7: labeled {ACCEPT}"
    job = pull.event("labeled", "writer", "bug")
    assert not accepts(job) and "run-name" in job.printed
    pull.json["title"] = "Sum"
    assert not accepts(pull.event("reopened"))
    assert accepts(pull.event("labeled", "writer", ACCEPT))


def test_a_site_that_refuses_accepts_nothing_and_fails_no_step(pull, site):
    site.status = 403
    job = pull.event("labeled", "writer", ACCEPT)
    assert not accepts(job) and "answered 403" in job.printed


@pytest.mark.parametrize(
    ("who", "label", "accept", "passes"),
    [
        ("writer", ACCEPT, "false", True),
        ("triager", ACCEPT, "true", False),  # as the recipe of 2.1.0 has it
        ("writer", "bug", "false", False),
        ("writer", "bug", "true", True),
    ],
)
def test_the_action_takes_the_label_by_the_same_rules(pull, weakened, who, label, accept, passes):
    job = pull.event("labeled", who, label)
    job.context["inputs"] = {"base": "main" * passes, "run": "false", "accept": accept}
    job.run([{"uses": "actions/checkout@v7"}])
    if passes:
        git(job.folder, "tag", "--delete", "origin/main")
    job.run(ACTION["runs"]["steps"])
    assert (not job.failed, "tests.skipped" in job.printed) == (passes, True), job.printed


def test_the_action_changes_no_environment_and_its_recipe_names_runs_alike():
    assert ACTION["runs"]["steps"][0]["with"]["update-environment"] is False
    own = yaml.safe_load(recipe("pull-requests.md"))
    assert own | {"jobs": None} == WORKFLOW | {"jobs": None}
    assert "merge_group" in own[True]  # YAML 1.1 reads `on` so.


@pytest.mark.parametrize(
    ("old", "new"), [("GH_TOKEN", "GITHUB_TOKEN"), ("vars.HARNESS_SOURCE", "vars.OTHER")]
)
def test_an_edit_to_who_judges_or_accepts_needs_a_person(weakened, old, new):
    assert "job_changed" not in cli(weakened, "verify", "--base", "main", code=1).out
    edit(weakened / WORKFLOW_PATH, old, new)
    assert "job_changed" in cli(weakened, "verify", "--base", "main", code=1).out


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_the_action_and_the_recipes_pass_actionlint(root):
    config = {"scaffold": {"ci": "github", "ciSource": "git+https://x.example/h@1"}}
    write(root, {"harness.config.json": config})
    cli(root, "setup")
    # actionlint reads an action's inputs but not its steps, so they are linted as a workflow.
    as_workflow = {
        "on": {"workflow_call": {"inputs": {key: {"type": "string"} for key in ACTION["inputs"]}}},
        "jobs": {"steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    shutil.copy(PROJECT / "action.yml", root)
    workflows = {
        "action.yml": recipe("pull-requests.md").replace("OWNER/harness@v3.0.0", "./"),
        "steps.yml": yaml.safe_dump(as_workflow),
        "nightly.yml": recipe("runner.md"),
    }
    write(root / ".github/workflows", workflows)
    result = subprocess.run(["actionlint"], cwd=root, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
