"""Which files are source and which are tests, as regular expressions over repo-relative paths.

A pattern is plain text for `re.match`, so a hook can store it and use it without harness.
"""

import re
from collections.abc import Callable, Iterable

from workflow.backlog.paths import LIST_NAMES, SPECS_NAME
from workspace.config.load import CONFIG_NAME
from workspace.config.model import Config
from workspace.errors import HarnessError

_NEVER_SOURCE = (
    r"docs?/",
    r".*\.(?i:md|mdc|mdx|markdown|rst|adoc)\Z",
    r"(?:.*/)?(?:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES)(?:\.txt)?\Z",
    r"(?:\.kiro/specs|\.specify|openspec)/",
    r"(?:\.harness|\.harness-docs|\.agents)/",
    *(rf"{re.escape(name)}\Z" for name in (CONFIG_NAME, *LIST_NAMES)),
)
# Formats that describe an interface. A folder called `contracts/` may hold code and tests as well.
_CONTRACT_FORMATS = (
    "ya?ml|json|toml|xml|xsd|wsdl|raml|graphqls?|gql|proto|avsc|thrift|txt|png|jpg|pdf"
)
_USUAL_TESTS = (
    r"(?:.*/)?(?:[Tt]ests?|spec|e2e|testdata|__tests__|__mocks__|__snapshots__|__fixtures__)/",
    r"(?:.*/)?(?:test_[^/]*|tests|conftest)\.py\Z",
    r"(?:.*/)?tests?\.(?:rs|[cm]?[jt]s)\Z",
    r".*(?:[._-]test|[._]spec|\.test-d|\.cy)\.(?!(?:json|ya?ml|md|txt|toml)\Z)\w+\Z",
    r".*(?:Tests?\.(?:java|kt|cs|php|swift|scala)|\.Tests/.*|\.snap)\Z",
)


def source_pattern(config: Config, own_files: Iterable[str] = ()) -> str:
    """Matches every path but docs, specs, harness's own files and `gates.freePaths`.

    `own_files` are the paths that harness manages; one that ends in `/` is a folder.
    The pattern does not know what git ignores: ask git about a path that it matches.
    """
    own = [re.escape(path) + ("" if path.endswith("/") else r"\Z") for path in sorted(own_files)]
    free = [*_NEVER_SOURCE, *own, globs_pattern(config.gates.free_paths, "gates.freePaths")]
    return f"(?s)(?!{'|'.join(free)})"


def less_contracts(source: str, spec_folders: Iterable[str]) -> str:
    """A `source_pattern` without spec-kit's contracts, in `specs/NAME/` and in these folders."""
    folders = "|".join([f"{SPECS_NAME}/[^/]+", *map(re.escape, spec_folders)])
    return rf"{source}(?!(?:{folders})/contracts/.*\.(?i:{_CONTRACT_FORMATS})\Z)"


def tests_pattern(config: Config) -> str:
    """Matches tests and their support files: `testing.paths`, or else the usual names."""
    if config.testing.paths is None:
        return f"(?s){'|'.join(_USUAL_TESTS)}"
    return f"(?s){globs_pattern(config.testing.paths, 'testing.paths')}"


def matcher(pattern: str) -> Callable[[str], bool]:
    match = re.compile(pattern).match
    return lambda path: match(path) is not None


def globs_pattern(globs: list[str], key: str) -> str:
    """Globs as in `.gitignore`, plus braces. The last one that matches a path decides."""
    pattern = "(?!)"
    if not globs:
        return pattern
    from pathspec import PathSpec

    from workspace.search.globs import expand_braces

    lines = [re.sub(r"^(!?)\./", r"\1/", line) for glob in globs for line in expand_braces(glob)]
    try:
        parsed = PathSpec.from_lines("gitignore", lines, backend="simple").patterns
    except (ValueError, re.error) as error:
        raise HarnessError(f"`{key}` in the config has a bad pattern: {error}") from error
    for each in parsed:
        if each.regex:
            found = f".*?(?:{each.regex.pattern})"
            pattern = f"{pattern}|{found}" if each.include else f"(?!{found})(?:{pattern})"
    return f"(?:{pattern})"
