"""The `testing` section: the commands that check a repo, and which of them a close needs."""

import posixpath
from collections.abc import Collection
from pathlib import PureWindowsPath
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from workspace.config.section import Section, Text

ROOT_NAMES = ("typecheck", "lint", "format", "fast", "build", "integration")


def _inside_repo(path: str) -> str:
    if PureWindowsPath(path).anchor or ".." in PureWindowsPath(path).parts:
        raise ValueError(f"{path!r} must be a relative path with no `..`")
    return path.replace("\\", "/")


RelativePath = Annotated[Text, AfterValidator(_inside_repo)]


class DeclaredCommand(NamedTuple):
    """A testing command or a suite, with all that it takes to run it."""

    name: str
    command: str
    folder: str = "."
    report: str | None = None  # a path or glob, from `folder`
    must_report: bool = False  # A linter shares `testing.report` and need not write it.
    runs_tests: bool = True  # as against a linter or a build

    @property
    def key(self) -> str:
        """What a receipt is for: `npm test` in two folders is two commands."""
        return self.command if self.folder == "." else f"{self.folder}\0{self.command}"

    @property
    def only_checks(self) -> bool:
        """A linter, a formatter or a type checker. A build may run tests on its way."""
        return not self.runs_tests and self.name != "build"

    @property
    def label(self) -> str:
        return f"`{self.command}`" + ("" if self.folder == "." else f" in {self.folder}/")


class Suite(Section):
    command: Text = Field(description="Runs the tests of one part of the repo.")
    folder: RelativePath = Field(".", description="Where the command runs.")
    paths: list[RelativePath] | None = Field(
        None,
        description="Globs from the repo's root. A change to one of them makes the suite required. "
        "Default: everything in the folder.",
    )
    report: RelativePath | None = Field(
        None, description="The JUnit XML that the command writes: a path or glob, from the folder."
    )

    runs_tests: bool = Field(True, description="False for a linter or another check.")

    def covers(self, changed: Collection[str]) -> bool:
        from workspace.globs import glob_matcher

        globs = [self.folder] if self.paths is None else self.paths
        # A folder's name stands for what is in it.
        matchers = [glob_matcher(each) for glob in globs for each in (glob, f"{glob}/**")]
        return any(matches(path) for matches in matchers for path in changed)


class Testing(Section):
    typecheck_command: Text | None = Field(None, description="The type checker.")
    lint_command: Text | None = Field(None, description="The linter.")
    format_command: Text | None = Field(None, description="The formatter's check.")
    fast_command: Text | None = Field(None, description="The quick test suite.")
    build_command: Text | None = Field(None, description="The build.")
    integration_command: Text | None = Field(None, description="The slow test suite.")
    required_to_close: list[Text] | None = Field(
        None,
        description="Declared commands that must have passed before a feature closes, by name "
        "(typecheck, lint, format, fast, build, integration, or a suite's) or in full. "
        "Default: fast, else the first declared, with lint and format last.",
    )
    suites: dict[Text, Suite] = Field(
        {}, description="The parts of a monorepo, by name. A change needs those that it touches."
    )
    report: RelativePath | None = Field(
        None,
        description="The JUnit XML that the test command writes, as a path or glob. Only a runner "
        "that harness does not know needs it.",
    )
    paths: list[Text] | None = Field(
        None,
        description="Patterns, as in `.gitignore`, for the files that count as tests. Default: "
        "the usual names.",
    )

    @property
    def declared(self) -> dict[str, str]:
        """Name to command, without the suites, in the order in which `verify --run` runs them."""
        commands = {name: getattr(self, f"{name}_command") for name in ROOT_NAMES}
        return {name: command.strip() for name, command in commands.items() if command}

    @property
    def commands(self) -> list[DeclaredCommand]:
        """Everything that is declared, the suites last."""
        declared = self.declared
        tests = declared.get("fast") or declared.get("integration")
        testing = (declared.get("fast"), declared.get("integration"))
        return [
            *(
                DeclaredCommand(
                    name, command, ".", self.report, command == tests, command in testing
                )
                for name, command in declared.items()
            ),
            *(
                DeclaredCommand(
                    name,
                    suite.command.strip(),
                    posixpath.normpath(suite.folder),
                    suite.report,
                    True,
                    suite.runs_tests,
                )
                for name, suite in self.suites.items()
            ),
        ]

    @property
    def closing_commands(self) -> list[str]:
        """The commands at the root that every close needs. `required` adds the suites."""
        declared = self.declared
        if self.required_to_close is None:
            in_order = sorted(
                declared, key=lambda name: (name != "fast", name in ("lint", "format"))
            )
            return [declared[name] for name in in_order[:1]]
        names = (name for name in self.required_to_close if name not in self.suites)
        named = (declared.get(name.removesuffix("Command"), name.strip()) for name in names)
        return list(dict.fromkeys(named))

    def required(self, changed: Collection[str] | None) -> list[DeclaredCommand]:
        """What must pass after a change to these paths. None stands for any path."""
        suites, commands = self.suites, self.commands
        at_root = {each.command: each for each in commands if each.name not in suites}
        touched = [
            each
            for each in commands
            if each.name in suites
            and (
                changed is None
                or each.name in (self.required_to_close or ())
                or suites[each.name].covers(changed)
            )
        ]
        return distinct([*(at_root[command] for command in self.closing_commands), *touched])

    @model_validator(mode="after")
    def _names_are_known_and_distinct(self) -> Self:
        # Older configs may have a suite named `format`.
        reserved = {*ROOT_NAMES} - {"format"} | self.declared.keys()
        taken = next((name for name in self.suites if name in reserved), None)
        if taken:
            raise ValueError(f"{taken!r} names testing.{taken}Command; give the suite another name")
        for command in self.closing_commands:
            if command not in self.declared.values():
                names = ", ".join(each.name for each in self.commands)
                raise ValueError(
                    f"requiredToClose names {command!r}, which is undeclared "
                    f"(declared: {names or 'none yet; set testing.fastCommand'})"
                )
        return self


def distinct(commands: list[DeclaredCommand]) -> list[DeclaredCommand]:
    """A command that is declared twice runs once."""
    return list({each.key: each for each in commands}.values())
