"""Carry out a plan: so many features side by side, within the run's limits."""

import contextlib
import os
import shutil
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from runner.history import commit_of, is_ancestor
from runner.job import work_on
from runner.leftovers import watched
from runner.limits import Limits, PauseError
from runner.plan import TAKEN, Item, RunPlan
from runner.records import holding
from runner.results import Conclusion, RunReport, Stop
from runner.setting import Setting, Verify, key_of, short_hash
from runner.workbench import Watch, Workbench
from runner.worktree import Worktree
from workspace import git, processes
from workspace.errors import HarnessError

_POLL_SECONDS = 0.1


def carry_out(plan: RunPlan, limits: Limits, verify: Verify, watch: Watch) -> RunReport:
    """`limits.end` stops it from outside. All work is committed by the time that this returns."""
    started, options = time.monotonic(), plan.setting.options
    for item in plan.items:
        if item.run.result and item.run.result != "waiting" and item.run.branch:
            _finish_leaving(plan, item)
    if to_do := plan.to_do:
        _check_machine(plan.setting, to_do[0])
        path = _folder_with_harness(plan.setting)
        limits.seats = min(options.jobs, len(to_do))
        with watched(limits.token), ThreadPoolExecutor(options.jobs) as pool:
            jobs = [pool.submit(_job, plan, item, limits, verify, watch, path) for item in to_do]
            while unfinished := wait(jobs, _POLL_SECONDS).not_done:
                limits.seats = min(options.jobs, len(unfinished))
                minutes = options.max_minutes
                if minutes is not None and time.monotonic() - started >= 60 * minutes:
                    said = f"The limit of {minutes:g} min (--max-minutes) was reached."
                    limits.end(Stop("max_minutes", said))
        for job in jobs:
            job.result()
    stop = limits.stop or (limits.cost_stop if limits.refused_money else None)
    return RunReport([item.run for item in plan.items], stop, round(time.monotonic() - started, 3))


def _job(
    plan: RunPlan, item: Item, limits: Limits, verify: Verify, watch: Watch, path: str
) -> None:
    setting, run, started = plan.setting, item.run, time.monotonic()
    with holding(setting.checkout, key_of(item.feature)) as held:
        bench = None
        try:
            limits.check_before_agent()
            bench = Workbench(plan, item, limits, watch, path) if held else None
            run.settle(work_on(bench, verify) if bench else TAKEN)
        except PauseError as pause:
            run.settle(Conclusion("waiting", str(pause)))
        run.seconds = round(time.monotonic() - started, 3)
        on_remote = plan.remote and plan.remote.tip(item.branch)
        if not (on_remote or commit_of(setting.repo.root, f"refs/heads/{item.branch}")):
            run.branch = None
        if bench:
            bench.show(None)
        else:
            watch(run)


def _finish_leaving(plan: RunPlan, item: Item) -> None:
    """A finished branch may lack its last push, or still have its worktree, after a kill."""
    root = plan.setting.repo.root
    with holding(plan.setting.checkout, key_of(item.feature), wait=0) as held:
        if not held:
            return
        tree = Worktree(plan.setting, item.feature, item.branch)
        if tree.exists and not tree.remove():
            item.run.worktree = str(tree.top)
        if plan.remote and (local := commit_of(root, f"refs/heads/{item.branch}")):
            theirs = plan.remote.tip(item.branch)
            if theirs is None or (theirs != local and is_ancestor(root, theirs, local)):
                with contextlib.suppress(PauseError):
                    plan.remote.push(local, item.branch)


def _check_machine(setting: Setting, item: Item) -> None:
    """Before any branch is made. `--plan` does without, so it also works where no client is."""
    root, program = setting.repo.root, setting.launch(item.feature, None).words[0]
    if git.run(root, "var", "GIT_COMMITTER_IDENT").returncode:
        raise HarnessError(
            "git does not know who commits here. Run `git config user.name NAME` and "
            "`git config user.email ADDRESS`."
        )
    if setting.client and not processes.locate(program, root, processes.environment()):
        raise HarnessError(f"Cannot start `{program}`. {processes.start_advice(program)}")


def _folder_with_harness(setting: Setting) -> str:
    """For the agent's PATH: its tools and hooks get this harness, and not our Python with it."""
    scripts, called = sysconfig.get_path("scripts"), Path(sys.argv[0])
    program = called if called.stem == "harness" else shutil.which("harness", path=scripts)
    if program is None or os.name == "nt":
        return str(Path(program).absolute().parent) if program else scripts
    target = Path(program).absolute()
    folder = setting.private_folder / f"bin-{short_hash(target)}"
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (folder / "harness").symlink_to(target)
    return str(folder)
