"""Instruction blocks, the skill, the roles and the command, each in a client's own format."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from desired_state import prose
from desired_state.clients.loading import (
    SHARED_INSTRUCTIONS,
    imports,
)
from desired_state.clients.model import Client, InstructionBlock, PromptFiles
from desired_state.clients.registry import CLIENTS
from desired_state.clients.repo_files import RepoFiles
from desired_state.content.forms import RulesInSetting
from desired_state.graph import block, file
from resources.model import Policy, Resource

_PURPOSE = "Continue this repo's work through harness: status, backlog, specs, loop and evidence."
_SKILL_PURPOSE = f"{_PURPOSE} Use it to start, resume or close a feature."
_PLAIN_YAML = r"[A-Za-z][\w ,.'-]*"
_SHARED_CODE = "scaffold.agents.managed"
# A block may begin a file or follow its title, so no level of heading suits markdownlint in both.
_NO_TITLE_NEEDED = "\n<!-- markdownlint-disable-file MD041 -->\n"


def instruction_resources(selected: Collection[str], repo: RepoFiles) -> Iterator[Resource]:
    """Our blocks, placed so that they reach each selected client and hide no file from any."""
    shared = _shared_file(selected, repo)
    settings = {
        client.name: [*client.instruction_settings(repo, client.name in selected)]
        for client in CLIENTS
    }
    # A client that was not chosen gets no file of its own, so the block names what it hides.
    others = [c for c in CLIENTS if c.name not in selected and not settings[c.name]]
    hidden = _hidden_file(others, repo) if shared == SHARED_INSTRUCTIONS else None
    yield shared_instructions(shared, hidden)
    taken = {shared}
    for client in CLIENTS:
        for wanted in client.instruction_blocks(repo) if client.name in selected else ():
            if wanted.path not in taken and not _imports_shared(wanted, shared, repo):
                taken.add(wanted.path)
                yield _client_block(client.name, wanted, shared, repo)
        yield from settings[client.name]


def _shared_file(selected: Collection[str], repo: RepoFiles) -> str:
    """Where the main block goes: AGENTS.md, unless making it would hide a file of the team's."""
    for client in CLIENTS:
        stand_in = client.stand_in_for_shared(repo)
        if stand_in:
            return stand_in
    if repo.read(SHARED_INSTRUCTIONS) is not None:
        return SHARED_INSTRUCTIONS
    chosen = [client for client in CLIENTS if client.name in selected]
    for name in (name for client in CLIENTS for name in client.hidden_by_shared):
        suits_all = all(_would_load(client, name, repo) for client in chosen)
        if suits_all and (repo.team_text(name) or _is_only_kind_in_subfolders(name, repo)):
            return name
    return SHARED_INSTRUCTIONS


def _would_load(client: Client, path: str, repo: RepoFiles) -> bool:
    """Whether it loads a file at `path`, and not just for want of an AGENTS.md."""
    loaded = client.loaded_instructions(lambda name: "" if name == path else repo.read(name))
    return path not in client.hidden_by_shared and any(each.path == path for each in loaded)


def _is_only_kind_in_subfolders(name: str, repo: RepoFiles) -> bool:
    return repo.is_in_subfolder(name) and not repo.is_in_subfolder(SHARED_INSTRUCTIONS)


def _hidden_file(clients: Iterable[Client], repo: RepoFiles) -> str | None:
    """The team's file that one of these would load, but for an AGENTS.md that is only ours."""
    if repo.team_text(SHARED_INSTRUCTIONS):
        return None
    names = (name for client in clients for name in client.hidden_by_shared)
    return next(filter(repo.team_text, names), None)


def follows_team_files(code: str) -> bool:
    """Whether a person's edit of their own files can change what is wanted under this code."""
    return code == _SHARED_CODE or code.endswith((".instructions", ".settings"))


def shared_instructions(path: str = SHARED_INSTRUCTIONS, hidden: str | None = None) -> Resource:
    body = prose.template("blocks/agents.md")
    if hidden:
        body += f"- `{hidden}` has this repo's other rules. Read it, unless you have it.\n"
    return block(path, "block", body + _NO_TITLE_NEEDED, _SHARED_CODE)


def _imports_shared(wanted: InstructionBlock, shared: str, repo: RepoFiles) -> bool:
    """Whether the team's own text brings the main block, so that another would be a second."""
    return wanted.may_import and shared in imports(wanted.path, repo.team_text(wanted.path))


def _client_block(name: str, wanted: InstructionBlock, shared: str, repo: RepoFiles) -> Resource:
    path, line = wanted.path, f"@{shared}"
    body = prose.template(f"blocks/{wanted.template}.md").replace(SHARED_INSTRUCTIONS, shared)
    # A team that had both files chose what each client gets, and often one is a copy of the other.
    is_ours = line in repo.our_text(path) or not repo.is_begun_by_team(path)
    if wanted.may_import and is_ours:
        body = f"{line}\n" if wanted.import_suffices else f"{body}\n{line}\n"
    code = f"client.{name}.instructions"
    return block(path, "block", body + _NO_TITLE_NEEDED, code, (name,)).after(shared)


def client_prompts(client: PromptFiles, full: bool, with_block: bool = True) -> Iterator[Resource]:
    """The skill, and in the full layout the roles and the command."""

    def prompt(
        path: str, topic: str, header: Mapping[str, str], toml_key: str, body: str
    ) -> Resource:
        text = _toml(header, toml_key, body) if path.endswith(".toml") else _markdown(header, body)
        code = f"client.{client.name}.{topic}"
        return file(path, text, Policy.CUSTOMISABLE, code, clients=(client.name,))

    if with_block and client.instructions:
        wanted = InstructionBlock(*client.instructions)
        yield _client_block(client.name, wanted, SHARED_INSTRUCTIONS, RepoFiles())
    header = {"name": "harness", "description": _SKILL_PURPOSE}
    yield prompt(client.skill, "skill", header, "", prose.template("skill.md"))
    if not full:
        return
    for role, description in prose.ROLES.items():
        known = {"name": role, "description": description, "mode": "subagent"}
        header = {field: known[field] for field in client.role_fields}
        body = prose.role_prompt(role) + _rules_reminder(client)
        yield prompt(client.role.format(role), "roles", header, "developer_instructions", body)
    if client.command:
        body = prose.template("command.md").replace("$ARGUMENTS", client.arguments)
        # Biome 2.6 turns front matter of a single line into a heading.
        named = {} if client.command.endswith(".toml") else {"name": "harness"}
        yield prompt(client.command, "command", named | {"description": _PURPOSE}, "prompt", body)


def _rules_reminder(prompts: PromptFiles) -> str:
    """Where a repo's rules are a setting, a subagent's prompt takes their place."""
    for client in CLIENTS:
        form = client.content.rules
        if client.prompts is prompts and isinstance(form, RulesInSetting):
            key, config = ".".join(form.key), client.hosts[0].repo_files[0]
            return f"\nFirst read the team's rules, if it has any: `{key}` in `{config}`.\n"
    return ""


def _markdown(header: Mapping[str, str], body: str) -> str:
    """Without quotes where YAML allows, since formatters differ on which to use."""
    lines = (
        f"{key}: {value if re.fullmatch(_PLAIN_YAML, value) else json.dumps(value)}\n"
        for key, value in header.items()
    )
    return f"---\n{''.join(lines)}---\n\n{body}"


def _toml(header: Mapping[str, str], body_key: str, body: str) -> str:
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in header.items())
    return f"{''.join(lines)}{body_key} = '''\n{body}'''\n"
