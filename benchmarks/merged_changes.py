"""How many of a repo's merged changes would need a person, by `verify --base` without `--run`.

    python -m benchmarks.merged_changes CLONE --command "npm test" [--last 200] [--at COMMIT]

A merged change is one commit of the first-parent history: a merge, a squash or a direct push.
Each is replayed in a temporary clone, on its parent plus a config that declares the command.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from change_check.check import check_change
from change_check.report import ChangeReport
from cli.change.verify import client_files
from workspace import git
from workspace.config.load import CONFIG_NAME
from workspace.repo import Repo

_IDENTITY = ("-c", "user.name=Trial", "-c", "user.email=trial@example.com")


def replay(clone: Path, command: str, last: int, at: str) -> Iterator[tuple[str, ChangeReport]]:
    listed = ("rev-list", "--first-parent", "--min-parents=1", f"--max-count={last}", at, "--")
    commits = git.require(clone, *listed).decode().split()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        git.require(root, "clone", "--quiet", "--shared", "--no-checkout", str(clone), ".")

        def commit_as(commit: str, *parent: str) -> str:
            git.require(root, "read-tree", "--reset", "-u", commit)
            (root / CONFIG_NAME).write_text(json.dumps({"testing": {"fastCommand": command}}))
            git.require(root, "add", "--force", CONFIG_NAME)
            tree = git.require(root, "write-tree").decode().strip()
            made = git.require(root, *_IDENTITY, "commit-tree", tree, *parent, "-m", commit)
            return made.decode().strip()

        for commit in commits:
            base = commit_as(f"{commit}^")
            git.require(root, "update-ref", "--no-deref", "HEAD", commit_as(commit, "-p", base))
            yield commit, check_change(Repo(root), base, client_files())


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clone", type=Path)
    parser.add_argument("--command", required=True, help="the repo's test command; it is not run")
    parser.add_argument("--last", type=int, default=200, help="how many changes")
    parser.add_argument("--at", default="HEAD", help="the newest of them")
    options = parser.parse_args(arguments)
    total, flagged, codes = 0, 0, Counter[str]()
    for commit, report in replay(
        options.clone.resolve(), options.command, options.last, options.at
    ):
        total, flagged = total + 1, flagged + (report.verdict() != "passed")
        codes.update({finding.code for finding in report.findings})
        for finding in report.findings:
            print(f"{commit[:10]} {finding.code}: {finding.message}")
    print(f"{flagged} of {total} need a person ({flagged / max(total, 1):.1%})")
    for code, count in codes.most_common():
        print(f"{count:5} {code}")


if __name__ == "__main__":
    main()
