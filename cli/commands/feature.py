"""`harness feature`: the backlog for people. It passes the same gates as an agent does."""

import os
from typing import Annotated, Any

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.trail import trail_lines
from workflow.actions.add import add_feature
from workflow.actions.reopen import reopen_feature
from workflow.actions.update import start_added, update_feature
from workflow.backlog.feature import (
    Feature,
    Status,
    in_order,
    is_sdd,
    label,
    parse_priority,
    status_of,
)
from workflow.backlog.lookup import labels_of
from workflow.backlog.store import read_backlog
from workflow.views.listing import Listing
from workflow.views.trail import read_trail
from workspace import text
from workspace.errors import HarnessError
from workspace.repo import find_repo

app = typer.Typer(help="Add, list, inspect and change features.", no_args_is_help=True)

FeatureId = Annotated[str, typer.Argument(metavar="FEATURE", help="Its id or name.")]
DependsOn = Annotated[
    list[str] | None,
    typer.Option(metavar="IDS", help="Features that must be done first, as 3,login; or none."),
]
SpecFolder = Annotated[
    str | None,
    typer.Option(metavar="FOLDER", help="Take the spec that lies there: Kiro, spec-kit, OpenSpec."),
]
Priority = Annotated[
    str | None, typer.Option(metavar="0-4", help="0 comes first; without one it counts as 2.")
]
Ticket = Annotated[str | None, typer.Option(metavar="LINK", help="Its ticket in your tracker.")]

_SPEC_STATES = {
    "draft": "sdd",
    "waiting": "sdd, awaits approval",
    "changed": "sdd, changed since approval",
    "approved": "sdd, approved",
    "unreadable": "sdd, unreadable",
}
_COLOURS: dict[str, output.Style] = {
    "spec_ready": "yellow",
    "in_progress": "cyan",
    "done": "green",
    "blocked": "red",
}


def _ids(values: list[str] | None) -> list[str] | None:
    """Commas part them. Spaces part only ids, since a name may hold one."""
    if values is None:
        return None
    parts = [part.strip() for part in ",".join(values).split(",")]
    words = [w for p in parts for w in (p.split() if p.replace(" ", "").isdigit() else [p])]
    return [word for word in words if word not in ("", "none")]


def _from_here(folder: str | None) -> str | None:
    """As the shell completed it, if it is there; else it is taken from the repo's root."""
    return os.path.abspath(folder) if folder and os.path.exists(folder) else folder


def _status(feature: Feature, width: int = 0) -> tuple[str, output.Style]:
    status = text.one_line(status_of(feature), 20)
    return status.ljust(width), _COLOURS.get(status, "dim")


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Short, and usable as a file name.")],
    description: Annotated[str, typer.Option("--description", "-d", help="What is wanted.")] = "",
    sdd: Annotated[bool, typer.Option("--sdd", help="It needs a spec that you approve.")] = False,
    depends_on: DependsOn = None,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    spec: SpecFolder = None,
    priority: Priority = None,
    ticket: Ticket = None,
    start: Annotated[bool, typer.Option("--start", help="Set it in progress too.")] = False,
    refactor: Annotated[
        bool, typer.Option("--refactor", help="It keeps behaviour: the old tests are its proof.")
    ] = False,
) -> None:
    """Add a pending feature to the backlog."""
    repo, ids, folder = find_repo(repo_path, config), _ids(depends_on) or (), _from_here(spec)
    reply = add_feature(
        repo,
        name,
        description,
        sdd,
        ids,
        spec=folder,
        priority=priority,
        ticket=ticket,
        refactor=refactor,
    )
    if start:
        reply = start_added(repo, reply)
    if as_json:
        output.print_json(reply)
    else:
        _show_added(
            reply, merged=is_sdd(reply["added"]) and repo.config().gates.approval == "merged"
        )
    if "not_started" in reply:
        raise HarnessError(reply["not_started"])


def _show_added(reply: dict[str, Any], merged: bool) -> None:
    feature = reply["added"]
    started = ", in progress" if feature["status"] == "in_progress" else ""
    output.say("Added feature ", (label(feature), "bold"), f"{started}.")
    if feature.get("refactor"):
        output.say("It counts as a refactor once it is merged. Do that before the work begins.")
    found = reply.get("spec")
    if found:
        output.say(" ".join(found["problems"]) or f"Its spec asks for {found['requirements']}.")
    for key, opening in (
        ("or_write", "Its spec, which you or an agent write, is one file:"),
        ("write", "or, for a larger feature, four:"),
    ):
        if key in reply:
            output.say(opening)
            for path, shape in reply[key].items():
                output.say(f"  {path}  ", (shape, "dim"))
    if merged:
        output.say(f"To approve it, merge it after: harness feature set {feature['id']} spec_ready")
    elif is_sdd(feature):
        output.say(f"Then approve it: harness approve {feature['id']}")


