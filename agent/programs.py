"""Stream one reply from a coding agent's own program, under the person's login."""

import codecs
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from typing import IO

from agent import deadline
from agent.access import FoundProgram
from agent.request import ModelRequest
from workspace.errors import HarnessError
from workspace.processes import end_tree, start

# A config that came with a clone must not add an option, nor reach the shell of a `.cmd` file.
_MODEL_ID = re.compile(r"\w[\w.:/@+\[\]-]*")
_KEPT_ERROR_BYTES = 64 * 1024
_LAST_OUTPUT_SECONDS = 1.0


def stream(command: FoundProgram, request: ModelRequest) -> Iterator[str]:
    """The prompt goes to stdin, which has no length limit and does not show in process lists."""
    if not _MODEL_ID.fullmatch(request.model):
        raise HarnessError(f"{request.model!r} is not a model id.")
    prompt = f"{request.system}\n\n{request.prompt}\n".encode()
    with tempfile.TemporaryFile() as errors:
        process = start([*command.words, request.model], stdin=prompt, stderr=errors)
        try:
            yield from deadline.within(request.timeout_seconds, _output(process), command)
        finally:
            end_tree(process)
        if process.returncode:
            cause = _cause(errors)
            ended = f"{command} exited with code {process.returncode}"
            raise HarnessError(f"{ended}: {cause}" if cause else f"{ended}.")


def _output(process: subprocess.Popen[bytes]) -> Iterator[str]:
    assert process.stdout
    threading.Thread(target=_end_leftovers, args=[process], daemon=True).start()
    with process.stdout as pipe:
        yield from codecs.iterdecode(iter(lambda: pipe.read(65536), b""), "utf-8", "replace")
    process.wait()


def _end_leftovers(process: subprocess.Popen[bytes]) -> None:
    """A child that outlives the program would keep the pipe open until the timeout."""
    process.wait()
    time.sleep(_LAST_OUTPUT_SECONDS)
    if process.stdout and not process.stdout.closed:
        end_tree(process)


def _cause(errors: IO[bytes]) -> str:
    """The last line that names an error, else the last line. Codex logs the whole run there."""
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - _KEPT_ERROR_BYTES))
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", errors.read().decode(errors="replace"))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    named = [line for line in lines if re.match(r"(?i)\W*\w*error\b", line)]
    return (named or lines or [""])[-1]
