"""One contract for every runner, against the real program. Each skips without it on PATH."""

import pytest

from testing.selection import Selection
from tests.support import write
from tests.testing.runners.samples import SAMPLES, lay_out, results, run

pytestmark = pytest.mark.slow


@pytest.fixture(params=SAMPLES)
def sample(request, tmp_path):
    lay_out(tmp_path, SAMPLES[request.param])
    return SAMPLES[request.param]


def test_each_test_is_heard_through_make_and_can_be_run_alone(tmp_path, sample):
    write(tmp_path, {"Makefile": f".PHONY: test\ntest:\n\t{sample.command} > log.txt\n"})
    adds, later, wrong, other = sample.names
    whole = run(tmp_path, "make test")
    assert whole.reason == "failed", whole.printed
    assert results(whole) == {adds: "passed", later: "skipped", wrong: "failed", other: "passed"}
    assert "one is not two" in whole.report.failed[0].message
    assert str(tmp_path) not in whole.report.failed[0].message
    assert whole.report.result_of(sample.file, adds) == "passed"
    assert whole.report.result_of(sample.file, other) is None

    chosen = Selection(tests=tuple(whole.report.matching(None, other)))
    alone = run(tmp_path, "make test", only=chosen)
    assert (alone.reason, alone.report.ran, results(alone)[other]) == ("passed", 1, "passed")


def test_one_file_runs_up_to_its_first_failure(tmp_path, sample):
    part = run(tmp_path, sample.command, only=Selection((sample.file,), first_failure=True))
    assert [test.name for test in part.report.failed] == [sample.names[2]]
    assert sample.names[3] not in results(part)


def test_a_run_in_which_every_test_skips_has_not_passed(tmp_path, sample):
    write(tmp_path, sample.all_skipped)
    skipped = run(tmp_path, sample.command)
    assert (skipped.outcome.exit_code, skipped.reason) == (0, "no_tests")


def test_a_file_that_does_not_load_is_no_failed_test(tmp_path, sample):
    write(tmp_path, sample.does_not_load)
    broken = run(tmp_path, sample.command)
    assert broken.reason == "did_not_load" and broken.report.unloaded[0].message
