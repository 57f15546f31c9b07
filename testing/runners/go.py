"""`go test`, heard through its `-json` events. GOFLAGS would outrank the team's own settings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from testing.reports import Report, ReportedTest, Result, Unloaded, joined, without_parents
from testing.runners.model import Hook, Option, Watch, json_lines, records_of, standing_in
from testing.scripts import read_script

_RESULTS: dict[str, Result] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_TEST_FUNCTION = r"(?m)^func ((?:Test|Example|Fuzz)\w*)\("
_FRAMING = r"(?m)^\s*(?:=== [A-Z]+ |--- FAIL: ).*\n"


class _Go:
    name = "go"
    suffixes: tuple[str, ...] = (".go",)
    named_by = r"(?<![\w.-])go(?:\.exe)? +(?:-C +\S+ +)?test\b|\bgotestsum\b"
    options: Mapping[str, Option] = {"-run": "pattern", "-failfast": "first_failure"}
    bare_word_is_pattern = False

    def hook(self, watch: Watch) -> Hook:
        only, root = watch.only, watch.root.resolve()
        paths = [root / each for each in (*only.paths, *(test.path for test in only.tests))]
        files = [root / each for each in only.paths if each.endswith(".go")]
        names = {name for file in files for name in re.findall(_TEST_FUNCTION, read_script(file))}
        names |= {test.name.partition("/")[0] for test in only.tests}
        by_name = names and len(files) == len(only.paths)
        pattern = only.pattern or (f"^({'|'.join(sorted(names))})$" if by_name else "")
        packages = {str(p.parent) if p.suffix == ".go" else str(p / "...") for p in paths}
        flags = [f"-run={pattern}"] * bool(pattern) + ["-failfast"] * only.first_failure
        return standing_in(watch, "go", {"packages": sorted(packages), "flags": flags})

    def read(self, watch: Watch, printed: str) -> Report | None:
        runs = [_read_run(watch, json_lines(path)) for path in records_of(watch, self.name)]
        return joined(runs) if runs else None


def _read_run(watch: Watch, events: Iterable[dict[str, Any]]) -> Report:
    said: dict[tuple[str, str], list[str]] = defaultdict(list)
    started: dict[tuple[str, str], None] = {}
    tests, unloaded = [], []
    files_of = cache(partial(_test_files, watch.cwd))

    def ended(package: str, name: str, result: Result) -> None:
        output = re.sub(_FRAMING, "", "".join(said.pop((package, name), [])))
        message = re.sub(r"(?m)^ {4}", "", output).strip() if result == "failed" else ""
        file = watch.relative(files_of(package).get(name.partition("/")[0], ""))
        tests.append(
            ReportedTest(watch.folder, file, "" if file else package, name, result, message)
        )

    for event in events:
        package = event.get("Package") or event.get("ImportPath", "")
        name, action = event.get("Test", ""), event.get("Action", "")
        said[package, name].append(event.get("Output", ""))
        if "cwd" in event:
            files_of = cache(partial(_test_files, Path(event["cwd"])))
        elif name and action == "run":
            started[package, name] = None
        elif name and action in _RESULTS:
            started.pop((package, name), None)
            ended(package, name, _RESULTS[action])
        elif action == "fail":
            for cut_off in [each for each in started if each[0] == package]:
                ended(*cut_off, "failed")
        elif re.search(r"\[(build|setup) failed\]", event.get("Output", "")):
            unloaded.append(event["Output"].split()[1])
    # Before Go 1.24, the compiler's words go to stderr and are in no event.
    errors = "".join(
        line for (key, _), lines in said.items() for line in lines if _built(key, lines)
    )
    return Report(without_parents(tests, "/"), tuple(Unloaded(p, errors.strip()) for p in unloaded))


def _built(package: str, lines: list[str]) -> bool:
    return bool(package) and lines[0].startswith("# ")


def _test_files(cwd: Path, package: str) -> dict[str, str]:
    """The file of each test function in a package. Go reports only the import path."""
    work = re.findall(r"(?m)^\s*(?:use\s+)?(\.[\w./-]*)\s*$", read_script(cwd / "go.work"))
    for folder in (*(cwd / each for each in work), cwd, *cwd.parents):
        module = re.search(r'(?m)^module\s+"?([^\s"]+)', read_script(folder / "go.mod"))
        if module and f"{package}/".startswith(f"{module[1]}/"):
            files = sorted((folder / f".{package[len(module[1]) :]}").glob("*_test.go"))
            names = [(n, f) for f in files for n in re.findall(_TEST_FUNCTION, read_script(f))]
            # Build tags can give one name to two files, and then either may have run.
            shared = [name for name, _ in names]
            if names:
                return {name: str(file) for name, file in names if shared.count(name) == 1}
    return {}


RUNNER = _Go()
