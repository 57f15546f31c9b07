"""The commands of the tox environments that a command line names."""

import re
from pathlib import Path

from testing.detection.checkers import LAUNCHER
from testing.detection.reading import table_at, toml_of
from testing.scripts import read_script


def commands_of(line: str, folder: Path) -> list[str]:
    """Empty for any other line. Without `-e`, tox runs its list."""
    found = re.fullmatch(rf"{LAUNCHER}tox(?: (?:run|r|p|run-parallel))?((?: .*)?)", line)
    if not found or " --notest" in line:
        return []
    environments, listed = _environments(folder)
    named = re.search(r" -e ?(\S+)", found[1])
    names = named[1].split(",") if named else listed
    # An environment that is not spelled out runs the tests, with the base's commands.
    commands = [each for name in names for each in environments.get(name, ["tests"])]
    return [_without_substitutions(each) for each in dict.fromkeys(commands)]


def one_for_each_environment(line: str, folder: Path) -> list[str]:
    """`tox` as `tox -e lint` and so on, since an environment installs the checkers that it runs."""
    found = re.fullmatch(rf"({LAUNCHER}tox(?: run| r)?)(?: -e ?([\w.,-]+))?", line)
    if not found:
        return [line]
    listed = found[2].split(",") if found[2] else _environments(folder)[1]
    return [f"{found[1]} -e {name}" for name in listed] or [line]


def _environments(folder: Path) -> tuple[dict[str, list[str]], list[str]]:
    ini = read_script(folder / "tox.ini").replace("\\\n", " ")
    environments = {
        name: _setting(section, "commands").splitlines()
        for name, section in re.findall(r"(?ms)^\[testenv:([\w.-]+)\](.*?)(?=^\[|\Z)", ini)
    }
    settings = toml_of(folder / "tox.toml") or table_at(
        toml_of(folder / "pyproject.toml"), "tool", "tox"
    )
    for name, environment in table_at(settings, "env").items():
        commands = table_at(environment).get("commands")
        environments[name] = [
            " ".join(word for word in command if isinstance(word, str))
            for command in (commands if isinstance(commands, list) else ())
            if isinstance(command, list)
        ]
    listed = f"{_setting(ini, 'env_?list')} {settings.get('env_list', '')}"
    return environments, re.findall(r"[\w.-]+", listed)


def _setting(section: str, key: str) -> str:
    found = re.search(rf"(?m)^{key} *=(.*(?:\n[ \t].*)*)", section)
    return found[1].strip() if found else ""


def _without_substitutions(command: str) -> str:
    command = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", command)
    return re.sub(r"\{env_?python\}", "python", re.sub(r"\{tox_?(?:ini_?dir|root)\}", ".", command))
