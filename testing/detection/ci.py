"""The checks that CI runs on a change: GitHub's, Gitea's and Forgejo's workflows, and GitLab's."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from testing.detection import precommit, tox
from testing.detection.checkers import BY_NAME
from testing.detection.commands import Check, checks_in, simple_commands
from testing.detection.reading import listed_at, table_at, yaml_of
from workspace import text

_WORKFLOWS = tuple(f".{site}/workflows/*.y*ml" for site in ("github", "gitea", "forgejo"))
_MAX_MATRIX = 12
_RUSTFMT = "cargo fmt --all --check"
_GITLAB = ".gitlab-ci.yml"
_ON_A_CHANGE = {"pull_request", "pull_request_target", "push", "merge_group", "workflow_call"}
_NAMED_AS_A_CHECK = (
    r"(?<![\w/.-])(?:\w+:)?(?:lint|type-?check|typing|types|fmt|format|style|mypy|pyright)"
    r"(?![^\W_]|[/.])"
)
_RUNS_A_TASK = r"(?:^| )(?:npm|pnpm|yarn|bun|make|just|tox|nox|hatch|poe|task|turbo|nx|mise) "

# By action: the command, where `{name}` is an input and `{name|text}` has a default.
_ACTIONS = {
    "golangci/golangci-lint-action": "golangci-lint run {args}",
    "dominikh/staticcheck-action": "staticcheck ./...",
    "astral-sh/ruff-action": "ruff {args|check} {src}",
    "chartboost/ruff-action": "ruff {args|check} {src}",
    "psf/black": "black {options|--check} {src|.}",
    "jakebailey/pyright-action": "pyright",
    "actions-rs/cargo": "cargo {command} {args}",
    "actions-rs/clippy-check": "cargo clippy {args}",
    "actions-rust-lang/rustfmt": _RUSTFMT,
    "pre-commit/action": "pre-commit run --all-files",
    "j178/prek-action": "pre-commit run --all-files",
}


class _Step(NamedTuple):
    source: str
    script: str
    folder: str
    variables: dict[str, Any]  # of the workflow, the job and the step
    needs_secret: bool


def ci_checks(root: Path) -> Iterator[Check]:
    """Also those that harness may not declare, which have no command."""
    runs_pre_commit = "ci" in yaml_of(root / precommit.CONFIG)  # pre-commit.ci
    for step in _steps(root):
        start = Path(os.path.normpath(root / step.folder))
        script = re.sub(r"\$\{\{.*?\}\}", "$EXPRESSION", step.script)
        for command, folder in simple_commands(script, start):
            if not folder.is_relative_to(root) or not os.path.isdir(folder):
                continue
            for each in tox.one_for_each_environment(command, folder):
                if precommit.runs_every_hook(each, folder):
                    runs_pre_commit = True
                else:
                    yield from _checks_of(step, each, folder, root)
    yield from _of_other_repos(root)
    if runs_pre_commit:
        yield from _of_pre_commit(root)


def _of_other_repos(root: Path) -> Iterator[Check]:
    """A job that calls another repo's workflow cannot be read, so its name has to tell."""
    for source, workflow in _workflows(root):
        for job in table_at(workflow, "jobs").values():
            called = str(table_at(job).get("uses", "")).partition("@")[0]
            name = "" if called.startswith("./") else Path(called).stem
            if name in ("fmt", "rustfmt") and (root / "Cargo.toml").exists():
                yield Check(("rustfmt",), _RUSTFMT, root, called, source)
            elif name in BY_NAME or re.search(_NAMED_AS_A_CHECK, name):
                yield Check((name if name in BY_NAME else called,), None, root, called, source)


