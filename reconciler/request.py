"""What a command asks of the reconciler. A saved plan holds one."""

from dataclasses import dataclass

from workspace.config.model import CiService, ClientName, ScaffoldLayout, StateFormat


@dataclass(frozen=True)
class Request:
    """By default: set up the repo, and leave the user's own files alone."""

    remove: bool = False  # ask for nothing: uninstall
    purge: bool = False  # with `remove`: the state and the config go too

    in_repo: bool = True
    layout: ScaffoldLayout | None = None
    set_clients: tuple[ClientName, ...] | None = None
    add_clients: tuple[ClientName, ...] = ()
    only_clients: tuple[ClientName, ...] | None = None
    reset: tuple[str, ...] = ()  # repo-relative files or folders
    copy_legacy_state: bool = False
    repair_workflow: bool = False

    runtime: bool = False
    hosts: tuple[str, ...] = ()  # whose user-level bindings are meant
    bind_repo: bool = False  # tie hosts that have no working folder to this repo
    salvage: bool = False

    importing: bool = False  # first gather the clients' own content into the source
    state: StateFormat | None = None  # the format to migrate the backlog to
    team: bool = False  # set the keys of `state.TEAM_SETTINGS`
    ci: CiService | None = None
    ci_source: str = ""  # with `ci`: where the running harness was installed from
