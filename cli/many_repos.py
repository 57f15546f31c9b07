"""Run one command on several repos, and end with one table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from cli.render import output
from workspace.errors import HarnessError, describe_os_error
from workspace.repo import Repo, find_repo

RepoArguments = Annotated[
    list[Path] | None, typer.Argument(metavar="[REPO]...", help="Repos. Default: this one.")
]
RepoPaths = Annotated[
    list[Path] | None, typer.Option("--repo-path", "--path", help="A repo; may be repeated.")
]


class RepoResult(NamedTuple):
    passed: bool
    remark: str  # for the table
    data: Callable[[], dict[str, Any]]  # for --json


def for_each_repo(
    paths: Sequence[Path], config: Path | None, as_json: bool, work: Callable[[Repo], RepoResult]
) -> None:
    """Exits 1 if any fails. A repo that cannot be handled does not stop the others."""
    if len(paths) > 1 and config:
        raise typer.BadParameter("names one repo's file; give one repo", param_hint="--config")
    if len(paths) <= 1:
        results = [work(find_repo(next(iter(paths), None), config, user_config=False))]
        if as_json:
            output.print_json(results[0].data())
    else:
        results = [_attempt(path, as_json, work) for path in paths]
        if as_json:
            rows = zip(paths, results, strict=True)
            repos = [{"repo": str(path), "passed": r.passed, **r.data()} for path, r in rows]
            output.print_json({"repos": repos})
        else:
            _show_table(paths, results)
    if not all(result.passed for result in results):
        raise typer.Exit(1)


def _attempt(path: Path, as_json: bool, work: Callable[[Repo], RepoResult]) -> RepoResult:
    if not as_json:
        output.say((f"{path}", "bold"))
    try:
        return work(find_repo(path))
    except (HarnessError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else str(error)
        output.error(message)
        return RepoResult(False, message, lambda: {"error": message})
    finally:
        if not as_json:
            output.say()


def _show_table(paths: Sequence[Path], results: Sequence[RepoResult]) -> None:
    width = max(len(str(path)) for path in [*paths, "Repo"])
    output.say((f"{'Repo':<{width}}  Result  Details", "bold"))
    for path, result in zip(paths, results, strict=True):
        verdict: tuple[str, output.Style] = (
            ("ok    ", "green") if result.passed else ("failed", "red")
        )
        output.say(f"{path!s:<{width}}  ", verdict, f"  {result.remark}")
