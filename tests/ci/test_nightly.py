"""The nightly recipe in docs/runner.md: its own steps, each job on a fresh clone."""

import json
import os
import shutil

import pytest
import yaml

from tests.ci.actions import TOKEN, Job, recipe
from tests.runner.team import FILES, WORKS, Team, config
from tests.support import SCRIPTS, commit_all, git, harness, write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")]

# The config's scripted agent stands in for the client, and reports no cost.
_TEXT = recipe("runner.md").replace(" --client claude", "").replace(" --max-cost 10", "")
JOBS = yaml.safe_load(_TEXT)["jobs"]


class Night:
    def __init__(self, site, team):
        self.site, self.team, self.origin = site, team, team.root.parent / "origin.git"

    def job(self, name, chain=""):
        if not self.origin.exists():
            git(self.team.root, "clone", "--quiet", "--bare", ".", self.origin)
        context = {"github": {"token": TOKEN}, "matrix": {"chain": chain}}
        env = self.team.env | {"HARNESS_SOURCE": "git+https://x.example/h@1"}
        job = Job(self.site, self.origin, "main", context, env)
        job.env["PATH"] += os.pathsep + SCRIPTS
        return job.run(JOBS[name]["steps"])


@pytest.fixture
def night(site, root, tmp_path):
    write(root, {"harness.config.json": config(hosting={"kind": "github"}), **FILES})
    harness(root, "setup")
    commit_all(root)
    team = Team(root, tmp_path / "outside")
    team.agent(f'{WORKS}; env >> "$OUTSIDE/env"')
    return Night(site, team)


def chains_of(plan):
    return json.loads(plan.context["steps"]["plan"]["outputs"]["chains"])


def test_a_feature_is_in_one_job_with_all_that_it_waits_for(night):
    left, alone, right = (night.team.add(name) for name in ("left", "alone", "right"))
    both = night.team.add("both", depends_on=[left, right])
    last = night.team.add("last", depends_on=[both])
    chains = [sorted(map(int, chain.split())) for chain in chains_of(night.job("plan"))]
    assert sorted(chains, key=len) == [[alone], sorted([left, right, both, last])]


def test_a_night_opens_a_pull_request_for_each_link_of_a_chain(night, site):
    night.team.add("child", depends_on=[night.team.add("parent")])
    [chain] = chains_of(night.job("plan"))
    for job in (night.job("work", chain), night.job("together")):
        assert not job.failed, job.printed
    targets = {pull["head"]["ref"]: pull["base"]["ref"] for pull in site.pulls}
    assert targets == {"harness/parent": "main", "harness/child": "harness/parent"}
    assert night.team.starts == ["parent implement", "child implement"]
    assert "HARNESS_FEATURE" in night.team.noted("env") and TOKEN not in night.team.noted("env")
    assert (
        "setupCommand" not in git(night.origin, "show", "harness/child:harness.config.json").stdout
    )


def test_the_plan_fails_where_the_bases_tests_do(night):
    night.team.add("greet")
    night.team.commit({"broken": ""})
    plan = night.job("plan")
    assert plan.failed and "it is broken" in plan.printed


@pytest.mark.parametrize("path", [".github/workflows/ci.yml", "guarded.txt"])
def test_work_whose_push_is_refused_comes_back_from_the_artifact(night, tmp_path, path):
    chain = str(night.team.add("greet"))
    night.team.agent(f"mkdir -p .github/workflows; echo 'name: work' > {path}")
    git(night.team.root, "clone", "--quiet", "--bare", ".", night.origin)
    hook = night.origin / "hooks/update"
    refusal = f"echo 'refusing to update {path}'; exit 1"
    write(hook.parent, {"update": f"#!/bin/sh\ngit cat-file -e $3:{path} || exit 0\n{refusal}\n"})
    hook.chmod(0o755)
    job = night.job("work", chain)
    assert job.failed and path in job.printed
    assert JOBS["work"]["steps"][-1]["with"]["path"] == "${{ runner.temp }}/work.bundle"

    git(tmp_path, "clone", "--quiet", night.origin, "mine")
    branches = "refs/heads/harness/*:refs/heads/harness/*"
    git(tmp_path / "mine", "fetch", job.temp / "work.bundle", branches)
    hook.unlink()
    git(tmp_path / "mine", "push", "origin", "harness/greet")
    assert git(night.origin, "show", f"harness/greet:{path}").stdout == "name: work\n"
