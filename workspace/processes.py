"""The one launcher of child processes: no shell, bounded output, and no process left behind."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Literal, NamedTuple

from workspace.errors import HarnessError

KEPT_BYTES = 64 * 1024  # of each end of each stream

_LAST_OUTPUT_SECONDS = 0.5
_POLL_SECONDS = 0.05
_NEW_WINDOWS_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # It has no sessions.
_SHELL_OPERATOR = re.compile(r"[&|;<>]+|[\r\n]")

# Git sets these for its hooks. With them, a child's git would work on the hook's repo wherever
# it ran. They are `git rev-parse --local-env-vars`, less the two that carry settings.
_GIT_REPO_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "COMMON_DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "INDEX_FILE", "CONFIG"),
        *("PREFIX", "INTERNAL_SUPER_PREFIX", "GRAFT_FILE", "SHALLOW_FILE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH"),
        *("NO_REPLACE_OBJECTS", "REPLACE_REF_BASE"),
    )
)

Variables = Mapping[str, str | None]  # Changes to our own environment. None removes a variable.
Stream = Literal["stdout", "stderr"]
OnOutput = Callable[[Stream, bytes], None]  # Called from a thread, as output arrives.


class StartError(HarnessError):
    """The command never ran."""


class Output(NamedTuple):
    """The two ends of a stream. `tail` is empty where `head` is all of it."""

    head: str
    tail: str
    total_bytes: int
    total_lines: int

    def excerpt(self, max_lines: int, max_characters: int) -> tuple[str, int]:
        """The first and last lines within both limits, and the number of lines left out."""
        first, last = _lines(self.head), _lines(self.tail or self.head)
        if not self.tail and len(first) <= max_lines and len(self.head) <= max_characters:
            return self.head, 0
        # The verdict of a test run is at its end, so the tail gets the larger share.
        head = "".join(first[: max_lines // 3])[: max_characters // 3]
        tail = "".join(last[max_lines // 3 - max_lines :])
        if not self.tail:
            tail = tail[max(0, len(head) + len(tail) - len(self.head)) :]
        tail = tail[max(0, len(tail) + len(head) - max_characters) :]
        omitted = max(0, self.total_lines - len(_lines(head)) - len(_lines(tail)))
        marker = f"[… {omitted:,} lines omitted …]" if omitted else "[… cut …]"
        return "\n".join([*filter(None, [head.removesuffix("\n")]), marker, tail]), omitted


class Outcome(NamedTuple):
    """`exit_code` is -1 for a command that was stopped, whatever it answered to that."""

    exit_code: int
    timed_out: bool
    cancelled: bool
    out: Output
    err: Output

    @property
    def stdout(self) -> str:
        return self.out.excerpt(200, 20_000)[0]

    @property
    def stderr(self) -> str:
        return self.err.excerpt(200, 20_000)[0]


def split_command(command: str) -> list[str]:
    """Words as a POSIX shell splits them, with nothing expanded. Windows paths keep their `\\`."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\N{NO-BREAK SPACE}"  # as in a command that was pasted from a page
    if sys.platform == "win32":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise HarnessError(
            f"Cannot read the command `{command}`: {error}. Check its quotes."
        ) from error
    if not words or "\0" in command:
        raise HarnessError("The command is empty or holds a NUL character. Give a program to run.")
    return words


def command_words(command: str) -> list[str]:
    """The words to run. Refuses what needs a shell: `a && b` would pass without `b` running."""
    words = split_command(command)
    escaped = "" if sys.platform == "win32" else r"|\\[^\r\n]"
    bare = re.sub(rf"""'[^']*'|"(?:\\"(?=.*")|[^"])*"{escaped}""", "", command.strip())
    found = _SHELL_OPERATOR.search(bare)
    if found:
        used = "a line break" if found[0].isspace() else f"`{found[0]}`"
        raise StartError(
            f"`{' '.join(command.split())}` uses {used}, but commands run without a shell. "
            'Put it in a script, or write it as sh -c "...". If it is an argument, quote it.'
        )
    if re.match(r"\w+=", words[0]):
        raise StartError(
            f"Cannot start `{words[0]}`: there is no shell to set variables; write `env {command}`."
        )
    return words


def run_command(
    command: str,
    cwd: Path,
    timeout: float,
    cancel: threading.Event | None = None,
    *,
    env: Variables | None = None,
    on_output: OnOutput | None = None,
) -> Outcome:
    """`run`, for a command line as a person wrote it."""
    return run(command_words(command), cwd, timeout, cancel=cancel, env=env, on_output=on_output)


def run(
    words: Sequence[str],
    cwd: Path,
    timeout: float,
    *,
    cancel: threading.Event | None = None,
    env: Variables | None = None,
    stdin: bytes = b"",
    on_output: OnOutput | None = None,
) -> Outcome:
    """Run a program until it ends, time is up or `cancel` is set, then end its children too."""
    process = start(words, cwd, env=env, stdin=stdin)
    try:
        assert process.stdout and process.stderr
        out = _Collector(process.stdout, "stdout", on_output)
        err = _Collector(process.stderr, "stderr", on_output)
        finished = _wait(process, timeout, cancel or threading.Event())
    finally:
        end_tree(process)
    cancelled = not finished and cancel is not None and cancel.is_set()
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    timed_out = not finished and not cancelled
    return Outcome(code if finished else -1, timed_out, cancelled, out.result(), err.result())


