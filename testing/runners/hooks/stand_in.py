"""Stands in for `go` and `cargo`: runs the real program, and keeps a copy of what it says.

Usage: stand_in.py NAME REAL_PROGRAM ARGUMENTS...
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import IO, Any

_GO_FRAMING = re.compile(r"\s*=== (RUN|PAUSE|CONT|NAME) ")
_GO_PACKAGES = re.compile(r"\.(/.*)?|.*/\.\.\.")
_GO_SWITCHES = ("-v", "-race", "-short", "-cover", "-failfast", "-json", "-trimpath", "-a", "-x")

Note = Callable[[dict[str, str]], None]


def main(name: str, real: str, *given: str) -> int:
    arguments, folder = list(given), os.environ.get("HARNESS_TEST_RUN")
    subcommand = _subcommand(arguments)
    if not folder or subcommand is None:
        return subprocess.call([real, *arguments])
    with open(os.path.join(folder, "plan.json"), encoding="utf-8") as file:
        plan = json.load(file)
    for variable, added in plan["added"].items():
        value = os.environ.pop(variable, "")
        for text in added:
            value = value.replace(text, "")
        if value:
            os.environ[variable] = value
    path = os.path.join(folder, f"{name}-{time.time_ns()}-{os.getpid()}.jsonl")
    with open(path, "w", encoding="utf-8") as out:

        def note(record: dict[str, str]) -> None:
            out.write(json.dumps(record) + "\n")

        if re.search(r" --?(c|n|h|help|list|no-run)[ =]", f" {' '.join(arguments)} "):
            return subprocess.call([real, *arguments])  # It runs no test.
        start = [real, *arguments[: subcommand + 1]]
        run = _go if name == "go" else _cargo
        return run(start, arguments[subcommand + 1 :], plan[name], note)


def _subcommand(arguments: list[str]) -> int | None:
    """Where `test` stands, after such words as `-C dir` or `+nightly`."""
    for position, word in enumerate(arguments):
        if word in ("test", "t") or arguments[max(0, position - 1) :][:2] == ["nextest", "run"]:
            return position + (word == "nextest")
        follows_flag = position and arguments[position - 1] in ("-C", "-Z", "--config", "--color")
        if not (word.startswith(("-", "+")) or follows_flag):
            return None
    return None


def _go(start: list[str], arguments: list[str], plan: dict[str, list[str]], note: Note) -> int:
    """With `-json`, and printed as `go test` would have printed it without."""
    cut = next((i for i, each in enumerate(arguments) if each in ("-args", "--")), len(arguments))
    own, for_tests = arguments[:cut], arguments[cut:]
    if plan["packages"]:
        own = _with_packages(own, plan["packages"])
    flags = f" {' '.join(own)} {os.environ.get('GOFLAGS', '')} "
    as_given = re.search(r" --?json(=true)? ", flags)
    printer = _GoPrinter(verbose=bool(re.search(r" --?(v(=true)? |bench[ =]|fuzz[ =])", flags)))
    directory = own[:2] if own[:1] == ["-C"] else []  # It has to come first.
    added = [] if as_given else ["-json"]
    words = [*start, *directory, *added, *own[len(directory) :], *plan["flags"], *for_tests]
    note({"cwd": os.path.abspath(words[words.index("-C") + 1] if "-C" in words else ".")})
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        for line in process.stdout or ():
            try:
                event = dict(json.loads(line))
            except (ValueError, TypeError):
                event = {"Output": line.decode(errors="replace")}
            note(event)
            _show(sys.stdout.buffer, line if as_given else printer.text_of(event).encode())
    return process.returncode


def _with_packages(arguments: list[str], packages: list[str]) -> list[str]:
    def names_packages(position: int) -> bool:
        before = arguments[position - 1] if position else ""
        is_value = before.startswith("-") and "=" not in before and before not in _GO_SWITCHES
        return bool(_GO_PACKAGES.fullmatch(arguments[position])) and not is_value

    found = list(filter(names_packages, range(len(arguments))))
    if not found:  # Import paths, which may be followed by flags: the pattern has to do.
        return arguments
    rest = [each for i, each in enumerate(arguments) if i > found[0] and i not in found]
    return [*arguments[: found[0]], *packages, *rest]


class _GoPrinter:
    """Without `-v`, Go prints what a test said only if it failed."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._held: dict[tuple[str, str], list[str]] = {}

    def text_of(self, event: dict[str, Any]) -> str:
        said: str = event.get("Output", "")
        if event.get("Action") == "build-output":
            _show(sys.stderr.buffer, said.encode())
            return ""
        if self._verbose:
            return said
        package = event.get("Package", "")
        if "Test" in event:
            held = self._held.setdefault((package, event["Test"]), [])
            held += [] if _GO_FRAMING.match(said) else [said]
            if event["Action"] not in ("pass", "skip", "fail"):
                return ""
            del self._held[package, event["Test"]]
            return "".join(held) if event["Action"] == "fail" else ""
        # A test that is cut off, as by a timeout, has no end of its own.
        unfinished = [key for key in self._held if key[0] == package and said.startswith("FAIL")]
        rest = "".join(line for key in unfinished for line in self._held.pop(key))
        return rest + ("" if said == "PASS\n" else said)


def _cargo(start: list[str], arguments: list[str], plan: dict[str, list[str]], note: Note) -> int:
    """Without `--quiet`, under which a test is a dot with no name."""
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    dropped = ("-q", "--quiet", *plan["dropped"])
    own, for_tests = (
        [each for each in part if each not in dropped]
        for part in (arguments[:cut], arguments[cut + 1 :])
    )
    for_tests += plan["filters"]
    words = [each for each in start if each not in dropped]
    words += [*own, *([] if "--doc" in own else plan["targets"])]
    words += ["--", *for_tests] if for_tests else []

    def relay(lines: Iterable[bytes], stream: str) -> None:
        for line in lines:
            with writing:
                note({stream: line.decode(errors="replace")})
            _show(getattr(sys, stream).buffer, line)

    writing = threading.Lock()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        errors = threading.Thread(target=relay, args=[process.stderr, "stderr"])
        errors.start()
        relay(process.stdout or (), "stdout")
        errors.join()
    return process.returncode


def _show(stream: IO[bytes], data: bytes) -> None:
    with contextlib.suppress(BrokenPipeError):  # The reader may be `head`.
        stream.write(data)
        stream.flush()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
