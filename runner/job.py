"""One feature, from the claim on its branch to its result."""

import contextlib

from runner import history
from runner.judge import judge
from runner.limits import PauseError
from runner.plan import BranchState, read_branch
from runner.remote import RemoteError
from runner.results import Conclusion, Stop
from runner.setting import Verify
from runner.state import Failure
from runner.workbench import Turn, Workbench, as_trailers
from testing.toolchain import start_problem
from workflow.actions.update import GateError, update_feature
from workflow.backlog.feature import goal, is_sdd
from workflow.gates.approval import approval_of
from workflow.gates.spec import spec_of
from workflow.loop.reducer import BUDGET_STOPS
from workspace import git, processes, text
from workspace.errors import HarnessError, describe_os_error

_ENDINGS = {
    "done": "Close {}",
    "needs_review": "Hand {} to a person",
    "awaiting_approval": "Have the spec of {} approved",
    "blocked": "Block {}",
}


def work_on(bench: Workbench, verify: Verify) -> Conclusion:
    """Call it with the feature's lock held. Only a verdict on the work itself ends the branch."""
    tree, limits = bench.tree, bench.limits
    try:
        verdict = _work(bench, verify)
    except PauseError as pause:
        verdict = Conclusion("waiting", str(pause))
    except RemoteError as error:
        limits.end(Stop("remote", str(error)))
        verdict = Conclusion("waiting", str(error))
    except (HarnessError, OSError) as error:
        cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
        # Ctrl+C also reaches the git that a gate may be reading from.
        verdict = (
            Conclusion("waiting", limits.stop.message)
            if limits.stop
            else Conclusion("blocked", cause)
        )
    with contextlib.suppress(HarnessError, OSError, PauseError):
        if bench.claimed and tree.exists and not tree.journal.role:
            bench.commit(f"Let go of {bench.name}", "pause")
    with contextlib.suppress(HarnessError, OSError):
        if tree.exists:
            tree.remove()
    bench.run.worktree = str(tree.top) if tree.top.exists() else None
    return verdict


def _work(bench: Workbench, verify: Verify) -> Conclusion:
    bench.show("preparing")
    if bench.tree.exists:
        _recover(bench)
    if bench.remote:
        bench.remote.fetch()
    on_branch = read_branch(bench.setting, bench.item, bench.remote)
    bench.run.attempts = on_branch.history.attempts
    if on_branch.verdict:
        return on_branch.verdict
    _claim(bench, on_branch)
    _set_up(bench)
    backlog, feature, _ = bench.state.read()
    spec = spec_of(backlog.places, feature) if is_sdd(feature) else None
    started = feature.get("status") == "in_progress"
    if spec and not started and approval_of(backlog.repo, feature, spec).state != "valid":
        return _end(bench, _specify(bench))
    return _end(bench, _implement(bench, verify))


def _recover(bench: Workbench) -> None:
    """Commit what a killed run left in the worktree."""
    tree, journal = bench.tree, bench.tree.journal
    bench.end_leftovers()
    bench.run.attempts = bench.history.attempts
    if journal.role is None:
        tree.return_to_branch(f"refs/heads/{tree.branch}")
        if not bench.history.verdict:
            bench.state.roll_back("HEAD")
        return
    role, taken = journal.role, bench.take_in()
    finished = journal.finished and role == "implement" and not taken.left.blocked
    if not finished:
        bench.keep_unfinished(taken)
    elif bench.history.step == "attempt":  # The kill came just after its commit.
        tree.forget_agent()
    else:
        _keep_attempt(bench, Turn(taken, "", None))


def _claim(bench: Workbench, on_branch: BranchState) -> None:
    """Check the branch out, once the remote has taken a commit of ours on it."""
    root, base, branch = bench.setting.repo.root, bench.setting.base, bench.item.branch
    start = base if on_branch.merged or on_branch.tip is None else on_branch.tip
    # After a squash, the old commits stay in the branch, so that no push has to be forced.
    squashed = (
        on_branch.merged and on_branch.tip and not history.is_ancestor(root, on_branch.tip, base)
    )
    if bench.remote or squashed:
        lease = [*bench.remote.lease(), ("Run", bench.limits.token)] if bench.remote else []
        said = history.message(f"Claim {bench.name}", "claim", lease).encode()
        parents = ["-p", start, *(["-p", str(on_branch.tip)] if squashed else [])]
        made = git.require(root, "commit-tree", *parents, f"{start}^{{tree}}", stdin=said)
        start = made.decode().strip()
    if bench.remote:
        bench.remote.push(start, branch)
        bench.claimed = True
    if on_branch.local and not history.is_ancestor(root, on_branch.local, start):
        # Our own work from before another runner took the feature over.
        git.require(root, "branch", "--force", f"{branch}-{on_branch.local[:8]}", on_branch.local)
    bench.tree.open(start)


