"""The change under judgement: where it began, what it touched, and whose rules apply."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from change_check.report import Finding
from workspace import files, git
from workspace.config.load import parse_config
from workspace.config.model import Config
from workspace.diff import Diff, as_text
from workspace.errors import ContentError, HarnessError
from workspace.repo import Repo

_DEEPEN = (
    "This clone is shallow: fetch the history with `git fetch --unshallow`, "
    "or give actions/checkout `fetch-depth: 0`."
)


@dataclass(frozen=True)
class Change:
    repo: Repo
    ref: str  # as the caller named it
    tip: str  # the commit that `ref` names
    diff: Diff  # since the merge base
    rules: Config  # the base's, under which the change is judged
    config_before: Config | None  # at the merge base; None where it had none
    config_now: Config | None  # None while it is broken
    doubts: list[Finding]

    @property
    def merge_base(self) -> str:
        return self.diff.commit


def read_change(repo: Repo, ref: str) -> Change:
    """Raises `HarnessError` where there is nothing to compare with: no one can accept that."""
    checkout = git.find_checkout(repo.root)
    if checkout is None:
        raise HarnessError(
            f"--base compares with a git commit, and {repo.root} is in no git repo. "
            "Run it in a clone, or leave out --base."
        )
    tip, merge_base = _commits(repo.root, checkout, ref)
    try:
        now: Config | None = repo.config()
    except ContentError:
        now = None  # A plain `verify` reports it.
    doubts = []
    if repo.config_path.is_relative_to(checkout.top):
        (at_tip, lack), (before, _) = _configs_at(repo, [tip, merge_base])
        if at_tip is None:
            doubts.append(_no_rules(repo, ref, lack))
    else:
        at_tip = before = now  # No commit holds it, so the change cannot have edited it.
    # The tip's rules, or a branch from an old commit would escape the newer ones.
    rules = at_tip or before or now or Config()
    if before and before.testing.commands:  # The tip's commands may need files that we lack.
        rules = rules.model_copy(update={"testing": before.testing})
    if before and now and before.repo_path != now.repo_path:
        repo = Repo(repo.config_path.parent / before.repo_path, repo.config_path)
    return Change(repo, ref, tip, Diff(repo.root, merge_base), rules, before, now, doubts)


def _commits(root: Path, checkout: git.Checkout, ref: str) -> tuple[str, str]:
    shallow = files.exists(checkout.common_dir / "shallow")
    # A CI job's clone has `origin/main`, and no `main`.
    on_remote = f"refs/remotes/origin/{ref.removeprefix('refs/heads/')}"
    tip = git.commit_id(root, ref) or git.commit_id(root, on_remote)
    if tip is None:
        git.require_usable(root)
        branch = ref.removeprefix("origin/") or "main"
        fetch = f"git fetch origin {branch}:refs/remotes/origin/{branch}"
        advice = f"To fetch a branch, run `{fetch}` and give --base origin/{branch}."
        default = git.default_branch(root, or_local=True)
        if default and not shallow:  # A shallow clone often has one branch, whichever that is.
            name = default.split("/", 2)[2].removeprefix("origin/")
            advice = f"For its default branch, give --base {name}. {advice}"
        raise HarnessError(
            f"The base {ref!r} names no commit in this clone. {advice} {_DEEPEN * shallow}".strip()
        )
    shared = git.merge_base(root, tip, "HEAD")
    if shared:
        return tip, shared
    advice = _DEEPEN if shallow else "Name the branch that this one is to be merged into."
    raise HarnessError(f"HEAD and {ref} have no commit in common here. {advice}")


def _configs_at(repo: Repo, commits: list[str]) -> list[tuple[Config | None, str]]:
    """For each commit, its config or else what it lacks."""
    path = Path(os.path.relpath(repo.config_path, repo.root)).as_posix()
    found: list[tuple[Config | None, str]] = []
    contents = git.read_objects(repo.root, [f"{commit}:./{path}" for commit in commits])
    for commit, content in zip(commits, contents, strict=True):
        try:
            presets = partial(_text_at, repo.root, commit)
            config = None if content is None else parse_config(as_text(content), presets)
            found.append((config, f"has no {path}"))
        except ContentError as error:
            found.append((None, f"has a broken {path} ({error.cause})"))
    return found


def _text_at(root: Path, commit: str, path: str) -> str | None:
    [content] = git.read_objects(root, [f"{commit}:./{path}"])
    return None if content is None else as_text(content)


def _no_rules(repo: Repo, ref: str, lack: str) -> Finding:
    return Finding(
        "needs_person",
        "base.no_config",
        f"{ref} {lack}, so the base has no rules to judge this change by",
        repo.display(repo.config_path),
        fix=f"Merge a working config into {ref}. If this change does that, read it and accept.",
    )
