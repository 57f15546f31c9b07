"""Measure each target beside its baseline. Exits 1 unless every row was measured and holds."""

import argparse
import json
import sys
from pathlib import Path

from benchmarks import (
    commands,
    content,
    growth,
    hooks,
    pull_request,
    recall,
    runner,
    searching,
    serving,
)
from benchmarks.lab import Lab, open_lab
from benchmarks.rows import Row, as_table

GROUPS = {
    "commands": commands.start_up,
    "rulesync": commands.beside_rulesync,
    "content": content.beside_rulesync,
    "user-config": commands.large_user_config,
    "spawn": serving.spawn,
    "brief": serving.brief,
    "search": searching.literal_search,
    "memory": growth.memory,
    "recall": recall.recall,
    "meaning": recall.cost,
    "backlog": growth.backlog,
    "feature-files": growth.feature_files,
    "digest": growth.tree_digest,
    "hooks": hooks.hooks,
    "runner": runner.side_by_side,
    "branches": runner.many_branches,
    "hosting": runner.unchanged_pull_requests,
    "pull-request": pull_request.large_change,
}


def measure(lab: Lab, names: list[str]) -> list[Row]:
    rows: list[Row] = []
    for name in names:
        print(f"measuring: {name}", file=sys.stderr)
        rows += GROUPS[name](lab)
    if lab.server_peaks:
        rows.append(Row("Peak memory of any server", max(lab.server_peaks) / 1e6, 120, "MB"))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--quick", action="store_true", help="tiny samples: only shows that it runs"
    )
    parser.add_argument("--locomo", type=Path, help="the path of LoCoMo's locomo10.json")
    options = parser.parse_args()
    with open_lab(quick=options.quick) as lab:
        lab.locomo = options.locomo
        rows = measure(lab, options.only)
    if options.json:
        print(json.dumps([row._asdict() | {"holds": row.holds} for row in rows], indent=2))
    else:
        print(as_table(rows))
    return 0 if all(row.holds for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
