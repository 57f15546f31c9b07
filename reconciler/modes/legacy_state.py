"""Copy a root-legacy repo's state into `.harness/`. Nothing is overwritten or deleted."""

from collections.abc import Iterator

from desired_state import prose
from desired_state.graph import file
from resources.kinds.file import as_text
from resources.model import Policy, Resource
from workflow.backlog.list_format import BACKLOG_KEY, HISTORY_KEY
from workflow.backlog.paths import HISTORY_NAME
from workspace import files, json_text, paths
from workspace.repo import BACKLOG_NAME, Repo

_LISTS = {BACKLOG_NAME: BACKLOG_KEY, HISTORY_NAME: HISTORY_KEY}
_FOLDERS = ("progress", "inbox")
STATE = (*_LISTS, *_FOLDERS)


def copies(repo: Repo) -> Iterator[Resource]:
    targets = {f"docs/{topic}.md": f".harness-docs/{topic}.md" for topic in prose.TOPICS}
    del targets["docs/checkpoints.md"]
    for name in _LISTS:
        targets[name] = f".harness/{name}"
    for folder in _FOLDERS:
        found = (repo.display(path) for path in sorted((repo.root / folder).rglob("*")))
        targets |= {name: f".harness/{name}" for name in found if (repo.root / name).is_file()}
    for source, target in targets.items():
        place = paths.confine(repo.root, source)
        data = files.read_bytes(place)
        if data is None:
            continue
        text = as_text(data)
        features = json_text.read_json(place) if source in _LISTS else None
        if isinstance(features, list):
            text = json_text.pretty({_LISTS[source]: features})
        yield file(target, text, Policy.SEEDED, "workflow.layout")
