"""The desired state of a repo."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from desired_state import bindings, instructions, legacy, prose
from desired_state.ci import ci_resources
from desired_state.clients.registry import CLIENTS, HOSTS
from desired_state.clients.repo_files import RepoFiles
from desired_state.graph import Graph, block, file
from desired_state.mcp_servers import declared_servers
from resources.kinds.file import script_fields
from resources.model import Address, Claim, Policy, Resource, digest
from resources.storage import GIT_CONFIG_PATH
from workspace import json_text
from workspace.config.model import Config

SCHEMA_PATH = ".harness/config.schema.json"
MERGE_DRIVER = Address(GIT_CONFIG_PATH, "git_config")
# State changes with every call and holds people's words, so no style could keep a formatter's check
# green. Each formatter takes a config from the folder. Prettier 2 and 3 ask no pragma of JSON.
FORMATTER_SKIPS: dict[str, object] = {
    ".prettierrc.json": {
        "requirePragma": True,
        "overrides": [{"files": "*", "options": {"parser": "markdown"}}],
    },
    ".oxfmtrc.json": {"ignorePatterns": ["**"]},
    "biome.json": {"root": False}
    | {tool: {"enabled": False} for tool in ("formatter", "linter", "assist")},
}


class Layout(NamedTuple):
    """What the desired state needs to know about the repo as it is."""

    state_prefix: str  # `.harness/`, or empty where the backlog is at the root
    binding_paths: Mapping[str, str]  # by host id
    seeds: Mapping[str, str]  # the first content of each state file
    merged_files: tuple[str, ...]  # state files that git merges through our driver
    taking_over: bool = False  # arufheim-harness set this repo up, and harness has not yet
    files: RepoFiles = bindings.NO_FILES


def repo_graph(config: Config, layout: Layout) -> Graph:
    scaffold = config.scaffold
    full = scaffold.layout == "full"
    hosts = [host for host in HOSTS if host.client in scaffold.local_clients]
    has_shim = full or any(host.is_editor for host in hosts)
    resources = [
        *instructions.instruction_resources(scaffold.local_clients, layout.files),
        *(_shims() if has_shim else ()),
        *_own_files(),
        *_git_lines(layout, full, has_shim),
        *ci_resources(scaffold),
    ]
    resources += _seeded(layout)
    warnings = []
    if full:
        resources += _full_only()
    for client in CLIENTS:
        if client.name in scaffold.local_clients:
            resources += instructions.client_prompts(client.prompts, full, with_block=False)
            resources += client.hook_resources(brief=scaffold.hooks, gates=config.gates.hooks)
    for host in hosts:
        path = layout.binding_paths[host.id]
        servers, losses = declared_servers(host, path, config.mcp_servers, layout.files)
        resources += [*bindings.repo_binding(host, path, layout.files), *servers]
        warnings += losses
    retired = legacy.retired_in_repo(layout.taking_over)
    return Graph(resources, retired, warnings, inputs=_inputs_digest(config, layout))


def _inputs_digest(config: Config, layout: Layout) -> str:
    """While this stays the same, a change in the desired state comes from a change in harness."""
    scaffold = config.scaffold
    servers = {
        name: [s.type, s.command, s.args, s.env, s.url, s.headers, s.model_extra]
        for name, s in config.mcp_servers.items()
    }
    clients = sorted(set(scaffold.local_clients))
    hooks = "gates" if config.gates.hooks else scaffold.hooks
    ci = [] if scaffold.ci == "none" else [scaffold.ci, scaffold.ci_source]
    return digest([scaffold.layout, clients, hooks, servers, layout.state_prefix, *ci])


def _script(path: str, template: str, policy: Policy, code: str) -> Resource:
    claim = Claim.TAKE if policy is Policy.ENFORCED else Claim.LEAVE
    fields = script_fields(prose.template(f"scripts/{template}"))
    return Resource(Address(path, "script"), fields, policy, code, claim)


def _shims() -> Iterator[Resource]:
    """They find harness where PATH is short: for an editor, and for `init.sh`."""
    code = "scaffold.runtime_launcher"
    yield _script(bindings.REPO_SHIM, "shim.sh", Policy.ENFORCED, code)
    windows_shim = prose.template("scripts/shim.cmd")
    yield file(f"{bindings.REPO_SHIM}.cmd", windows_shim, Policy.ENFORCED, code)


def _own_files() -> Iterator[Resource]:
    # Only editors read the schema, so it takes one line of a diff.
    schema = json_text.compact(json.loads(prose.template("config.schema.json"))) + "\n"
    yield file(SCHEMA_PATH, schema, Policy.ENFORCED, "scaffold.config_schema")
    for name, settings in FORMATTER_SKIPS.items():
        text = json.dumps(settings) + "\n"
        yield file(f".harness/{name}", text, Policy.DEFAULT, "scaffold.formatters")


def _git_lines(layout: Layout, full: bool, has_shim: bool) -> Iterator[Resource]:
    """They live in `.harness/` where they can, so a thin repo's own git files stay untouched."""
    ignored = prose.template("blocks/gitignore")
    yield block(".harness/.gitignore", "git_lines", ignored, "scaffold.gitignore")
    merged = [f"/{pattern.lstrip('/')} merge=harness\n" for pattern in layout.merged_files]
    # Hosting sites fold a generated file away in a review.
    hidden = [f"/{name} linguist-generated\n" for name in ("config.schema.json", "inventory.json")]
    if has_shim:  # `harness.cmd` has no labels, so it runs with either line end.
        hidden.append("/runtime/harness text eol=lf\n")
    at_root = ["/init.sh text eol=lf\n"] if full else []
    (hidden if layout.state_prefix else at_root).extend(merged)
    for path, lines in ((".harness/.gitattributes", hidden), (".gitattributes", at_root)):
        if lines:
            yield block(path, "git_lines", "".join(lines), "scaffold.gitattributes")


def _seeded(layout: Layout) -> Iterator[Resource]:
    notes = {
        f"{layout.state_prefix}{folder}/README.md": prose.template(f"notes/{folder}.md")
        for folder in ("progress", "inbox")
    }
    for path, text in {**notes, **layout.seeds}.items():
        *_, folder, name = f"/{path}".split("/")
        topic = f"{folder}_readme" if name == "README.md" else name.partition(".")[0]
        yield file(path, text, Policy.SEEDED, f"workflow.{topic}")


def _full_only() -> Iterator[Resource]:
    for topic in prose.TOPICS:
        code = "scaffold.checkpoints" if topic == "checkpoints" else f"docs.{topic}"
        yield file(prose.doc_path(topic), prose.doc_text(topic), Policy.CUSTOMISABLE, code)
    yield _script("init.sh", "init.sh", Policy.CUSTOMISABLE, "scaffold.repo_init")