@app.command("import")
def import_issues(
    issue_label: Annotated[
        str, typer.Option("--label", metavar="NAME", help="The label of the issues to take.")
    ],
    plan: Annotated[
        bool, typer.Option("--plan", "--dry-run", help="Show what would be added.")
    ] = False,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Make a feature of each open issue with a label on the hosting site, once."""
    from cli.render import issues as render
    from runner.site.issues import apply_import, plan_import

    repo, issue_label = find_repo(repo_path, config), text.required(issue_label, "--label")
    planned = plan_import(repo, issue_label)
    if not plan:
        apply_import(repo, planned)
    if as_json:
        output.print_json(render.as_json(planned, is_plan=plan))
    else:
        render.show(planned, issue_label, is_plan=plan)


@app.command("list")
def list_features(
    status: Annotated[Status | None, typer.Option(help="Only features with this status.")] = None,
    with_closed: Annotated[bool, typer.Option("--all", help="Closed and cancelled too.")] = False,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    ready: Annotated[bool, typer.Option("--ready", help="Only what can start now.")] = False,
) -> None:
    """List the open features, by priority and then by age."""
    backlog = read_backlog(find_repo(repo_path, config))
    listing = Listing(backlog)
    if ready:
        features = listing.ready()
    else:
        features = [
            *(backlog.closed if with_closed or status == "done" else ()),
            *in_order(backlog.open),
        ]
    if status:
        features = [feature for feature in features if status_of(feature) == status]
    elif not with_closed:
        features = [feature for feature in features if status_of(feature) != "cancelled"]
    rows = [listing.row(feature) for feature in features]
    for flaw in backlog.flaws:
        if flaw.error:
            output.warning(backlog.repo.describe(flaw.error))
    malformed = sum(not (flaw.error or flaw.in_history) for flaw in backlog.flaws)
    if malformed:
        output.warning(f"Backlog entries without an id or name: {malformed}. See `harness doctor`.")
    if as_json:
        output.print_json({"features": rows})
        return
    if not features:
        nothing = "No features to list. Add one with `harness feature add NAME`."
        output.say("No feature can start now." if ready else nothing)
    digits = max((len(str(row["id"])) for row in rows), default=1)
    for feature, row in zip(features, rows, strict=True):
        waiting = labels_of(backlog, backlog.waits_for(feature))
        facts = ", ".join(filter(None, _facts(row, waiting)))
        about = text.one_line(feature.get("description") or "", 60)
        output.say(
            f"{feature['id']:>{digits}}  ",
            _status(feature, 13),
            (text.one_line(feature["name"]), "bold"),
            f"  [{facts}]" if facts else "",
            (f"  {about}" if about else "", "dim"),
        )


def _facts(row: dict[str, Any], waiting: list[str]) -> list[str]:
    priority = parse_priority(row.get("priority"))
    return [
        "" if priority is None else f"P{priority}",
        _SPEC_STATES.get(row.get("spec_state", ""), "sdd" if row.get("sdd") else ""),
        f"on {row['branch']}" if row.get("status") != "done" and "branch" in row else "",
        f"claimed in {row['claimed_in']}" if "claimed_in" in row else "",
        f"waits for {text.listed(waiting)}" if waiting else "",
        text.one_line(row.get("ticket", ""), 80),
    ]


@app.command()
def show(
    feature_id: FeatureId,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Show a feature's trail: approval, attempts, receipts and evidence."""
    trail = read_trail(find_repo(repo_path, config), feature_id)
    if as_json:
        output.print_json(trail)
        return
    feature = trail["feature"]
    output.say((label(feature), "bold"), "  ", _status(feature))
    if feature.get("description"):
        output.say(str(feature["description"]))
    output.say()
    for title, line in trail_lines(trail):
        output.say((f"{title:<11}", "dim"), line)


@app.command("set")
def set_feature(
    feature_id: FeatureId,
    new_status: Annotated[
        Status | None, typer.Argument(metavar="[STATUS]", help="Short for --status.")
    ] = None,
    status: Annotated[Status | None, typer.Option(help="The new status.")] = None,
    name: Annotated[str | None, typer.Option(help="A new name; its files move along.")] = None,
    description: Annotated[
        str | None, typer.Option("--description", "-d", help="New text.")
    ] = None,
    depends_on: DependsOn = None,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    spec: SpecFolder = None,
    priority: Priority = None,
    ticket: Ticket = None,
    evidence: Annotated[
        list[str] | None,
        typer.Option(metavar="'R1 -> TEST'", help="With done: a line of evidence. Repeat it."),
    ] = None,
    review: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With done: a review and its verdict.")
    ] = None,
) -> None:
    """Change a feature's status, name, description, dependencies, spec, priority or ticket."""
    changes = status or new_status, name, description, _ids(depends_on)
    if (*changes, spec, priority, ticket) == (None,) * 7 or (
        status and new_status and status != new_status
    ):
        raise typer.BadParameter("give one status, or an option such as --name or --depends-on")
    repo = find_repo(repo_path, config)
    reply = update_feature(
        repo,
        feature_id,
        *changes,
        spec=_from_here(spec),
        priority=priority,
        ticket=ticket,
        evidence="\n".join(evidence or ()),
        review=review,
    )
    if as_json:
        output.print_json(reply)
        return
    feature = reply["updated"]
    output.say("Feature ", (label(feature), "bold"), " is ", _status(feature), ".")
    if feature.get("status") == "done":
        output.say(reply["next"])
    elif feature.get("status") == "spec_ready" and is_sdd(feature) and "approval" not in feature:
        merged = repo.config().gates.approval == "merged"
        approve = f"Read and approve its spec with `harness approve {feature['id']}`."
        output.say("Its spec counts as approved once it is merged." if merged else approve)


@app.command()
def reopen(
    feature_id: FeatureId,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Make a closed or cancelled feature pending again. Its trail stays."""
    reply = reopen_feature(find_repo(repo_path, config), feature_id)
    if as_json:
        output.print_json(reply)
    else:
        feature = reply["updated"]
        output.say("Feature ", (label(feature), "bold"), " is ", _status(feature), " again.")
