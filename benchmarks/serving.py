"""What every session pays: the server's start, its tool list and the brief."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from benchmarks.connection import Connection
from benchmarks.lab import HARNESS, Lab
from benchmarks.rows import Row
from benchmarks.samples import fill_lived_in_backlog
from workspace.json_text import compact

_EMPTY_SERVER = (sys.executable, str(Path(__file__).with_name("empty_server.py")))
_PAUSE_SECONDS = 1.2  # The server writes its metrics and log a second after a call.


def _start(connect: Callable[[], Connection], tool: str) -> tuple[float, float]:
    """Milliseconds until the tools are listed, and until the first one has answered."""
    start = perf_counter()
    with closing(connect()) as connection:
        connection.request("tools/list")
        listed = perf_counter()
        connection.call(tool)
        return 1000 * (listed - start), 1000 * (perf_counter() - start)


def spawn(lab: Lab) -> Iterator[Row]:
    root, configs = lab.repo(), count(600)

    def with_a_new_config() -> Connection:
        other = lab.git_repo()
        (other / "harness.config.json").write_text(
            compact({"commandTimeoutSeconds": next(configs)})
        )
        return lab.connect(other)

    sides = (
        partial(_start, partial(lab.connect, root), "harness_status"),
        partial(_start, with_a_new_config, "inbox_list"),
        partial(_start, partial(Connection, _EMPTY_SERVER, root, lab.env), "noop"),
    )
    _warm_up, *rounds = ([side() for side in sides] for _ in range(1 + lab.rounds(31)))
    usual, first, empty = (
        [median(times) for times in zip(*side, strict=True)] for side in zip(*rounds, strict=True)
    )
    for measure, taken, limit, baseline in (
        ("Spawn to first `tools/list`", usual[0], 0.2, empty[0]),
        ("The same, the first time for a config", first[0], 1, empty[0]),
        ("Spawn to the first status reply", usual[1], 1, empty[1]),
    ):
        yield Row(measure, taken, limit, against="empty server", baseline=baseline)


def _spaced(lab: Lab, root: Path, *calls: Callable[[], object]) -> list[float]:
    """Median milliseconds of calls made as an agent makes them: with its own work between."""
    times: list[list[float]] = [[] for _ in calls]
    for number in range(1 + lab.rounds(15)):
        (root / f"draft{number}.py").touch()
        (lab.home / ".claude.json").write_text(compact({"numStartups": number}))
        for call, taken in zip(calls, times, strict=True):
            sleep(0 if lab.quick else _PAUSE_SECONDS)
            start = perf_counter()
            call()
            taken.append(1000 * (perf_counter() - start))
    return [median(taken[1:]) for taken in times]


def brief(lab: Lab) -> Iterator[Row]:
    features = lab.size(500)
    for state in ("list", "files"):
        root = lab.repo()
        fill_lived_in_backlog(root, features)
        if state != "list":
            lab.run(root, HARNESS, "migrate", "--state", state)
        with lab.server(root) as server, closing(Connection(_EMPTY_SERVER, root, lab.env)) as empty:
            server.call("harness_update", id=features, status="in_progress")
            server.call("progress_next_step", content="Write the failing test for the header row.")
            status = partial(server.call, "harness_status", mode="brief_minimal")
            time, baseline = _spaced(lab, root, status, partial(empty.call, "noop"))
            listing, size = server.request("tools/list"), len(status().encode())
        measure = f"`brief_minimal`, spaced calls, {features} features as `{state}`"
        yield Row(measure, time, 3, against="empty server", baseline=baseline)
    measure = f"`tools/list`, {len(listing['tools'])} tools"
    yield Row(measure, len(compact(listing).encode()), 7_000, "bytes")
    yield Row("`brief_minimal`, with an active feature", size, 300, "bytes")
