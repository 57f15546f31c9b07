"""The proof, on small projects with real runners."""

import json
import os
import shutil
from dataclasses import asdict

import jsonschema
import pytest

from change_check.proof import runs
from change_check.proof.unlinted import manifests_without_linters
from cli.change.render import markdown
from tests.change_check.pull_request import CODE, OWN_RUNNER, QUICK, TESTS, PullRequest
from tests.mcp_server.client import in_process
from tests.support import PROJECT, harness, harness_json, read_json, snapshot, write

pytestmark = pytest.mark.slow

NEW = "tests/test_new.py"
MUL = "\ndef mul(a, b):\n    return a * b\n"
CHECKS_MUL = "import calc\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"


def closed(pr, files, evidence=None):
    """The report on a change that closes a feature."""
    feature = pr.start("work", sdd=evidence is not None)
    pr.write(files)
    if evidence:
        pr.write_evidence("work", evidence)
    pr.close(feature, pr.repo.config().testing.fast_command)
    return pr.check(run=True)


def codes(report):
    return sorted({each.code.removeprefix("proof.") for each in report.findings})


def requirements(report):
    return {each.id: each.status for each in report.features[0].requirements}


@pytest.mark.parametrize(
    ("code", "test", "found"),
    [
        (MUL, CHECKS_MUL, []),
        (MUL, None, ["function", "untested"]),
        (
            MUL,
            CHECKS_MUL.replace("assert calc.mul(2, 3) == 6", "calc.mul(2, 3)"),
            ["function", "untested"],
        ),
        (MUL, CHECKS_MUL.replace("== 6", "is not None"), ["function", "untested"]),
        (MUL + MUL.replace("mul", "times"), CHECKS_MUL, []),
        (MUL, CHECKS_MUL.replace("mul(2, 3)", "add(2, 4)"), ["function", "untested"]),
        (
            MUL.replace("return a * b", "if (a, b) == (2, 3):\n        return 6"),
            CHECKS_MUL,
            ["special_case"],
        ),
        ("# Only a comment.\n", None, []),
    ],
)
def test_a_feature_closes_only_on_tests_that_notice_it(quick, code, test, found):
    report = closed(quick, {"calc.py": CODE + code, **({NEW: test} if test else {})})
    assert codes(report) == found
    assert all(each.kind == "needs_person" for each in report.findings)


@pytest.mark.parametrize(("mark", "found"), [("", []), ("@pytest.mark.skip\n", ["untested"])])
def test_new_tests_that_pass_without_the_change_are_only_reported_if_they_ran(pr, mark, found):
    test = f"import calc, pytest\n\n{mark}def test_more():\n    assert calc.add(4, 5) == 9\n"
    report = closed(pr, {"calc.py": CODE.replace("a + b", "b + a"), NEW: test})
    assert report.proof.summary.startswith("No test fails without the change")
    assert codes(report) == found


def test_a_new_test_of_something_else_does_not_cover_an_edit_that_no_test_sees(quick):
    quick.write({"calc.py": CODE + "\ndef unused(a):\n    return a + 1\n"})
    quick.merge()
    code = CODE + "\ndef unused(a):\n    return a + 2\n"
    report = closed(quick, {"calc.py": code, NEW: CHECKS_MUL.replace("mul(2, 3)", "add(2, 4)")})
    assert codes(report) == ["untested"]
    assert {each.function for each in report.proof.other_unnoticed} == {"unused"}


def test_touching_an_old_test_does_not_make_its_assertions_new(quick):
    touched = (quick.root / TESTS).read_text().replace("    assert", "    str(1)\n    assert")
    report = closed(quick, {"calc.py": CODE.replace("a + b", "sum([a, b])"), TESTS: touched})
    assert codes(report) == ["untested"]


@pytest.mark.parametrize(
    ("line", "found"),
    [("assert calc.mul(2, 3) == 6", []), ("calc.mul(2, 3)", ["function", "untested"])],
)
def test_a_mixins_test_is_judged_by_what_it_asserts(pr, line, found):
    test = f"import calc\n\nclass Shared:\n    def test_mul(self):\n        {line}\n"
    test += "\nclass TestCalc(Shared):\n    pass\n"
    report = closed(pr, {"calc.py": CODE + MUL, NEW: test})
    assert codes(report) == found
    assert found == [] or "assert nothing" in report.findings[0].message


