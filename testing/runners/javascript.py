"""Jest, Vitest and `node --test`. Node loads one hook into every process, through NODE_OPTIONS.

The hook adds to a runner's reporters and replaces none, which no flag of theirs can do.
"""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from testing.reports import Report, without_parents
from testing.runners.model import HOOKS, JAVASCRIPT, Hook, Option, Watch, put_on_path, read_records
from workspace import processes

# Node would refuse to start there.
_CANNOT_READ_THE_HOOK = r"--(?:experimental-)?permission\b|\b(?:docker|podman)\b"


@dataclass
class _OnNode:
    name: str
    named_by: str
    options: Mapping[str, Option]
    suffixes: tuple[str, ...] = JAVASCRIPT
    bare_word_is_pattern: bool = False

    def hook(self, watch: Watch) -> Hook:
        if re.search(_CANNOT_READ_THE_HOOK, watch.script):
            return Hook()
        option = (
            f"--require {json.dumps(str(_hooks_folder(watch) / 'preload.cjs'), ensure_ascii=False)}"
        )
        node = processes.locate("node", watch.cwd, watch.variables)
        if "NODE_OPTIONS" not in watch.script or node is None or sys.platform == "win32":
            return Hook((("NODE_OPTIONS", option),))
        # A script that sets the variable drops the hook, so a `node` of ours puts it back.
        lines = (
            f"hook={shlex.quote(option)}",
            'case "$NODE_OPTIONS" in *"$hook"*) ;;',
            '*) export NODE_OPTIONS="$NODE_OPTIONS $hook";; esac',
            f'exec {shlex.quote(node)} "$@"',
        )
        return Hook((("NODE_OPTIONS", option), put_on_path(watch, "node", lines)))

    def read(self, watch: Watch, printed: str) -> Report | None:
        return read_records(watch, self.name)


def _hooks_folder(watch: Watch) -> Path:
    """Node's coverage counts each file outside `node_modules`, so there the hooks are copied."""
    if not re.search(r"test-coverage|\b(?:c8|nyc)\b", watch.script):
        return HOOKS  # A daemon that the tests leave behind still finds them here.
    copy = watch.records / "node_modules"
    copy.mkdir(exist_ok=True)
    for hook in HOOKS.glob("*.cjs"):
        shutil.copyfile(hook, copy / hook.name)
    return copy


class _NodeTest(_OnNode):
    def read(self, watch: Watch, printed: str) -> Report | None:
        report = read_records(watch, self.name)
        return report and report._replace(tests=without_parents(report.tests, " > "))


_OPTIONS: Mapping[str, Option] = {
    "-t": "pattern",
    "--testNamePattern": "pattern",
    "--bail": "first_failure",
}

JEST = _OnNode(
    "jest",
    r"(?<![\w.-])jest(?:\.js|\.cmd)?(?![\w./-])|\b(?:react-scripts|craco|react-app-rewired) test\b",
    _OPTIONS,
)
VITEST = _OnNode("vitest", r"(?<![\w.-])vitest(?:\.mjs|\.cmd)?(?![\w./-])", _OPTIONS)
NODE = _NodeTest(
    "node",
    r"\b(?:node|tsx)\b[^\n;&|]* --test(?![\w-])",
    {**_OPTIONS, "--test-name-pattern": "pattern"},
)
