"""Edits to the CI job or git hook that runs harness, by which it would check less or not at all."""

import re
from collections.abc import Iterator
from typing import Any

from change_check import settings
from change_check.settings import mapping
from workspace.diff import Edit

is_job_file = re.compile(
    r"\.github/(?:workflows|actions)/|\.(?:circleci|buildkite|husky|githooks)/"
    r"|(?:\.gitlab-ci|\.pre-commit-config|lefthook|azure-pipelines|bitbucket-pipelines)\.ya?ml$"
    r"|Jenkinsfile$"
).match

_VERIFIES = re.compile(r"harness\W+verify")
_PREPARES = re.compile(r"harness\W+ci accept|HARNESS_SOURCE")  # who accepts, and who judges
_GITHUB_SWITCHES = ("if", "continue-on-error", "needs")  # A job whose need is skipped is skipped.
# What decides whether a job runs or may fail in GitLab, Azure, CircleCI, Buildkite and git hooks.
_OTHER_SWITCHES = (
    *("rules", "only", "except", "when", "unless", "allow_failure", "workflow", "condition"),
    *("continueOnError", "enabled", "pr", "trigger", "if", "skip", "soft_fail", "branches"),
)
_BEFORE_A_MERGE = ("pull_request", "pull_request_target", "merge_group", "workflow_call")
_DEFAULT_TYPES = ("opened", "synchronize", "reopened")


def how_weakened(edit: Edit) -> str | None:
    """What the edit did to the check, to follow the file's name in a sentence."""
    changed = "changed how harness is run"
    before, now = (
        {line.strip() for line in side.split("\n") if re.search(r"harness|^\s*accept:", line)}
        for side in edit.texts()
    )
    if not before or before != now:
        return changed if before else None
    old, new = map(_document, edit.texts())
    if not edit.path.startswith(".github/"):
        return changed if list(_switches(old)) != list(_switches(new)) else None
    old_steps, new_steps = _github_steps(old), _github_steps(new)
    if any(step not in new_steps for step in old_steps):
        return changed
    if old_steps and _covers_less(_events(old), _events(new)):
        return "no longer runs the check on every pull request that it did (`on:`)"
    return None


def _document(source: str) -> dict[str, Any]:
    try:
        return mapping(settings.read_yaml(source))
    except settings.UNREADABLE:
        return {}


def _switches(document: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """Those of each mapping on the way to the command."""
    for value in map(mapping, settings.values_in(document)):
        if _VERIFIES.search(str(value)):
            yield from ((key, value[key]) for key in _OTHER_SWITCHES if key in value)


def _github_steps(document: dict[str, Any]) -> list[dict[str, object]]:
    """The steps that run the check, each with its inputs and what lets its job skip it or fail."""
    found: list[dict[str, object]] = []
    for job in map(mapping, [*mapping(document.get("jobs")).values(), document.get("runs")]):
        steps = job.get("steps")
        # A job that calls a reusable workflow has `uses` and `with` itself.
        for step in map(mapping, steps if isinstance(steps, list) else [job]):
            script = str(step.get("run"))
            is_ours = _VERIFIES.search(script) or _PREPARES.search(script)
            if is_ours or "harness" in str(step.get("uses")):
                own = {key: value for key, value in step.items() if key != "name"}
                found.append(own | {f"job.{key}": job.get(key) for key in _GITHUB_SWITCHES})
    return found


def _events(document: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """`on:` may be one name, a list of names, or a mapping from names to their filters."""
    given = document.get("on")
    return {name: mapping(mapping(given).get(name)) for name in _names(given)}


def _covers_less(old: dict[str, dict[str, Any]], new: dict[str, dict[str, Any]]) -> bool:
    needed = [name for name in _BEFORE_A_MERGE if name in old]
    if not needed and "push" in old:  # Pushes to its branch are how it saw a pull request.
        return all(_narrowed(old["push"], new.get(name)) for name in ("push", "pull_request"))
    return any(_narrowed(old[name], new.get(name)) for name in needed)


def _narrowed(old: dict[str, Any], new: dict[str, Any] | None) -> bool:
    if new is None:
        return True
    types = [set(_names(side.get("types")) or _DEFAULT_TYPES) for side in (old, new)]
    only_tags = [("tags" in side and "branches" not in side) for side in (old, new)]
    if not types[0] <= types[1] or only_tags == [False, True]:
        return True
    for key in ("branches", "paths"):
        was, now = set(_names(old.get(key))), set(_names(new.get(key)))
        excluded = any(each.startswith("!") for each in now - was)
        if excluded or (key in new and "**" not in now and not (key in old and was <= now)):
            return True
        if set(_names(new.get(f"{key}-ignore"))) - set(_names(old.get(f"{key}-ignore"))):
            return True
    return False


def _names(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return list(map(str, value))
    return [str(value)] if value else []
