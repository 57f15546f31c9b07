"""`cargo test` and nextest, heard through the lines that they print: stable Rust has no report."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from testing.reports import Report, ReportedTest, Result, Unloaded, joined
from testing.runners.model import Hook, Option, Watch, json_lines, records_of, standing_in
from workspace.text import without_escapes

_PROGRAM = r"(?m)^ +(?:Running (?:unittests )?(.+?) \(.*\)|Doc-tests .*)$"
_STARTED = r"(?m)^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ignored)?"
_DOCTEST = r"(.+\.(?:rs|md)) - (.*?) ?\(line \d+\)"
_NEXTEST = r"(?m)^ +(?:TRY \d+ )?(PASS|LEAK|FAIL|TIMEOUT|SIG\w+) \[.*?\] (?:\(.*?\) )?(\S+) (\S+)$"


class _Cargo:
    name = "cargo"
    suffixes: tuple[str, ...] = (".rs",)
    named_by = r"(?<![\w.-])cargo(?:\.exe)? +(?:[+-]\S+ +)*(?:test|t|nextest)\b"
    options: Mapping[str, Option] = {"--fail-fast": "first_failure"}
    bare_word_is_pattern = True

    def hook(self, watch: Watch) -> Hook:
        only, paths = watch.only, [PurePosixPath(each) for each in watch.only.paths]
        names = [test.name or test.file for test in only.tests]
        modules = [_module_filter(path) for path in paths]
        programs = [p.stem for p in paths if p.suffix == ".rs" and p.parent.name == "tests"]
        by_program = not names and len(programs) == len(paths) and not any(modules)
        filters = [*names, *filter(None, modules)] if all(modules) else []
        plan = {
            "targets": [f"--test={each}" for each in programs if by_program],
            "filters": [only.pattern] if only.pattern else filters,
            "dropped": ["--no-fail-fast"] if only.first_failure else [],
        }
        return standing_in(watch, "cargo", plan)

    def read(self, watch: Watch, printed: str) -> Report | None:
        runs = [_read_run(watch.folder, path) for path in records_of(watch, self.name)]
        return joined(runs) if runs else None


def _module_filter(path: PurePosixPath) -> str | None:
    """What the names of a file's tests hold: `rows::` for `src/csv/rows.rs`."""
    module = path.parent.name if path.stem == "mod" else path.stem
    is_root = module in ("lib", "main", "src") or path.parent.name == "bin"
    return f"{module}::" if "src" in path.parts and not is_root else None


def _read_run(folder: str, record: Path) -> Report:
    lines = list(json_lines(record))
    out, err = (
        without_escapes("".join(line.get(stream, "") for line in lines)).replace("\r\n", "\n")
        for stream in ("stdout", "stderr")
    )
    if "Nextest run ID" in err or re.search(r"(?m)^ +Starting \d+ tests? across", err):
        return Report(_nextest(folder, err))
    blocks = re.split(r"(?m)^running \d+ tests?$", out)[1:]
    programs = [each.replace("\\", "/") for each in re.findall(_PROGRAM, err)]
    if len(programs) != len(blocks):  # One has `harness = false`, and it is not known which.
        programs = [""] * len(blocks)
    tests = [t for each in zip(programs, blocks, strict=True) for t in _tests_of(folder, *each)]
    broken = re.search(r"(?m)^error: could not compile `(.*?)`", err)
    errors = "\n".join(re.findall(r"(?m)^error.*\n +--> .*", err))
    return Report(tests, (Unloaded(broken[1], errors),) if broken else ())


def _tests_of(folder: str, program: str, block: str) -> list[ReportedTest]:
    """The list of failures decides, since a test's own output can break its line."""
    summary = re.search(r"(?m)^(?:failures:\n((?: {4}.*\n)+)\n)?test result: ", block)
    failed = [line.strip() for line in ((summary and summary[1]) or "").splitlines()]
    listing = re.split(r"(?m)^(?:failures|successes):$", block)[0]
    tests = []
    for started in re.finditer(_STARTED, listing):
        name = started[1]
        cut_off = not summary and not listing.startswith("ok", started.end())
        is_failed = name in failed or cut_off
        result: Result = "skipped" if started[2] else "failed" if is_failed else "passed"
        section = rf"(?s)---- {re.escape(name)} stdout ----\n(.*?)\n(?=---- |failures:)"
        said = re.search(section, block) if is_failed else None
        message = re.sub(r"(?m)^note: run with .*", "", said[1]).strip() if said else ""
        doctest = re.fullmatch(_DOCTEST, name)
        place, name = (doctest[1], doctest[2] or name) if doctest else (program, name)
        tests.append(ReportedTest(folder, "", place, name, result, message))
    return tests


def _nextest(folder: str, printed: str) -> list[ReportedTest]:
    """It names no file, and lists the failures again after its summary."""
    lines = re.findall(_NEXTEST, re.split(r"(?m)^ +Summary \[", printed)[0])
    return [
        ReportedTest(folder, "", program, name, "passed" if state in ("PASS", "LEAK") else "failed")
        for state, program, name in lines
    ]


RUNNER = _Cargo()
