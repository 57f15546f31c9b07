"""Save what a plan takes over from the team, before the plan replaces it."""

from collections.abc import Iterator, Sequence

from reconciler.importing.credentials import may_hold_secret
from reconciler.importing.literals import literal_of
from reconciler.importing.saved import SavedEntry, SavedField, SavedMove, Takeover
from reconciler.inventory import Inventory
from reconciler.plan import Action, Plan, Why, Write
from reconciler.planner import Observation
from resources.kinds.protocol import DiffForm
from resources.kinds.registry import KINDS
from resources.model import Address, Claim, Content, Policy, digest
from workspace import git
from workspace.repo import Repo

ORIGINALS_CODE = "import.originals"


def with_originals_saved(
    repo: Repo, plan: Plan, seen: Observation, last: Inventory, moves: Sequence[SavedMove]
) -> Plan:
    """`last` is the inventory on disk: an entry that it does not list is the team's."""
    entries = list(_changed_entries(plan, seen, last))
    ignored = git.ignored(repo.root, {entry.path for entry in entries}) if entries else set()
    entries = [e for e in entries if e.path not in ignored and not _may_hold_secret(e)]
    if not (moves or entries):
        return plan
    path, content = Takeover(format_version=1, moves=list(moves), entries=entries).as_file(repo)
    reason = "what `uninstall` needs to give your files back"
    action = Action("create", path, "file", reason, ORIGINALS_CODE, why=Why.MOVED)
    write = Write(path, "file", None, content)
    return plan._replace(actions=[*plan.actions, action], writes=[write, *plan.writes])


def _changed_entries(plan: Plan, seen: Observation, last: Inventory) -> Iterator[SavedEntry]:
    """A server's entry that `import` completes, or one of harness that a person wrote by hand."""
    whole = {
        resource.address
        for resource in seen.graph.resources
        if resource.policy is Policy.ENFORCED and resource.claim is not Claim.SHARE
    } - {record.address for record in last.resources}
    for action in plan.actions:
        address, content = (
            Address(action.path, action.kind, action.key),
            seen.actual.get(action.path),
        )
        if action.action != "update" or address not in whole or not isinstance(content, Content):
            continue
        if KINDS[action.kind].form is DiffForm.MEMBERS:
            fields = {
                name: SavedField(
                    value=(action.before or {}).get(name),
                    literal=literal_of(content, address, name),
                    written=digest(value),
                )
                for name, value in (action.after or {}).items()
            }
            yield SavedEntry.model_validate({**address._asdict(), "fields": fields})


def _may_hold_secret(entry: SavedEntry) -> bool:
    return any(may_hold_secret(field.value, field.literal or "") for field in entry.fields.values())
