"""The manual's tables are the code's, and its links lead somewhere."""

import re
from typing import get_args

import pytest

from change_check.codes import CODES
from scripts.reference import generated_files
from testing import weakened
from tests.support import PROJECT
from workflow.checks.codes import CODES as HEALTH_CODES
from workspace.config.model import Config

PAGES = [*sorted(PROJECT.glob("*.md")), *sorted((PROJECT / "docs").rglob("*.md"))]


def test_the_generated_tables_are_fresh():
    stale = [
        path.name for path, text in generated_files().items() if path.read_text("utf-8") != text
    ]
    assert stale == [], "run: python -m scripts.reference"


def codes_in_the_source():
    """Some modules write a code in full, and two have a helper that adds the family."""
    folder = PROJECT / "change_check"
    sources = {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for path in folder.rglob("*.py")
        if path.name != "codes.py"
    }
    in_full = r'"((?:tests|gates|base|trail|run|proof)\.[a-z_]+)"'
    config_keys = {f"gates.{key}" for key in Config().resolved()["gates"]}
    yield from set(re.findall(in_full, "".join(sources.values()))) - config_keys
    yield from (f"tests.{kind}" for kind in get_args(weakened.Kind))
    for name in re.findall(r'_note\(\s*"\w+",\s*"(\w+)"', sources["trail.py"]):
        yield f"trail.{name}"
    for name in re.findall(r'_finding\(\s*"(\w+)"', sources["proof/findings.py"]):
        yield f"proof.{name}"


def test_the_table_of_findings_has_each_code_and_no_other():
    assert set(codes_in_the_source()) == set(CODES), "see change_check/codes.py"


def test_the_table_of_health_checks_has_each_code_and_no_other():
    paths = (path for path in (PROJECT / "workflow").rglob("*.py") if path.name != "codes.py")
    source = "".join(path.read_text("utf-8") for path in paths)
    assert set(re.findall(r'"((?:workflow|loop)\.[a-z_.]+)"', source)) == set(HEALTH_CODES)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
    ):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
