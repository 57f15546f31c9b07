"""Which files are tests, as a regular expression over repo-relative paths."""

import re
from collections.abc import Callable

from workspace.config.model import Config
from workspace.errors import HarnessError

_USUAL_TESTS = (
    r"(?:.*/)?(?:[Tt]ests?|spec|e2e|testdata|__tests__|__mocks__|__snapshots__|__fixtures__)/",
    r"(?:.*/)?(?:test_[^/]*|tests|conftest)\.py\Z",
    r"(?:.*/)?tests?\.(?:rs|[cm]?[jt]s)\Z",
    r".*(?:[._-]test|[._]spec|\.test-d|\.cy)\.(?!(?:json|ya?ml|md|txt|toml)\Z)\w+\Z",
    r".*(?:Tests?\.(?:java|kt|cs|php|swift|scala)|\.Tests/.*|\.snap)\Z",
)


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

    from workspace.globs import expand_braces

    lines = [re.sub(r"^(!?)\./", r"\1/", line) for glob in globs for line in expand_braces(glob)]
    try:
        parsed = PathSpec.from_lines("gitignore", lines, backend="simple").patterns
    except (ValueError, re.error) as error:
        raise HarnessError(
            f"`{key}` in the config has a bad pattern: {error}. Correct it."
        ) from error
    for each in parsed:
        if each.regex:
            found = f".*?(?:{each.regex.pattern})"
            pattern = f"{pattern}|{found}" if each.include else f"(?!{found})(?:{pattern})"
    return f"(?:{pattern})"