def _set_up(bench: Workbench) -> None:
    tree, config = bench.tree, bench.setting.config
    if (command := config.runner.setup_command) and not tree.journal.set_up:
        bench.show("setting up")
        with bench.logging("setup") as log:
            outcome = processes.run_command(
                command,
                tree.repo.root,
                config.command_timeout_seconds,
                bench.limits.cancel,
                env=bench.env | {"HARNESS_FEATURE": bench.item.feature["name"]},
                on_output=log,
            )
        tree.note_litter(tracked_too=True)
        bench.limits.check()
        if outcome.exit_code:
            how = "ran out of time" if outcome.timed_out else f"exited with {outcome.exit_code}"
            said = text.one_line((outcome.stderr or outcome.stdout)[-300:])
            raise HarnessError(
                f"runner.setupCommand {how}, so no agent was started. {said}".strip()
            )
        tree.journal.set_up = True
        tree.save()
    for declared in config.testing.required(()):
        if problem := start_problem(tree.repo.root, declared):
            raise HarnessError(
                f"{problem} A new worktree has only the committed files: "
                "runner.setupCommand can install the rest."
            )


def _specify(bench: Workbench) -> Conclusion:
    """No loop runs before the approval, so its budget of attempts is applied here."""
    repo, failure = bench.tree.repo, ""
    while True:
        backlog, feature, _ = bench.state.read()
        spec = spec_of(backlog.places, feature)
        problems = " ".join(spec.problems())
        if not problems and bench.history.step != "unfinished":
            update_feature(repo, bench.run.id, "spec_ready")
            return Conclusion("awaiting_approval", f"The spec is in {spec.folder}/.")
        tried = history.History(bench.history.round).attempts
        if tried >= bench.setting.config.loop_policy.max_attempts_total:
            update_feature(repo, bench.run.id, "blocked")
            return Conclusion("blocked", f"No complete spec after {tried} attempts. {problems}")
        turn = bench.ask(
            "spec", f"spec, attempt {tried + 1}", f"{failure} {problems}".strip() if tried else ""
        )
        failure = turn.failure.cause if turn.failure else ""
        _keep_attempt(bench, turn, f"Write the spec of {bench.name}")
        if turn.taken.left.blocked:
            return _blocked_by_agent(bench, turn)


def _implement(bench: Workbench, verify: Verify) -> Conclusion:
    state = bench.state
    if state.feature.get("status") != "in_progress" or bench.history.step is None:
        try:
            update_feature(bench.tree.repo, bench.run.id, "in_progress")
        except GateError as refusal:
            if {"claimed", "branch", "dependency"}.intersection(refusal.codes):
                raise PauseError(str(refusal)) from refusal
            return Conclusion("blocked", str(refusal))
        state.advance_to("execute")
        bench.commit(f"Start {bench.name}", "start")
    while True:
        found: Conclusion | Failure | None = None
        if bench.history.step not in ("attempt", "review"):
            turn = bench.ask("implement", f"attempt {bench.run.attempts + 1}", _last_failure(bench))
            _keep_attempt(bench, turn)
            if turn.taken.left.blocked:
                return _blocked_by_agent(bench, turn)
            found = turn.failure
        found = found or judge(bench, verify)
        if isinstance(found, Conclusion):
            return found
        bench.show(f"failed: {text.one_line(found.cause, 100)}")
        bench.records.note_failure(f"{found.cause}\n{found.printed}")
        if spent := state.record(found):
            update_feature(bench.tree.repo, bench.run.id, "blocked")
            return Conclusion("blocked", f"{BUDGET_STOPS[spent]}. Last: {found.cause}")
        bench.commit(f"Try {bench.name} again", "retry", body=found.cause)


def _last_failure(bench: Workbench) -> str:
    """On another machine than the one where it happened, only the loop knows of it."""
    loop = bench.state.read()[2]
    if not (loop and loop.state.last_error_signature):
        return ""
    return bench.records.last_failure or loop.state.last_error_signature


def _keep_attempt(bench: Workbench, turn: Turn, subject: str | None = None) -> None:
    """Only the work of an agent that came to its end is ever tested, also after a kill."""
    bench.run.attempts += 1
    finished = subject or not (turn.failure or turn.taken.left.blocked)
    trailers = [("Attempt", bench.run.attempts), *as_trailers(turn.taken.left)]
    subject = subject or f"Implement {bench.name}"
    body = goal(bench.item.feature)
    bench.commit(subject, "attempt" if finished else "unfinished", trailers, body)


def _blocked_by_agent(bench: Workbench, turn: Turn) -> Conclusion:
    update_feature(bench.tree.repo, bench.run.id, "blocked")
    said = [turn.taken.left.last_note, text.one_line(turn.said[-400:], 400)]
    reason = " ".join(filter(None, said)) or "It gave no reason."
    return Conclusion("blocked", f"The agent set it to blocked: {reason}")


def _end(bench: Workbench, verdict: Conclusion) -> Conclusion:
    seen = [*bench.history.findings, *bench.state.findings_since(bench.fork), *verdict.findings]
    verdict = verdict._replace(findings=tuple(dict.fromkeys(seen)))
    trailers = [("Result", verdict.result), ("Reason", verdict.reason)]
    trailers += [("Finding", each) for each in verdict.findings]
    bench.commit(_ENDINGS[verdict.result].format(bench.name), "end", trailers)
    return verdict
