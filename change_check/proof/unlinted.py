"""Package scripts without their linters, as in `"test": "eslint . && vitest run"`.

A linter objects to the look of most faults, so that no test would meet them. It has passed on
the change itself.
"""

import json
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from testing.detection.checkers import call_in, only_reads
from testing.scripts import package_scripts, read_script


def manifests_without_linters(root: Path, folders: Iterable[str]) -> dict[str, str]:
    """The new text of each `package.json` that has such a script, by its path."""
    manifests = {}
    for folder in folders:
        scripts = package_scripts(root / folder)
        kept = {name: _without_linters(body, root / folder) for name, body in scripts.items()}
        if kept != scripts:
            path = PurePosixPath(folder, "package.json").as_posix()
            manifest = json.loads(read_script(root / path)) | {"scripts": kept}
            manifests[path] = json.dumps(manifest, indent=2)
    return manifests


def _without_linters(script: str, folder: Path) -> str:
    # With these, a step's end is not the next `&&`, or it does more than to start one program.
    if set(script) & set(";|<>`\n") or "$(" in script or "&" in script.replace("&&", ""):
        return script
    kept = [step for step in script.split("&&") if not _only_checks(step, folder)]
    return "&&".join(kept) if kept else "exit 0"


def _only_checks(step: str, folder: Path) -> bool:
    call = call_in(" ".join(step.split()))
    return call is not None and only_reads(call, folder)
