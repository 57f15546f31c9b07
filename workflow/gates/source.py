"""Which files are source, as a regular expression over repo-relative paths.

A pattern is plain text for `re.match`, so a hook can store it and use it without harness.
"""

import re
from collections.abc import Iterable

from testing.paths import globs_pattern
from workflow.backlog.paths import LIST_NAMES, SPECS_NAME
from workspace.config.load import CONFIG_NAME
from workspace.config.model import Config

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