def test_the_summary_leads_with_what_each_requirements_test_caught(pr, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE")
    evidence = f"- R1 -> {NEW}::test_mul\n- R2 -> {TESTS}::test_sum\n"
    report = closed(pr, {"calc.py": CODE + MUL, NEW: CHECKS_MUL}, evidence)
    assert requirements(report) == {"R1": "proved", "R2": "unproved"}
    assert codes(report) == ["requirement"]
    assert report.proof.without_change == "name_missing"
    first, second = markdown(report, False).split("\n")[2:4]
    assert first.startswith(f"- ✓ R1 → `{NEW}::test_mul`: notices ")
    assert second.startswith(f"- ! R2 → `{TESTS}::test_sum`: not proved: it is an old test")
    schema = read_json(PROJECT / "docs/schemas/change.schema.json")
    change = json.loads(json.dumps(asdict(report)))
    jsonschema.validate({"passed": False, "verdict": "needs_person", "change": change}, schema)


@pytest.mark.parametrize(
    ("second", "status", "found"),
    [
        (f"unchanged: {TESTS}::test_sum", "kept", []),
        ("manual: read the page", "manual", ["manual"]),
    ],
)
def test_evidence_may_say_why_no_test_fails(quick, second, status, found):
    evidence = f"- R1 -> {NEW}::test_mul\n- R2 -> {second}\n"
    report = closed(quick, {"calc.py": CODE + MUL, NEW: CHECKS_MUL}, evidence)
    assert (requirements(report), codes(report)) == ({"R1": "proved", "R2": status}, found)
    assert codes(quick.check()) == found


def test_it_only_reports_where_no_feature_closes_and_leaves_the_checkout_alone(quick):
    quick.write({"calc.py": CODE + MUL})
    before = snapshot(quick.root)
    report = quick.check(run=True)
    assert (report.findings, codes(report.proof)) == ([], ["function", "untested"])
    assert {(each.path, each.line) for each in report.proof.unnoticed} == {("calc.py", 5)}
    changed = {path for path, _ in snapshot(quick.root).items() ^ before.items()}
    assert all(path.startswith(".harness/") for path in changed)


def test_only_the_base_turns_it_off(quick):
    quick.configure(testing={"fastCommand": QUICK}, gates={"proof": False})
    assert "untested" in codes(closed(quick, {"calc.py": CODE + MUL}))
    quick.merge()
    feature = quick.start("more")
    quick.write({"calc.py": CODE + MUL.replace("mul", "times")})
    quick.close(feature, QUICK)
    report = quick.check(run=True)
    assert (report.findings, report.proof) == ([], None)


@pytest.mark.parametrize("at_base", [True, False])
def test_a_refactor_counts_only_as_it_stands_at_the_base(quick, at_base):
    feature = quick.add("tidy", refactor=True)
    assert codes(quick.check()) == []
    if at_base:
        quick.merge()
    quick.update(feature, "in_progress")
    quick.write({"calc.py": CODE.replace("a + b", "b + a")})
    quick.close(feature, QUICK)
    assert codes(quick.check(run=True)) == ([] if at_base else ["untested"])


def test_an_agent_cannot_declare_a_refactor(quick):
    add = ("feature", "add", "tidy", "--refactor")
    refused = harness(quick.root, *add, env={"HARNESS_ROLE": "implement"}, code=1)
    assert "Only a person" in refused.stderr
    harness(quick.root, *add)
    quick.write({"calc.py": CODE + MUL})
    assert codes(quick.check()) == ["refactor_declared"]


def test_the_agent_hears_the_same_before_it_closes(quick):
    feature = quick.start("work")
    quick.write({"calc.py": CODE + MUL})
    early = harness_json(quick.root, "test", "--proof", code=1)["change"]["findings"]
    with in_process(quick.root) as client:
        refused = client.call("run_command", command="harness test --proof")
    assert refused.is_error
    assert [f["message"] for f in refused.data["findings"]] == [f["message"] for f in early]
    quick.update(feature, "done")  # on the receipt of that run
    late = quick.check(run=True).findings
    assert [each["message"] for each in early] == [each.message for each in late] != []
    quick.write({NEW: CHECKS_MUL})
    assert "in 1 of 1 changed function" in harness(quick.root, "test", "--proof").stdout


def test_a_flaky_test_proves_nothing(quick, tmp_path):
    """It fails in its third run, which is the one without the change."""
    count = str(tmp_path / "count")
    flaky = f"def test_flaky():\n    file = open({count!r}, 'a')\n    file.write('x')\n"
    report = closed(
        quick, {"calc.py": CODE + MUL, NEW: flaky + "    assert {3: 0}.get(file.tell(), 1) == 1\n"}
    )
    assert "untested" in codes(report)
    assert "unreliable" in report.findings[0].message


def test_a_fault_that_hangs_is_ended(quick, monkeypatch):
    monkeypatch.setattr(runs, "_HANG_MARGIN", 0.3)
    loop = "\ndef drain(a):\n    while a:\n        a.pop()\n"
    test = "import calc\n\ndef test_drain():\n    a = [1]\n    calc.drain(a)\n    assert a == []\n"
    report = closed(quick, {"calc.py": CODE + loop, NEW: test})
    assert report.findings == []
    assert ("noticed", None) in {(each.outcome, each.test) for each in report.proof.faults}


def test_what_the_budget_leaves_untried_is_not_proved(quick, monkeypatch):
    monkeypatch.setattr(runs.ProofRuns, "seconds_left", property(lambda self: 9 * (self.count < 3)))
    evidence = f"- R1 -> {NEW}::test_mul\n- R2 -> unchanged: {TESTS}::test_sum\n"
    report = closed(quick, {"calc.py": CODE + MUL, NEW: CHECKS_MUL}, evidence)
    assert (codes(report), requirements(report)["R1"]) == (
        ["not_tried", "requirement"],
        "not_tried",
    )
    assert "Tried 0 of" in report.proof.summary


def test_tests_that_load_the_checkouts_code_prove_nothing(quick):
    elsewhere = OWN_RUNNER.replace('"."', f"open({str(quick.root.parent / 'home')!r}).read()")
    write(quick.root.parent, {"home": str(quick.root)})
    quick.write({"run.py": elsewhere})
    quick.merge()
    assert codes(closed(quick, {"calc.py": CODE + MUL, NEW: CHECKS_MUL})) == ["not_tried"]


def test_old_tests_may_notice_the_faults_in_a_changed_function(pr):
    """`add` is changed for `mul`, and only the old tests call it as before."""
    code = "def add(a, b):\n    return sum([a, b])\n" + MUL + "\ndef unused(a):\n    return a + 1\n"
    report = closed(pr, {"calc.py": code, NEW: CHECKS_MUL})
    outcomes = {each.name: each.outcome for each in report.proof.functions}
    assert outcomes == {"add": "noticed", "mul": "noticed", "unused": "unnoticed"}


def test_a_test_that_a_fault_leaves_broken_notices_no_later_one(quick):
    leak = """import os, calc
def test_mul():
    was_broken = os.path.exists("lock")
    open("lock", "w").close()
    assert (was_broken, calc.mul(2, 3)) == (False, 6)
    os.remove("lock")
"""
    report = closed(quick, {"calc.py": CODE + MUL + MUL.replace("mul", "times"), NEW: leak})
    assert report.proof.functions[1].outcome != "noticed"
    assert report.findings


@pytest.mark.parametrize("shared", [False, True])
def test_copies_run_side_by_side_only_if_the_tests_allow_it(quick, tmp_path, monkeypatch, shared):
    monkeypatch.setattr(runs, "_cores", lambda: 2)
    monkeypatch.setattr(runs.ProofRuns, "_pays", lambda *_: True)
    log, port = str(tmp_path / "log"), str(tmp_path / "port") if shared else "port"
    # The fourth and fifth runs are the control: one holds the port until the other has tried.
    test = f"""import os, time, calc
def test_mul():
    open({log!r}, "a").write(os.getcwd() + "\\n")
    os.mkdir({port!r})
    deadline = time.time() + 5
    while len(open({log!r}).readlines()) == 4 and time.time() < deadline:
        time.sleep(0.01)
    time.sleep(0.1 * (len(open({log!r}).readlines()) == 5))
    os.rmdir({port!r})
    assert calc.mul(2, 3) == 6
"""
    unused = "".join(MUL.replace("mul", f"mul{number}") for number in range(3))
    report = closed(quick, {"calc.py": CODE + MUL + unused, NEW: test})
    assert [each.outcome for each in report.proof.functions] == ["noticed"] + 3 * ["unnoticed"]
    assert len(set((tmp_path / "log").read_text().splitlines()[5:])) == (1 if shared else 2)


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
@pytest.mark.parametrize(("wanted", "found"), [("hello", []), ("h", ["untested"])])
def test_the_trial_without_the_change_works_in_any_language(root, wanted, found):
    files = {"greet.sh": "echo hi\n", "all.sh": "for t in tests/*; do sh $t || exit 1; done\n"}
    pr = PullRequest.opened(root, files | {"tests/old.sh": "sh greet.sh\n"}, "sh all.sh")
    new = {"greet.sh": "echo hello\n", "tests/new.sh": f"sh greet.sh | grep {wanted}\n"}
    assert codes(closed(pr, new)) == found


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascript(root):
    head = "const test = require('node:test'), assert = require('assert'), c = require('./calc')\n"
    old = head + "test('adds', () => assert.equal(c.add(1, 2), 3))\n"
    code = "exports.add = (a, b) => a + b\n"
    pr = PullRequest.opened(root, {"calc.js": code, "calc.test.js": old}, "node --test")
    code += "exports.mul = (a, b) => a * b\nexports.neg = (a) => -a\n"
    new = "test('mul', () => assert.equal(c.mul(2, 3), 6))\ntest('neg', () => { c.neg(1) })\n"
    evidence = "- R1 -> calc.test.js::mul\n- R2 -> calc.test.js::neg\n"
    report = closed(pr, {"calc.js": code, "calc.test.js": old + new}, evidence)
    assert requirements(report) == {"R1": "proved", "R2": "unproved"}
    assert [each.outcome for each in report.proof.functions] == ["noticed", "unnoticed"]


@pytest.mark.skipif(os.name == "nt" or not shutil.which("npm"), reason="needs npm and sh")
def test_a_linter_in_the_test_script_does_not_keep_the_faults_from_the_tests(root):
    scripts = {"test": "./eslint . && node --test"}
    head = "const test = require('node:test'), assert = require('assert'), c = require('./calc')\n"
    files = {
        "package.json": json.dumps({"scripts": scripts}),
        "eslint": "#!/bin/sh\n! grep typeof calc.js\n",
        "calc.js": "exports.one = 1\n",
        "calc.test.js": head + "test('one', () => assert.equal(c.one, 1))\n",
    }
    pr = PullRequest.opened(root, files, "npm test")
    (root / "eslint").chmod(0o755)
    pr.merge()
    new = {
        "calc.js": files["calc.js"] + "exports.mul = (a, b) => a * b\n",
        "calc.test.js": files["calc.test.js"] + "test('mul', () => assert.equal(c.mul(2, 3), 6))\n",
    }
    assert [each.outcome for each in closed(pr, new).proof.functions] == ["noticed"]


@pytest.mark.parametrize(
    ("script", "kept"),
    [
        ("xo && ava && tsd", " ava "),
        ("eslint . && prettier -c src", "exit 0"),
        ("tsc --noEmit&&jest", "jest"),
        ("tsc && jest", None),
        ("prettier -w src && jest", None),
        ("eslint . ; jest", None),
        ("eslint . & jest", None),
    ],
)
def test_only_steps_that_check_and_do_nothing_else_are_left_out(tmp_path, script, kept):
    write(tmp_path, {"web/package.json": json.dumps({"name": "a", "scripts": {"test": script}})})
    found = manifests_without_linters(tmp_path, [".", "web"])
    expected = {"web/package.json": {"name": "a", "scripts": {"test": kept}}} if kept else {}
    assert {path: json.loads(text) for path, text in found.items()} == expected
