"""Check that this tree can be released: `python -m scripts.release_check [--publish]`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.lab import bare_environment
from workspace.version import VERSION

PROJECT = Path(__file__).resolve().parents[1]


class CheckError(Exception):
    pass


def run(*command: object, cwd: Path = PROJECT, env: Mapping[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(
        words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    if result.returncode:
        raise CheckError(f"`{' '.join(words)}` failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def passed(step: str) -> None:
    print(f"ok    {step}", flush=True)


def check_tree_is_clean() -> None:
    if os.environ.get("HARNESS_RELEASE_ALLOW_DIRTY") == "1":
        print("skip  clean tree")
        return
    changes = run("git", "status", "--porcelain")
    if changes:
        raise CheckError(f"the tree is not clean:\n{changes}")
    passed("clean tree")


def install_wheel(scratch: Path) -> Path:
    """Returns the folder of the installed command."""
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist")
    [wheel] = (scratch / "dist").glob("*.whl")
    passed(f"build {wheel.name}")
    run(sys.executable, "-m", "venv", scratch / "install")
    scripts = scratch / "install" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "python", "-m", "pip", "install", wheel, cwd=scratch)
    passed("install it elsewhere")
    return scripts


def new_user(home: Path, *path: Path) -> dict[str, str]:
    git_folder = Path(shutil.which("git") or "git").parent
    return bare_environment(home, *path, git_folder, os.defpath)


def use_the_product(scratch: Path, scripts: Path) -> None:
    repo, home = scratch / "repo", scratch / "home"
    home.mkdir()
    run("git", "init", repo)
    env = new_user(home, scripts)

    def harness(*args: str) -> str:
        printed = run(scripts / "harness", *args, cwd=repo, env=env)
        passed(f"harness {' '.join(args)}")
        return printed

    harness("setup", "--layout", "full")
    harness("status")
    (repo / ".mcp.json").unlink()
    harness("repair")
    harness("doctor", "--probe")
    harness("docs", "show", "verification")
    harness("tui")
    harness("setup", "--global-runtime")
    shim = json.loads(harness("doctor", "--json"))["runtime_status"]["path"]

    shutil.rmtree(scripts.parent)
    passed("remove the install")
    env = new_user(home, Path(shim).parent)
    report = json.loads(run(shim, "doctor", "--probe", "--json", cwd=repo, env=env))
    if (report["runtime_status"]["state"], report["runtime_status"]["version"]) != ("ok", VERSION):
        raise CheckError(f"the managed runtime reports {report['runtime_status']}")
    passed("the shim runs, and serves every binding")


def check_real_clients() -> None:
    if not os.environ.get("HARNESS_CLIENTS_DIR"):
        raise CheckError("set HARNESS_CLIENTS_DIR for the real clients; see docs/clients.md")
    outcome = run(sys.executable, "-m", "pytest", "-q", "tests/real_clients").splitlines()[-1]
    if "skipped" in outcome:
        raise CheckError(f"not every real client ran: {outcome}")
    passed(f"real clients: {outcome}")


def check_manual_list(readiness: Path) -> None:
    still_open = []
    for item in json.loads(readiness.read_text("utf-8"))["manual_checks"]:
        if (item["result"], item["checked_version"]) == ("passed", VERSION):
            passed(f"by hand: {item['id']}")
        else:
            need = "required" if item["required"] else "optional"
            print(f"open  by hand: {item['id']} ({need}). {item['steps']}")
            still_open += [item["id"]] if item["required"] else []
    if still_open:
        raise CheckError(f"not passed for {VERSION} in {readiness.name}: {', '.join(still_open)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--publish", action="store_true", help="add real clients and the checklist")
    publish = parser.parse_args().publish
    try:
        check_tree_is_clean()
        with tempfile.TemporaryDirectory() as scratch:
            use_the_product(Path(scratch), install_wheel(Path(scratch)))
        if publish:
            check_real_clients()
            check_manual_list(PROJECT / "release-readiness.json")
    except CheckError as error:
        print(f"FAIL  {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
