"""Every test runner that harness hears by name."""

import re

from testing.runners import cargo, go, javascript, jvm, pytest
from testing.runners.model import TestRunner

RUNNERS: tuple[TestRunner, ...] = (
    pytest.RUNNER,
    javascript.JEST,
    javascript.VITEST,
    javascript.NODE,
    go.RUNNER,
    cargo.RUNNER,
    jvm.MAVEN,
    jvm.GRADLE,
)


def runners_in(script: str) -> list[TestRunner]:
    return [runner for runner in RUNNERS if re.search(runner.named_by, script, re.MULTILINE)]
