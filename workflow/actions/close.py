"""A close spans several files. Storing the feature decides it; the rest can be done again."""

from collections.abc import Iterator
from contextlib import contextmanager

from workflow.backlog.feature import Feature
from workflow.backlog.list_format import take_edits
from workflow.backlog.store import Backlog, read_backlog, refuse_while_migrating
from workflow.loop import status_events
from workflow.loop.store import Loops
from workflow.progress import head
from workflow.progress.keeping import notebook
from workspace.repo import Repo


@contextmanager
def transaction(repo: Repo) -> Iterator[Backlog]:
    """The backlog under the lock, once any close that was cut short has been finished."""
    with repo.lock():
        backlog = read_backlog(repo)
        refuse_while_migrating(backlog.places)
        for leftover, archived in backlog.half_closed:
            if take_edits(leftover, archived):
                backlog.put(archived)
            _finish(backlog, leftover, archived)
        yield read_backlog(repo) if backlog.half_closed else backlog


def close(backlog: Backlog, feature: Feature, archived: Feature) -> None:
    """Store `feature` as closed, with the fields of `archived`."""
    notebook(backlog).check_readable()
    backlog.archive(feature, archived)
    _finish(backlog, feature, archived)


def _finish(backlog: Backlog, leftover: Feature, archived: Feature) -> None:
    end_loop(backlog, archived)
    notebook(backlog).archive(archived)
    backlog.drop_leftover(leftover)


def end_loop(backlog: Backlog, closed: Feature) -> None:
    loops = Loops(backlog)
    loop = loops.find(closed)
    if loop:
        status_events.end(loop, "done")
        loops.save(loop, closed)
        head.write_head(backlog, closed, loop)
