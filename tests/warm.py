"""Run the `harness` command in a fork of a Python that has imported it already.

Importing takes most of a short command's time. A fork skips that, and still has its own working
folder, environment, streams and exit code, so that no command sees what another left in memory.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

_SELDOM_NEEDED = (
    "cli.dashboard",
    "mcp_server.",
)  # Their libraries would slow each fork.
_idle = []


def run(argv, cwd, env, stdin, timeout):
    try:
        parent = _idle.pop()
    except IndexError:  # The first call, or one from a second thread.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        parent = subprocess.Popen([sys.executable, "-P", __file__], **pipes)
        atexit.register(parent.communicate)
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_bytes(stdin.encode())
        request = [argv, str(cwd), env, list(map(str, streams)), timeout]
        print(json.dumps(request), file=parent.stdin, flush=True)
        code = int(parent.stdout.readline())
        _idle.append(parent)
        return subprocess.CompletedProcess(argv, code, *(s.read_text("utf-8") for s in streams[1:]))


def _import_harness():
    import pydantic

    import repo_harness

    sys.path.insert(0, repo_harness.code_folder())
    from workspace.installation import PACKAGES

    for package in PACKAGES:
        for module in pkgutil.walk_packages(
            importlib.import_module(package).__path__, f"{package}."
        ):
            if not module.name.startswith(_SELDOM_NEEDED):
                importlib.import_module(module.name)
    models = [pydantic.BaseModel]
    for model in models:
        models += model.__subclasses__()
        if model.__module__.startswith(PACKAGES):
            model.model_rebuild()
    gc.freeze()
    return repo_harness.main


def _become(argv, cwd, env, streams, timeout):
    for number, (path, mode) in enumerate(zip(streams, "raa", strict=True)):
        with open(path, mode) as stream:
            os.dup2(stream.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = argv
    signal.alarm(timeout)


def _measured():
    """Where `.ci/run` asks for coverage. pytest-cov follows no test into another process."""
    checkout = os.environ.get("COVERED_CHECKOUT")
    if not checkout:
        return contextlib.nullcontext()
    import coverage

    files = Path(checkout, ".coverage"), Path(checkout, "pyproject.toml")
    return _saved(coverage.Coverage(files[0], config_file=files[1]))


@contextlib.contextmanager
def _saved(measure):
    try:
        with measure.collect():
            yield
    finally:
        measure.save()


if __name__ == "__main__":
    with _measured():
        main = _import_harness()
    with open(os.dup(0)) as requests, open(os.dup(1), "w") as replies:
        while True:
            line = requests.readline()
            if not line:
                sys.exit()
            child = os.fork()
            if not child:
                break
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=replies, flush=True)
    with _measured():
        _become(*json.loads(line))
        main()
