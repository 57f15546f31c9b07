"""The benchmark and the soak run. No time is asserted."""

import json
import re
import subprocess
import sys

import pytest

from benchmarks.rows import Row, as_table
from benchmarks.soak import faults
from tests.support import PROJECT

pytestmark = pytest.mark.slow


def run(module, *arguments):
    command = [sys.executable, "-m", module, *arguments]
    result = subprocess.run(command, cwd=PROJECT, capture_output=True, encoding="utf-8")
    assert not re.search("Traceback|Unexpected error", result.stderr), result.stderr
    return result


def test_every_row_is_measured_or_names_the_missing_baseline():
    result = run("benchmarks", "--quick", "--json")
    rows = json.loads(result.stdout)
    unmeasured = [row["against"] for row in rows if row["value"] is None]
    assert all("not on PATH" in why or why.startswith("needs") for why in unmeasured)
    assert [row["holds"] for row in rows if row["unit"] == "bytes"] == [True, True]
    assert result.returncode == (0 if all(row["holds"] for row in rows) else 1)


def test_a_row_holds_only_if_it_was_measured_within_its_limit():
    rows = [
        Row("a", 30, 2, against="other", baseline=20),
        Row("b", 50, 2, against="other", baseline=20),
        Row("c", 501, 500, "bytes"),
        Row("d", None, 2),
    ]
    verdicts = [line.split(" | ")[-1] for line in as_table(rows).splitlines()[2:]]
    assert verdicts == ["yes |", "NO |", "NO |", "not measured |"]


@pytest.mark.parametrize("state", ["list", "files"])
def test_a_short_soak_loses_nothing(state):
    size = ("--processes", "3", "--writes", "300", "--kills", "5")
    result = run("benchmarks.soak", *size, "--state", state)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "5 kills" in result.stdout and "0 lost or doubled" in result.stdout


def test_the_soak_notices_a_lost_and_a_doubled_write():
    assert list(faults({"note": ["a", "b", "c"]}, {"note": ["b", "c", "c", "unacknowledged"]})) == [
        "note a is stored 0 times",
        "note c is stored 2 times",
    ]
