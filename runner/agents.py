"""Start one agent in a worktree, and say how it ended."""

import contextlib
import os
import shutil
import sys
import sysconfig
import time
from pathlib import Path
from typing import NamedTuple

from runner.clone import Clone, short_hash
from runner.context import Agent, OwnCommand
from runner.intake import Taken, take_in
from runner.job import Job
from runner.results import PauseError, Role, Stop, Usage
from runner.screening import agents_words
from runner.session import AgentSession, Ended
from runner.worktrees import Worktree
from testing.toolchain import project_variables
from workspace import processes
from workspace.headless import AgentReply, ProviderFailure, failure_of

TRY_LATER = 75  # the exit code by which a command reports a rate limit, as in sysexits.h

_SAID_CHARACTERS = 20_000


class Assignment(NamedTuple):
    role: Role
    prompt: str
    number: int  # of the attempt
    onto: str  # the commit against which its work is judged


class Turn(NamedTuple):
    taken: Taken
    usage: Usage
    said: str = ""  # its last message
    failure: str | None = None  # it counts as an attempt, but its work is not to be tested
    is_cut_short: bool = False  # it counts as no attempt
    pause: PauseError | None = None  # and no other may follow in this run


def ask(job: Job, tree: Worktree, ref: str | None, task: Assignment) -> Turn:
    """Call it with the checkpoint in the worktree's notes. The caller commits the turn's work."""
    agent, reply = (
        job.context.reviewer if task.role == "review" else job.context.agent,
        AgentReply(),
    )
    with job.limits.share(reply) as share:
        tree.notes.role, tree.notes.finished = task.role, False
        tree.save()
        started = time.monotonic()
        ended = _start(job, tree, agent, task, reply, share)
    usage = Usage(time.monotonic() - started, reply.input_tokens, reply.output_tokens, reply.cost)
    job.run.spend(usage)
    tree.notes.finished = ended.well
    tree.save()
    said = ended.outcome.stdout if isinstance(agent.headless, OwnCommand) else reply.text
    said = agents_words(job.clone, said.strip())[-_SAID_CHARACTERS:]
    return _how_it_ended(job, agent, ended, Turn(take_in(job, tree, ref), usage, said))


def _how_it_ended(job: Job, agent: Agent, ended: Ended, turn: Turn) -> Turn:
    limits, outcome, reply = job.limits, ended.outcome, ended.reply
    cut_short = turn._replace(is_cut_short=True)
    if reply.out_of_budget:
        return cut_short._replace(pause=limits.out_of_money())
    if outcome.cancelled:
        return cut_short._replace(pause=PauseError("The run ended."))
    failure = _provider_failure(ended, turn.taken)
    cause = agents_words(job.clone, ended.cause) if not ended.well else ""
    if failure is ProviderFailure.RATE_LIMIT:
        limits.note_rate_limit(reply.resets_at, cause)
        return cut_short
    limits.note_answer()
    if failure is ProviderFailure.PROVIDER:
        how = "" if outcome.timed_out else f" (exit code {outcome.exit_code})"
        stop = Stop("client", f"{agent.label} cannot work{how}: {cause or 'it printed nothing'}")
        limits.end(stop)
        return cut_short._replace(pause=PauseError(stop.message))
    if failure:
        return turn._replace(failure=f"The agent's model gave no answer: {cause}")
    if outcome.timed_out:
        minutes = job.clone.config.runner.attempt_minutes
        said = f"The agent was ended after {minutes:g} min (runner.attemptMinutes)."
        return turn._replace(failure=said)
    if not ended.well:
        return turn._replace(failure=f"The agent exited with {outcome.exit_code}. {cause}".strip())
    return turn


def _provider_failure(ended: Ended, taken: Taken) -> ProviderFailure | None:
    """An agent that fails without having done anything could not work at all."""
    reply, outcome = ended.reply, ended.outcome
    if outcome.exit_code == TRY_LATER or (outcome.timed_out and reply.is_waiting):
        return ProviderFailure.RATE_LIMIT
    if reply.error:
        return reply.failure or ProviderFailure.PROVIDER
    if ended.well or outcome.timed_out or taken.changed or taken.blocked is not None:
        return None
    return failure_of(ended.cause)


def _start(
    job: Job, tree: Worktree, agent: Agent, task: Assignment, reply: AgentReply, share: float | None
) -> Ended:
    root, config = tree.repo.root, job.clone.config
    words = [word for each in config.testing.commands for word in each.command.split()]
    project = project_variables(root, words=words)
    path = project.get("PATH") or os.pathsep.join(os.get_exec_path())
    env = job.commands.env(tree) | {
        **project,
        "PATH": os.pathsep.join([_folder_with_harness(job.clone), path]),
        "PWD": str(root),
        "HARNESS_ROLE": task.role,
        "HARNESS_ATTEMPT": str(task.number),
        "HARNESS_BASE": task.onto,
    }
    try:
        return AgentSession(agent.headless, reply, job.limits).run(
            job.context.launch(agent, tree.key, share),
            task.prompt,
            folder=root,
            env=env,
            seconds=60 * config.runner.attempt_minutes,
            log=job.logs.new_log(f"{task.role}.log"),
            usage_file=job.context.usage_file(tree.key),
        )
    except processes.StartError as error:
        tree.forget_agent()
        job.limits.end(Stop("client", str(error)))
        raise PauseError(str(error)) from error
    finally:
        job.commands.end_leftovers()


def _folder_with_harness(clone: Clone) -> str:
    """For the agent's PATH: its tools and hooks get this harness, and not our Python with it."""
    scripts, called = sysconfig.get_path("scripts"), Path(sys.argv[0])
    program = called if called.stem == "harness" else shutil.which("harness", path=scripts)
    if program is None or os.name == "nt":
        return str(Path(program).absolute().parent) if program else scripts
    target = Path(program).absolute()
    folder = clone.private_folder / f"bin-{short_hash(target)}"
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (folder / "harness").symlink_to(target)
    return str(folder)