def start(
    words: Sequence[str],
    cwd: Path | None = None,
    *,
    env: Variables | None = None,
    stdin: bytes | int = b"",
    stderr: IO[bytes] | int = subprocess.PIPE,
    own_group: bool = True,
) -> subprocess.Popen[bytes]:
    """Start a program whose output the caller reads. Raises `StartError`.

    With `own_group` it has no terminal and gets no Ctrl+C, so the caller must `end_tree` it.
    """
    program, *arguments = words
    variables = environment(env)
    if cwd and not cwd.is_dir():
        raise StartError(f"Cannot start `{program}`: there is no folder {cwd}.")
    with contextlib.ExitStack() as stack:
        source: IO[bytes] | int = stdin if isinstance(stdin, int) else subprocess.DEVNULL
        if isinstance(stdin, bytes) and stdin:
            # A file, since a pipe would block us on a program that does not read it.
            source = file = stack.enter_context(tempfile.TemporaryFile())
            file.write(stdin)
            file.seek(0)
        try:
            return subprocess.Popen(
                [locate(program, cwd or Path(), variables) or program, *arguments],
                cwd=cwd,
                env=variables,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=stderr,
                bufsize=0,
                start_new_session=own_group,
                creationflags=_NEW_WINDOWS_GROUP if own_group else 0,
            )
        except OSError as error:
            raise StartError(
                f"Cannot start `{program}`: {error.strerror}. {start_advice(program)}"
            ) from error


def start_advice(program: str) -> str:
    if os.path.dirname(program):
        return "Is it there, and executable?"
    return "Is it installed and on PATH?"


def environment(changes: Variables | None = None) -> dict[str, str]:
    """What a child gets: our variables, less those that tie git to one repo, plus `changes`."""
    ours = {name: value for name, value in os.environ.items() if name not in _GIT_REPO_VARIABLES}
    return {name: value for name, value in {**ours, **(changes or {})}.items() if value is not None}


def locate(program: str, cwd: Path, variables: Mapping[str, str]) -> str | None:
    """The file that `program` starts in `cwd`, or None.

    Systems have `python`, `python3` or both, so each stands in for the other.
    """
    name = str(cwd.absolute() / program) if os.path.dirname(program) else program
    names = [name, *{"python": ["python3"], "python3": ["python"]}.get(name, [])]
    if sys.platform == "win32":  # It starts `npm.cmd` only by its full name.
        extensions = [*variables.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").split(";"), ""]
        names = [each + extension for each in names for extension in extensions]
    # A relative entry of PATH is relative to where the child runs.
    search = os.pathsep.join(str(cwd.absolute() / each) for each in os.get_exec_path(variables))
    return next(filter(None, (shutil.which(each, path=search) for each in names)), None)


def _wait(process: subprocess.Popen[bytes], timeout: float, cancel: threading.Event) -> bool:
    deadline = time.monotonic() + timeout
    while not cancel.is_set() and time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
            return True
    return False


def end_tree(process: subprocess.Popen[bytes]) -> None:
    """End a program with all that it started, which may run on after a normal exit too."""
    if process.poll() is None or _may_have_orphans(process):
        from workspace import process_trees

        process_trees.end(lambda: process_trees.started_by(process.pid))
    process.wait()


def _may_have_orphans(process: subprocess.Popen[bytes]) -> bool:
    if sys.platform != "win32":
        try:
            os.killpg(process.pid, 0)
        except (ProcessLookupError, PermissionError):  # macOS gives the second for zombies.
            return False
    return True


class _Collector:
    """Drains a pipe in a thread, in constant memory."""

    def __init__(self, pipe: IO[bytes], stream: Stream, on_output: OnOutput | None) -> None:
        self._stream, self._on_output = stream, on_output
        self._passing_on = threading.Lock()
        self._head = self._tail = b""
        self._bytes = self._line_ends = 0
        self._thread = threading.Thread(target=self._drain, args=[pipe], daemon=True)
        self._thread.start()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            for chunk in iter(lambda: pipe.read(KEPT_BYTES), b""):
                room = KEPT_BYTES - len(self._head)
                self._head += chunk[:room]
                self._tail = (self._tail + chunk[room:])[-KEPT_BYTES:]
                self._bytes += len(chunk)
                self._line_ends += chunk.count(b"\n")
                if self._on_output:
                    # Our own reader may have gone, as `head` does. The command still runs on.
                    with self._passing_on, contextlib.suppress(OSError):
                        self._on_output(self._stream, chunk)

    def result(self) -> Output:
        self._thread.join(_LAST_OUTPUT_SECONDS)  # A daemon that left the group may hold the pipe.
        if self._passing_on.locked():  # A slow reader, such as a pager, still gets the end.
            with self._passing_on:
                pass
            self._thread.join(2 * _LAST_OUTPUT_SECONDS)
        head, tail = self._head, self._tail
        unfinished_line = bool(head) and not (tail or head).endswith(b"\n")
        if self._bytes == len(head) + len(tail):
            head, tail = head + tail, b""
        lines = self._line_ends + unfinished_line
        return Output(
            head.decode(errors="replace"), tail.decode(errors="replace"), self._bytes, lines
        )


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + ([rest] if rest else [])
