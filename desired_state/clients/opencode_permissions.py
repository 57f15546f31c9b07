"""OpenCode's permissions: what a person's rules say, and ours among them.

The last match wins, so ours could undo a team's.
"""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase, translate
from pathlib import Path
from typing import Any

from desired_state.clients.model import ENTRY_NAME, OLD_ENTRY_NAME
from desired_state.clients.read_rules import (
    EFFECTS,
    Effect,
    ReadRule,
    RuleList,
    nfc,
    parse_settings,
    path_prefix,
    read_settings,
    table,
    tables,
    texts,
)
from desired_state.clients.repo_files import RepoFiles, setting_in
from desired_state.clients.surroundings import Surroundings, system_folder
from desired_state.tool_names import CHANGING_TOOLS, READ_ONLY_TOOLS
from resources.model import Address
from workspace.globs import longest_literal

PERMISSION = ("permission",)
PERMISSION_VARIABLE = "OPENCODE_PERMISSION"

Rule = tuple[str, str]  # a pattern of tool names, and its effect

_STRICTNESS = {"allow": 0, "ask": 1, "deny": 2}
_DENY = _STRICTNESS["deny"]
_DEFAULT_READS = {"*.env": "ask", "*.env.*": "ask", "*.env.example": "allow"}
_DEFAULTS = "OpenCode's defaults", {"permission": {"read": _DEFAULT_READS}}
_READING = [f"{ENTRY_NAME}_{tool}" for tool in READ_ONLY_TOOLS]
_CHANGING = [f"{ENTRY_NAME}_{tool}" for tool in CHANGING_TOOLS]
# What releases up to 2.1.0 wrote. A rule that still reads so is not the team's, and is pruned.
_ONCE_OURS = {f"{ENTRY_NAME}_*": "ask", **dict.fromkeys(_READING, "allow")}


def our_permissions(repo: RepoFiles, configs: Sequence[str], path: str) -> dict[str, str]:
    """The rules to keep in `path`, one of the `configs` that OpenCode merges in this order.

    It allows every tool by default. A repo's rules outrank the user's, so none of ours allows.
    """
    written = repo.written(Address(path, "json_entry", PERMISSION))

    def is_ours(pattern: str, effect: str) -> bool:
        """The planner keeps a person's edit of a rule that we still want."""
        return pattern in written and (pattern in _CHANGING or effect == _ONCE_OURS.get(pattern))

    # The rules for arufheim-harness are about to get our name.
    theirs = [
        (pattern.replace(OLD_ENTRY_NAME, ENTRY_NAME), effect)
        for config in configs
        for pattern, effect in _rules(setting_in(repo.read, config))
        if config != path or not is_ours(pattern, effect)
    ]
    about_us = [pattern for pattern, _ in theirs if pattern.startswith(ENTRY_NAME)]
    return {
        tool: "ask"
        for tool in _CHANGING
        if not _strictness(theirs, tool) and not any(_names(each, tool) for each in about_us)
    }


def unattended_permissions(around: Surroundings, commands: Sequence[str]) -> dict[str, Any]:
    """The rules for a run in which all that is not denied is granted. They outrank the user's."""
    configs = _configs(around, around.project_folders)
    given = dict(configs)[PERMISSION_VARIABLE]["permission"]
    statements = [each for _, config in [_DEFAULTS, *configs] for each in _statements(config)]

    def rules_of(tool: str) -> list[Rule]:
        return [(pattern, effect) for action, pattern, effect in statements if _names(action, tool)]

    denied = dict.fromkeys(("external_directory", "webfetch", "websearch"), "deny")
    shell = _unattended_shell(rules_of("bash"), commands)
    return {**given, "bash": shell, "read": _unattended_reading(rules_of("read")), **denied}


def _unattended_shell(theirs: list[Rule], commands: Sequence[str]) -> dict[str, str]:
    """Their denials follow our commands, spelled anew: a merged key would keep its first place."""
    allowed = [f"{each} *" for each in commands if _strictness(theirs, f"{each} ") < _DENY]
    denials = [pattern for pattern, effect in theirs if effect == "deny" and pattern != "*"]
    respelled = [f"*{each}" if each.startswith("*") else f"?{each[1:]}" for each in denials]
    return {"*": "deny", **dict.fromkeys(allowed, "allow"), **dict.fromkeys(respelled, "deny")}


def _unattended_reading(rules: list[Rule]) -> dict[str, str]:
    """A question about certain files becomes a denial, since nobody is there to answer."""
    has_only_defaults = len(rules) == len(_DEFAULT_READS)
    return {
        pattern: "allow" if effect == "allow" else "deny"
        for pattern, effect in rules
        if (pattern, effect) != ("*", "ask") and (effect != "allow" or has_only_defaults)
    }


def denied_by_user(around: Surroundings) -> dict[str, str]:
    """Our tools that a config outside the repo denies, each with that rule.

    The repo's rules outrank those configs, and are shared, so ours there cannot make way for them.
    """
    configs = _configs(around, project=[])
    # A tool may be off but for one agent. Which agent calls is not known, so that lets it through.
    agents = [
        list(_rules(agent))
        for _, config in configs
        for key in ("agent", "agents")
        if isinstance(config.get(key), dict)
        for agent in config[key].values()
    ]
    rules = [(source, *rule) for source, config in configs for rule in _rules(config)]
    denied = {}
    for tool in (*READ_ONLY_TOOLS, *CHANGING_TOOLS):
        name = f"{ENTRY_NAME}_{tool}"
        matching = [rule for rule in rules if _names(rule[1], name)]
        if matching and all(_strictness([("*", "deny"), *own], name) == _DENY for own in agents):
            source, pattern, effect = matching[-1]
            if effect == "deny":
                denied[tool] = f"`{pattern}` in {source}"
    return denied


