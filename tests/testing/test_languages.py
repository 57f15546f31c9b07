"""What holds for every language: its tests are read, and its code gets faults that compile."""

import pytest

from testing.changed_code import changed_functions, changes_behaviour
from testing.changed_tests import changed_tests
from testing.faults import faults_in
from testing.languages import language_of, languages
from testing.outline import outline, split_inline_tests
from testing.special_cases import special_cases
from testing.weakened import compare
from tests.testing.samples import RUST, SAMPLES, code
from workspace.config.model import Config
from workspace.diff import Edit

each_language = pytest.mark.parametrize("sample", SAMPLES, ids=lambda each: each.path)


def weakened(path, old, new):
    return [each.kind for each in compare([Edit(path, old.encode(), new.encode())], Config())]


def test_each_language_has_a_sample():
    assert tuple(language_of(each.path) for each in SAMPLES) == languages()


@each_language
def test_a_test_is_read_with_its_assertion(sample):
    [case] = outline(sample.test_path, sample.test, language_of(sample.test_path)).cases
    assert (case.title, len(case.assertions), case.skips) == (sample.title, 1, [])


@each_language
def test_each_way_to_weaken_a_test_is_named(sample):
    def after(old, new):
        assert old in sample.test
        return weakened(sample.test_path, sample.test, sample.test.replace(old, new))

    assert after(*sample.skip) == ["skipped"]
    assert after(sample.assertion, "area(2, 3)") == ["assertions_dropped"]
    assert after("6", "7") == ["value_changed"]
    assert after(sample.assertion, sample.not_null) == ["loosened"]
    assert after(sample.assertion, sample.bounded) == ["loosened"]
    assert after("area(2, 3)", "surface( 2,3 )") == []
    loose = sample.test.replace(sample.assertion, sample.bounded)
    assert weakened(sample.test_path, loose, sample.test) == []


@each_language
def test_a_new_test_is_judged_by_what_it_checks(sample):
    def checks(assertion):
        new = sample.test.replace(sample.assertion, assertion)
        return [each.checks for each in changed_tests(sample.test_path, "", new)]

    assert checks(sample.assertion) == checks(sample.bounded) == ["values"]
    assert checks(sample.not_null) == ["existence"]
    assert checks("area(2, 3)") == ["nothing"]
    assert changed_tests(sample.test_path, sample.test, sample.test.replace(", ", ",")) == []


@each_language
def test_a_new_function_gets_faults_of_each_kind_and_none_in_its_logging(sample):
    new = code(sample)
    faults = [each for each in faults_in(sample.path, "", new) if each.function]
    assert {each.function.rpartition(".")[2] for each in faults} == {"area"}
    assert [(each.kind, new[each.start : each.end][:7]) for each in faults[:3]] == [
        ("result_replaced", "a * b"),
        ("condition_flipped", "a < 0"),
        ("statement_dropped", "record("),
    ]
    for fault in faults:
        assert "area" not in new[fault.start : fault.end]
        assert fault.line == new.count("\n", 0, fault.start) + 1
        assert not language_of(sample.path).parse(sample.path, fault.source).root.find("ERROR")


@each_language
def test_an_edit_gets_faults_only_where_it_is(sample):
    new = code(sample)
    old = new.replace("a * b", "a + b")
    [function] = changed_functions(sample.path, old, new)
    line = new.count("\n", 0, new.index("a * b")) + 1
    assert (function.lines, function.is_new) == ({line}, False)
    undone, replaced = faults_in(sample.path, old, new)
    assert (undone.kind, undone.source, undone.line) == ("edit_undone", old, line)
    assert (replaced.kind, replaced.line) == ("result_replaced", line)


@each_language
def test_comments_and_layout_are_no_change_and_logging_gets_no_fault(sample):
    old = code(sample)
    comment = "# why" if sample.path.endswith((".py", ".rb")) else "// why"
    tidied = code(sample, comment).replace("a * b", "(a*b)")
    assert changed_functions(sample.path, old, tidied) == []
    assert not changes_behaviour(sample.path, old, tidied)
    reworded = old.replace('"area"', '"size"').replace("'area'", "'size'")
    assert changes_behaviour(sample.path, old, reworded)
    assert faults_in(sample.path, old, reworded) == []


@each_language
def test_code_that_is_made_for_its_test_is_found(sample):
    def found(body, test=sample.test, old=""):
        cases = special_cases(sample.path, old, code(sample, body), {sample.test_path: test})
        return [each.kind for each in cases]

    assert found("") == []
    assert found(sample.cheat) == ["test_literals"]
    assert found(sample.cheat, sample.test.replace("2, 3", "4, 5")) == []
    assert found(sample.asks) == ["asks_if_tested"]
    for body in (sample.cheat, sample.asks):
        assert found(body, old=code(sample, body).replace("a * b", "b")) == []


def test_tests_in_a_source_file_are_no_part_of_its_code():
    tests = f"#[cfg(test)]\nmod tests {{\n{RUST.test}}}"
    old, new = code(RUST), f"{code(RUST)}{tests}\n"
    assert split_inline_tests(RUST.path, new) == (f"{old}\n", tests)
    assert not changes_behaviour(RUST.path, old, new)
    assert changed_functions(RUST.path, old, new) == []
    assert [each.name for each in changed_tests(RUST.path, old, new)] == ["areas"]
    cheating = f"{code(RUST, RUST.cheat)}{tests}\n"
    assert [each.kind for each in special_cases(RUST.path, old, cheating, {})] == ["test_literals"]


@pytest.mark.parametrize(
    ("condition", "checks"),
    [
        ("r := recover(); r == nil", "values"),
        ("_, err := Parse(a); err == nil", "values"),
        ("err == nil", "values"),
        ("got == nil", "existence"),
    ],
)
def test_a_go_test_that_demands_an_error_checks_more_than_existence(condition, checks):
    test = f'package a\nfunc TestA(t *testing.T) {{ if {condition} {{ t.Error("no") }} }}\n'
    assert [each.checks for each in changed_tests("a_test.go", "", test)] == [checks]
