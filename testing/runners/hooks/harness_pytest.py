"""A pytest plugin that writes down how each test ended. It runs on the team's Python."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any

import pytest

_MAX_MESSAGE_CHARS = 4000


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Any:
    folder = os.environ.get("HARNESS_TEST_RUN")
    if folder:
        with open(os.path.join(folder, "plan.json"), encoding="utf-8") as file:
            plan = json.load(file)
        for argument in plan["pytest"]:
            with contextlib.suppress(ValueError):
                args.remove(argument)
        if plan["partial"] and hasattr(early_config.known_args_namespace, "no_cov"):
            early_config.known_args_namespace.no_cov = True  # A part misses any threshold.
            args.append("--no-cov")
        early_config.pluginmanager.register(_Recorder(folder, plan), "harness-recorder")
    failure = (yield).excinfo
    if folder and failure and hasattr(failure[1], "path"):  # A conftest.py did not load.
        with open(_record_path(folder), "w", encoding="utf-8") as out:
            json.dump({"file": str(failure[1].path), "message": str(failure[1])}, out)


def _record_path(folder: str) -> str:
    return os.path.join(folder, f"pytest-{time.time_ns()}-{os.getpid()}.jsonl")


class _Recorder:
    def __init__(self, folder: str, plan: dict[str, Any]) -> None:
        self._folder, self._plan = folder, plan
        self._path = _record_path(folder)
        self._tests: dict[str, dict[str, Any]] = {}
        self._write = os.write  # Tests may replace it.

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        plan, option = self._plan, config.option
        self._root = str(getattr(config, "rootpath", None) or config.rootdir)
        self._is_worker = hasattr(config, "workerinput")  # xdist's workers report to their parent.
        self._only_informs = option.help or option.version
        if not self._only_informs:
            self._out = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        wanted = [*plan["paths"], *(file for file, _ in plan["tests"])]
        if wanted:
            # With no argument, pytest would run everything. harness's folder holds no test.
            config.args = _collectable(config, wanted) or [os.path.join(self._folder, "python")]
        option.keyword = plan["pattern"] or option.keyword
        option.markexpr = plan["marks"] or option.markexpr
        if plan["first_failure"]:
            option.maxfail = 1
        elif plan["partial"]:
            option.continue_on_collection_errors = True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Iterator[None]:
        for name, added in self._plan["added"].items():
            value = os.environ.pop(name, "")
            for text in added:
                value = value.replace(text, "")
            if value:
                os.environ[name] = value
        yield

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        names: dict[str, set[str]] = {}
        for file, name in self._plan["tests"]:
            names.setdefault(file, set()).add(name)

        def is_wanted(item: Any) -> bool:
            file = os.path.realpath(str(getattr(item, "path", None) or item.fspath))
            if file not in names or any(_lies_in(file, each) for each in self._plan["paths"]):
                return True
            name = item.nodeid.partition("::")[2]
            return any(f"{name}::".startswith((f"{n}::", f"{n}[")) for n in names[file])

        if names:
            items[:] = filter(is_wanted, items)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._note({"file": self._file(report), "message": _message(report)})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any) -> Any:
        """A test's id holds no path where its file lies outside pytest's root folder."""
        report = (yield).get_result()
        report.harness_file = str(getattr(item, "path", None) or item.fspath)

    def pytest_runtest_logreport(self, report: Any) -> None:
        name = report.nodeid.partition("::")[2]
        test = self._tests.setdefault(
            report.nodeid, {"file": self._file(report), "name": name, "result": "skipped"}
        )
        if report.outcome == "rerun":  # pytest-rerunfailures
            test.update(result="skipped", rerun=True)
        elif report.failed and test["result"] != "failed":
            test.update(result="failed", message=_message(report))
        elif report.passed and report.when == "call" and test["result"] != "failed":
            test.update(result="passed", flaky=test.get("rerun", False))

    def pytest_sessionfinish(self) -> None:
        for test in self._tests.values():
            self._note(test)

    def _file(self, report: Any) -> str:
        by_id = os.path.join(self._root, report.nodeid.partition("::")[0])
        return str(getattr(report, "harness_file", by_id))

    def _note(self, record: dict[str, Any]) -> None:
        if not (self._is_worker or self._only_informs):
            self._write(self._out, json.dumps(record).encode() + b"\n")


def _collectable(config: Any, wanted: list[str]) -> list[str]:
    """pytest imports any file that it is given, so give it only what it would collect itself."""
    own = [os.path.realpath(str(each).partition("::")[0]) for each in config.args]
    kept = []
    for path in wanted:
        is_ours = any(_lies_in(path, each) for each in own)
        if os.path.isdir(path):
            kept += [each for each in own if _lies_in(each, path)] or [path]
        elif (
            path in own
            or not path.endswith(".py")
            or (is_ours and getattr(config.option, "doctestmodules", False))
            or any(_is_named(path, each) for each in config.getini("python_files"))
        ):
            kept.append(path)
    if not all(any(_lies_in(path, each) for each in own) for path in kept):
        config.option.doctestmodules = False  # It imports every module of a folder.
    return list(dict.fromkeys(kept))


def _is_named(path: str, glob: str) -> bool:
    return fnmatch(path, f"*/{glob}") if "/" in glob else fnmatch(os.path.basename(path), glob)


def _lies_in(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _message(report: Any) -> str:
    """The error and where it was raised, without the source that pytest prints around it."""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is None:
        text = str(report.longrepr)
        errors = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
        return ("\n".join(errors) or text)[-_MAX_MESSAGE_CHARS:]
    return f"{crash.message[:_MAX_MESSAGE_CHARS]}\nat {crash.path}:{crash.lineno}"