def _checks_of(step: _Step, command: str, folder: Path, root: Path) -> Iterator[Check]:
    if re.search(r"-D ?warnings", str(step.variables.get("RUSTFLAGS"))) and " -- " not in command:
        command = re.sub(r"^cargo .*clippy.*", r"\g<0> -- -D warnings", command)
    command = command.replace(" --skip-pkg-install", "")  # In CI an earlier tox step installs.
    checks = list(checks_in(command, folder, root))
    is_task = re.search(_RUNS_A_TASK, command) and not re.search(
        r" (?:install|add|i|--notest) |^echo ", command
    )
    if not checks and is_task and re.search(_NAMED_AS_A_CHECK, command):
        checks = [Check((command,), None, folder, command)]
    for check in checks:
        yield check._replace(
            command=None if step.needs_secret else check.command, source=step.source
        )


def _of_pre_commit(root: Path) -> Iterator[Check]:
    for check in precommit.precommit_checks(root):
        yield check._replace(source=precommit.CONFIG)
    others = precommit.other_hooks(root)
    if others:
        written = f"pre-commit: {text.listed(others, 4)}"
        yield Check((precommit.EVERY_HOOK,), None, root, written, precommit.CONFIG)


def _workflows(root: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for path in sorted(path for glob in _WORKFLOWS for path in root.glob(glob)):
        workflow = yaml_of(path)
        if _runs_on_a_change(workflow.get("on")):
            yield path.relative_to(root).as_posix(), workflow


def _steps(root: Path) -> Iterator[_Step]:
    for source, workflow in _workflows(root):
        yield from _workflow_steps(source, workflow)
    for name, job in yaml_of(root / _GITLAB).items():
        job = table_at(job)
        is_optional = job.get("allow_failure") == "true" or job.get("when") == "manual"
        if not (is_optional or name.startswith(".") or "environment" in job):
            script = "\n".join(each for each in listed_at(job, "script") if isinstance(each, str))
            yield _Step(_GITLAB, script, ".", table_at(job, "variables"), "secrets" in job)


def _runs_on_a_change(events: object) -> bool:
    names = set(map(str, events if isinstance(events, list | dict) else [events]))
    push = table_at(events, "push")
    if "tags" in push and "branches" not in push:
        names.discard("push")
    return bool(names & _ON_A_CHANGE)


def _workflow_steps(source: str, workflow: dict[str, Any]) -> Iterator[_Step]:
    for job in map(table_at, table_at(workflow, "jobs").values()):
        if job.get("continue-on-error") == "true" or "environment" in job:
            continue
        defaults = table_at(workflow, "defaults", "run") | table_at(job, "defaults", "run")
        for step in map(table_at, listed_at(job, "steps")):
            if step.get("continue-on-error") == "true" or step.get("if") == "false":
                continue
            own = table_at(job, "env") | table_at(step, "env")
            script, inputs = str(step.get("run") or _action_command(step)), table_at(step, "with")
            folder = ((defaults | step) if "run" in step else inputs).get("working-directory", ".")
            needs_secret = re.search(r"secrets\.(?!GITHUB_TOKEN)", f"{own} {script}")
            variables = table_at(workflow, "env") | own
            for each, where in _over_matrix(
                script, str(folder), table_at(job, "strategy", "matrix")
            ):
                yield _Step(source, each, where, variables, bool(needs_secret))


def _over_matrix(script: str, folder: str, matrix: dict[str, Any]) -> list[tuple[str, str]]:
    """A step once for each value that it takes from its job's matrix."""
    steps = [(script, folder)]
    for name in matrix:
        values = [each for each in listed_at(matrix, name) if isinstance(each, str)]
        reference = re.compile(rf"\$\{{\{{ *matrix\.{re.escape(name)} *\}}\}}")
        if values and reference.search(script + folder):
            steps = [
                (value.join(reference.split(each)), value.join(reference.split(where)))
                for each, where in steps[:_MAX_MATRIX]
                for value in values[:_MAX_MATRIX]
            ]
    return steps


def _action_command(step: dict[str, Any]) -> str:
    inputs = table_at(step, "with")
    template = _ACTIONS.get(str(step.get("uses")).partition("@")[0], "")
    command = re.sub(r"\{(\w+)\|?(.*?)\}", lambda m: str(inputs.get(m[1], m[2])), template)
    return command + " --new" * (inputs.get("only-new-issues") == "true")