def _strictness(rules: Sequence[Rule], tool: str) -> int:
    effects = [effect for pattern, effect in rules if _names(pattern, tool)]
    return _STRICTNESS.get(effects[-1], 0) if effects else 0


def _names(pattern: str, tool: str) -> bool:
    """Most rules spell a tool out, and need no pattern compiled."""
    return pattern == tool if pattern.isidentifier() else fnmatchcase(tool, pattern)


def _rules(config: object) -> Iterator[Rule]:
    """A file's rules in the order in which OpenCode weighs them: the oldest form first."""
    if not isinstance(config, dict):
        return
    for name, is_on in table(config, "tools").items():
        yield name, "allow" if is_on else "deny"
    permission = config.get("permission")
    for name, effect in (permission if isinstance(permission, dict) else {"*": permission}).items():
        effect = effect.get("*") if isinstance(effect, dict) else effect
        if isinstance(effect, str):
            yield name, effect
    for rule in tables(config.get("permissions")):
        if rule.get("resource") == "*":
            yield str(rule.get("action")), str(rule.get("effect"))


def _configs(around: Surroundings, project: list[Path]) -> list[tuple[str, dict[str, Any]]]:
    """Each with its source, in the order of merging. `project` has the repo's folders to read."""
    environment, user = around.user.environment, Path(around.user.xdg_config / "opencode")
    names = ("opencode.json", "opencode.jsonc")
    last = [*(folder / ".opencode" for folder in project), Path(around.user.home / ".opencode")]
    last += map(Path, texts(environment.get("OPENCODE_CONFIG_DIR") or None))
    paths = [user / name for name in ("config.json", *names)]
    paths += map(Path, texts(environment.get("OPENCODE_CONFIG") or None))
    paths += [folder / name for folder in (*project, *last) for name in names]
    configs = [(str(path), read_settings(path)) for path in paths]
    variable = "OPENCODE_CONFIG_CONTENT"
    configs.append((variable, parse_settings(variable, environment.get(variable, ""))))
    variable = PERMISSION_VARIABLE
    configs.append(
        (variable, {"permission": parse_settings(variable, environment.get(variable, ""))})
    )
    managed = system_folder("opencode", "opencode", "ProgramData")
    return configs + [(str(managed / name), read_settings(managed / name)) for name in names]


def rules_for_reading(around: Surroundings) -> Iterator[RuleList]:
    """`permission.read`, or `permissions` in version 2, after OpenCode's own defaults."""
    configs = _configs(around, around.project_folders)
    # Which agent calls is not known, so the rules are those of the one that a session starts with.
    chosen = [name for _, config in configs for name in texts(config.get("default_agent"))]
    agent = chosen[-1] if chosen else "build"
    agents = [(s, table(c, key, agent)) for s, c in configs for key in ("agent", "agents")]
    first = _layer(around, [_DEFAULTS], merged=False)
    # Version 1 merges the files key by key, which keeps a key's first place. Version 2 appends.
    for merged in (True, False):
        layers = (_layer(around, each, merged=merged) for each in (configs, agents))
        yield [*first, *(rule for layer in layers for rule in layer)]


def _layer(
    around: Surroundings, configs: list[tuple[str, dict[str, Any]]], *, merged: bool
) -> RuleList:
    by_action: dict[object, dict[object, ReadRule]] = {}
    for source, config in configs:
        for action, pattern, effect in _statements(config):
            if effect in EFFECTS and _wildcard(action, exact=True).fullmatch("read"):
                rule = _read_rule(around, effect, f'{action} "{pattern}"', source, pattern)
                by_action.setdefault(action if merged else object(), {})[pattern] = rule
    return [rule for rules in by_action.values() for rule in rules.values()]


def _statements(config: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Action, pattern and effect."""
    if table(config, "tools").get("read") is False:
        yield "read", "*", "deny"
    if isinstance(config.get("permission"), str):
        yield "*", "*", config["permission"]
    for action, value in table(config, "permission").items():
        for pattern, effect in value.items() if isinstance(value, dict) else [("*", value)]:
            yield action, pattern, effect
    for rule in tables(config.get("permissions")):
        yield str(rule.get("action")), str(rule.get("resource")), rule.get("effect")


def _read_rule(
    around: Surroundings, effect: Effect, text: str, source: str, pattern: str
) -> ReadRule:
    home = around.user.home.as_posix()
    pattern = re.sub(r"^(~|\$HOME)(?=/)", lambda _: home, nfc(pattern).replace("\\", "/"))
    matches = _wildcard(pattern, exact=effect == "allow").fullmatch
    # Version 1.19 matches the path from the checkout's top. Others take it whole, or from `start`.
    prefixes = [path_prefix(around.top)]
    if effect != "allow":
        prefixes += ["", path_prefix(around.start)]

    def covers(path: str) -> bool:
        return any(matches(path.removeprefix(prefix)) for prefix in prefixes)

    return ReadRule(effect, text, source, covers, longest_literal(pattern))


def _wildcard(pattern: str, *, exact: bool) -> re.Pattern[str]:
    """Only `*` and `?` are special, and both match a slash."""
    return re.compile(translate(pattern.replace("[", "[[]")), 0 if exact else re.IGNORECASE)
