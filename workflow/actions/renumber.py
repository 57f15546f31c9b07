"""Give each feature that shares an id, but the first, a new one."""

from workflow.backlog.feature import Feature, dependencies
from workflow.backlog.store import Backlog
from workflow.loop.store import Loops
from workflow.progress import head


def twins(backlog: Backlog) -> list[Feature]:
    """A feature keeps the id that its file is named by; in lists, a closed one keeps its id."""
    sharing = [feature for feature in backlog.everything if feature["id"] in backlog.shared_ids]
    sharing.sort(key=lambda feature: backlog.path_of(feature).stem != str(feature["id"]))
    first: dict[int, Feature] = {}
    return [f for f in sharing if first.setdefault(f["id"], f) is not f]


def renumber(backlog: Backlog, feature: Feature) -> None:
    loops, old_id = Loops(backlog), feature["id"]
    loop = loops.find(feature)
    keepers = [f for f in backlog.everything if f["id"] == old_id and f is not feature]
    others = map(loops.find, keepers)
    shares_loop = loop and loop.path in [other.path for other in others if other]
    feature["id"] = backlog.new_id(seed=str(feature.get("uid") or feature["name"]))
    feature.setdefault("renumbered_from", old_id)
    dependents = []
    for other in backlog.everything:
        uids = other.get("depends_on_uids")
        if "uid" in feature and isinstance(uids, list) and feature["uid"] in uids:
            # Two clones may each have made it depend on their own feature of that id.
            kept = [old_id] if any(keeper.get("uid") in uids for keeper in keepers) else []
            now = ([*kept, feature["id"]] if d == old_id else [d] for d in dependencies(other))
            other["depends_on"] = [each for ids in now for each in ids]
            dependents.append(other)
    # The copy comes first and the removal last, so that a kill leaves the feature with a loop.
    old_path = None
    if loop and not shares_loop:
        old_path, loop.path = loop.path, loops.free_path(feature)
        loops.save(loop, feature)
        head.write_head(backlog, feature, loop)
    backlog.put(*dependents, feature)
    if old_path:
        old_path.unlink()
