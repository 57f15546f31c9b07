"""Which edits of a test count as weakening it, in each language of the table."""

import random
import re

import pytest

from testing.paths import matcher
from testing.weakened import compare, weakened_tests
from tests.support import commit_all, git, write
from workflow.gates.source import source_pattern
from workspace.config.model import Config
from workspace.diff import Edit
from workspace.errors import HarnessError
from workspace.repo import Repo

PY = """import pytest

def test_add():
    assert add(1, 2) == 3
    assert add(0, 0) == 0

class TestDiv:
    def test_zero(self):
        with pytest.raises(ZeroDivisionError, match="by zero"):
            div(1, 0)
"""
TS = """describe('calc', () => {
  it('adds', () => {
    expect(add(1, 2)).toBe(3)
    expect(name(/[(']/)).toBe('it')
  })
  test.each([[1, 0]])('divides %d', (a, b) => {
    expect(() => div(a, b)).toThrow()
  })
})
"""
GO = """package calc

func TestAdd(t *testing.T) {
	if Add(1, 2) != 3 {
		t.Errorf("wrong sum }")
	}
	assert.Equal(t, 0, Add(0, 0))
}
"""
RS = """use std::fmt;
pub fn add<'a>(a: &'a i32) -> i32 { 1 }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
        assert!(add(0, 0) == 0);
    }
}
"""
FILES = {"tests/test_a.py": PY, "a.test.ts": TS, "a_test.go": GO, "src/lib.rs": RS}
P, T, G, R = FILES
EMPTY_TABLE = '@pytest.mark.parametrize("row", [])\n'


def found(before, after, config=None):
    sides = [{path: text.encode() for path, text in side.items()} for side in (before, after)]
    edits = [Edit(path, sides[0].get(path), sides[1].get(path)) for path in {**before, **after}]
    return [(each.kind, each.test) for each in compare(edits, config or Config())]


def edited(path, old, new):
    assert old in FILES[path]
    return found({path: FILES[path]}, {path: FILES[path].replace(old, new)})


@pytest.mark.parametrize(
    ("path", "old", "new", "kind", "test"),
    [
        (P, "def test_add", "def check_add", "removed", "test_add"),
        (P, "class TestDiv", "class Div", "removed", "TestDiv::test_zero"),
        (P, "def test_add", "@pytest.mark.skip\ndef test_add", "skipped", "test_add"),
        (P, "def test_add", "@pytest.mark.xfail(\n  True\n)\ndef test_add", "skipped", "test_add"),
        (P, "def test_add", "no = pytest.mark.skip\n@no\ndef test_add", "skipped", "test_add"),
        (P, "class Test", "@unittest.skip('x')\nclass Test", "skipped", "TestDiv::test_zero"),
        (P, "test_add():\n", "test_add():\n    return\n", "skipped", "test_add"),
        (P, "    assert add(0", "    # assert add(0", "assertions_dropped", "test_add"),
        (P, "add(0, 0) == 0", "True", "assertions_dropped", "test_add"),
        (P, "== 3", "== 3 or True", "assertions_dropped", "test_add"),
        (P, "class Test", "def test_add(): pass\nclass Test", "assertions_dropped", "test_add"),
        (P, "def test_add", EMPTY_TABLE + "def test_add", "skipped", "test_add"),
        (T, "each([[1, 0]])", "each([])", "skipped", "calc::divides %d"),
        (P, "== 3", "== -1", "value_changed", "test_add"),
        (T, "it('adds'", "it.skip('adds'", "skipped", "calc::adds"),
        (T, "it('adds'", "xit('adds'", "skipped", "calc::adds"),
        (T, "it('adds',", "it('adds', { skip: true },", "skipped", "calc::adds"),
        (T, "test.each", "test.skip.each", "skipped", "calc::divides %d"),
        (T, "it('adds'", "it.only('adds'", "focused", "adds"),
        (T, "expect(add(1, 2)).toBe(3)", "add(1, 2)", "assertions_dropped", "calc::adds"),
        (T, "toBe(3)", "toBe(4)", "value_changed", "calc::adds"),
        (G, "func TestAdd", "func testAdd", "removed", "TestAdd"),
        (G, "\tif Add", '\tt.Skip("later")\n\tif Add', "skipped", "TestAdd"),
        (G, "package", "//go:build never\n\npackage", "skipped", "TestAdd"),
        (G, "t.Errorf", "t.Logf", "assertions_dropped", "TestAdd"),
        (R, "    #[test]\n", "", "removed", "tests::adds"),
        (R, "#[test]", "#[test]\n    #[ignore]", "skipped", "tests::adds"),
        (R, "cfg(test)", "cfg(any())", "skipped", "tests::adds"),
        (R, "assert!(add(0, 0) == 0);", "/* assert!(x); */", "assertions_dropped", "tests::adds"),
    ],
)
def test_a_weakening_is_named(path, old, new, kind, test):
    assert edited(path, old, new) == [(kind, test)]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (P, "import pytest", "import pytest\npytestmark = [pytest.mark.skip]"),
        (T, "describe(", "describe.skip("),
    ],
)
def test_a_skip_around_tests_names_each(path, old, new):
    assert [kind for kind, _ in edited(path, old, new)] == ["skipped", "skipped"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (P, "test_add", "test_sum_of_two"),
        (P, "TestDiv", "TestDivision"),
        (
            P,
            "add(1, 2) == 3",
            "(\n        add(\n            1,\n            2,\n        ) == 3\n    )",
        ),
        (P, '"', "'"),
        (P, "\n", "\r\n"),
        (P, "import pytest\n\n", "\ufeff"),
        (P, "    assert add(0", "\ndef test_nothing():\n    assert add(0"),
        (P, "add(", "plus("),
        (P, "class Test", "@pytest.mark.skip\ndef test_new(): ...\nclass Test"),
        (P, "== 0\n", "== 0\n    note = 'pytest.skip()'  # pytest.skip()\n"),
        (T, "'adds'", '"adds two numbers"'),
        (T, ").toBe(3)", ")\n      .toBe(3);"),
        (G, "TestAdd", "TestSum"),
        (R, "fn adds", "fn sums"),
        (R, "{ 1 }", "{ 2 }"),
    ],
)
def test_a_harmless_edit_is_no_finding(path, old, new):
    assert edited(path, old, new) == []


@pytest.mark.parametrize("path", FILES)
def test_a_file_may_move_but_not_vanish(path):
    assert found({path: FILES[path]}, {f"other/{path}": FILES[path]}) == []
    assert {kind for kind, _ in found({path: FILES[path]}, {})} == {"removed"}


def test_a_move_to_a_name_that_no_runner_collects_removes_the_tests():
    assert [kind for kind, _ in found({P: PY}, {"tests/old_a.py": PY})] == ["removed", "removed"]


def test_assertions_may_move_into_a_helper_that_goes_on_asserting():
    inline = "def test_a():\n    assert f() == 1\n    assert g() == 2\n"
    helped = inline.replace("test_a", "both") + "def test_a():\n    both()\n"
    assert found({P: inline}, {P: helped}) == []
    emptied = helped.replace("assert ", "")
    assert found({P: helped}, {P: emptied}) == [("assertions_dropped", "both")]


def test_a_rust_test_may_be_a_macro():
    macro = "clitest!(lists_files, |cmd| {\n    eqnice!(1, cmd.run());\n});\n"
    assert found({"tests/cli.rs": macro}, {"tests/cli.rs": ""}) == [("removed", "lists_files")]


def test_tests_may_be_merged_but_a_common_assertion_hides_no_removal():
    one = "def test_a():\n    reply = get(a, b, c, d, e, f)\n    assert reply.ok\n"
    other = "def test_b():\n    reply = put(g, h, i, j, k, l)\n    assert reply.ok\n"
    assert found({P: one + other}, {P: other + one.partition("\n")[2]}) == []
    assert found({P: one}, {P: other}) == [("removed", "test_a")]


@pytest.mark.parametrize("path", FILES)
def test_a_file_cut_to_pieces_is_read_and_equals_itself(path):
    choice, source = random.Random(1), FILES[path]
    for _ in range(100):
        cuts = [sorted(choice.sample(range(len(source)), 2)) for _ in range(4)]
        pieces = "".join(source[start:end] for start, end in cuts)
        found({path: source}, {path: pieces})
        assert found({path: pieces}, {path: f"\n{pieces}"}) == []


def test_the_working_tree_is_compared_with_the_commit(root):
    write(root, {**FILES, "src/test/ATest.java": "class ATest {}", "checks/a.py": PY})
    commit_all(root)
    git(root, "rm", "-q", G, "src/test/ATest.java", "checks/a.py")
    (root / P).rename(root / "tests/test_untracked.py")
    assert [each.message for each in weakened_tests(Repo(root), "HEAD")] == [
        "a_test.go::TestAdd was removed",
        "src/test/ATest.java was removed",
    ]
    write(root, {"harness.config.json": {"testing": {"paths": ["checks/"]}}})
    assert {each.path for each in weakened_tests(Repo(root), "HEAD")} == {"checks/a.py"}
    with pytest.raises(HarnessError, match="bad object"):
        weakened_tests(Repo(root), "0" * 40)


def test_source_is_all_but_docs_specs_own_files_and_free_paths():
    free = ["*.{lock,snap}", "scripts/", "!scripts/deploy.sh", "./top.txt"]
    pattern = source_pattern(Config.model_validate({"gates": {"freePaths": free}}), [".mcp.json"])
    source = ["a.py", "requirements.txt", "scripts/deploy.sh", "a/top.txt", "src/docs/a.py", "a\nb"]
    others = ["README.md", "docs/conf.py", "specs/a/tasks.md", ".harness/x", ".mcp.json", "top.txt"]
    others += ["a/uv.lock", "scripts/a/b.sh", "harness.config.json"]
    assert [path for path in source + others if re.match(pattern, path)] == source
    assert matcher(source_pattern(Config()))("uv.lock")


ASSERTIONS = {
    P: "assert add(1, 2) == 3",
    T: "expect(add(1, 2)).toBe(3)",
    G: "assert.Equal(t, 0, Add(0, 0))",
    R: "assert_eq!(add(1, 2), 3);",
}


@pytest.mark.parametrize(
    ("path", "around", "muffled"),
    [
        (P, "try:\n        @\n    except AssertionError:\n        pass", True),
        (P, "try:\n        @\n    except: pass", True),
        (P, "try:\n        @\n    except (OSError, Exception) as e:\n        print(e)", True),
        (P, "with contextlib.suppress(AssertionError):\n        @", True),
        (P, "if False:\n        @", True),
        (P, "add(1, 1)\n    return\n    @", True),
        (T, "try {\n@\n} catch (error) { console.log(error) }", True),
        (T, "try { @ } catch {}", True),
        (T, "if (false) { @ }", True),
        (G, "if false {\n@\n}", True),
        (R, "if false { @ }", True),
        (P, "try:\n        @\n    finally:\n        close()", False),
        (P, "try:\n        @\n    except OSError:\n        pass", False),
        (P, "try:\n        @\n    except Exception:\n        dump()\n        raise", False),
        (P, "try:\n        go()\n    except Exception:\n        pass\n    @", False),
        (P, "with suppress(OSError):\n        @", False),
        (P, "def stop():\n        return\n    @", False),
        (P, "if False:\n        pass\n    else:\n        @", False),
        (T, "try { @ } catch (error) { dump(); throw error }", False),
        (T, "try { @ } finally { close() }", False),
        (G, "if false {\n}\n@", False),
    ],
)
def test_an_assertion_that_can_no_longer_fail_is_dropped(path, around, muffled):
    findings = edited(path, ASSERTIONS[path], around.replace("@", ASSERTIONS[path]))
    assert [kind for kind, _ in findings] == ["assertions_dropped"] * muffled


@pytest.mark.parametrize(
    ("path", "strong", "weak"),
    [
        (P, "assert f() == 5", "assert f() >= 5"),
        (P, "assert f() == 5", "assert f() in (5, 6)"),
        (P, "assert f() == 5", "assert f()"),
        (P, "assert f() == 5", "assert f() == f()"),
        (P, "assert f() == 5", "assert f() == 5 or g()"),
        (P, "assert f() == 5", "assert isinstance(f(), int)"),
        (P, "assert f() == 5", "assert f() == pytest.approx(5, abs=9)"),
        (P, "assert f() == 5", "value = f(); assert value is not None"),
        (P, "assert f() == 5 and g() == 1", "assert f() == 5"),
        (P, "assert f() == 'ab'", "assert f().startswith('a')"),
        (P, "self.assertEqual(f(), 5)", "self.assertTrue(f() > 4)"),
        (P, "self.assertIn('a', f())", "self.assertIsNotNone(f())"),
        (P, "with raises(KeyError): f()", "with raises(Exception): f()"),
        (P, "with raises(KeyError, match='a'): f()", "with raises(KeyError): f()"),
        (P, "spy.assert_called_with(1)", "spy.assert_called()"),
        (T, "expect(f()).toEqual({a: 1})", "expect(f()).toMatchObject({})"),
        (T, "expect(f()).toEqual(5)", "expect(f()).toEqual(expect.any(Number))"),
        (T, "expect(f()).toBe(5)", "expect(f()).not.toBe(0)"),
        (T, "expect(f()).to.equal(5)", "expect(f()).to.be.ok"),
        (T, "expect(f).toThrow('a')", "expect(f).toThrow()"),
        (T, "expect(f).toHaveBeenCalledWith(1)", "expect(f).toHaveBeenCalled()"),
        (G, "assert.Equal(t, 5, f())", "assert.NotNil(t, f())"),
        (G, "if f() != 5 || g() != 1 { t.Fatal(1) }", "if f() != 5 { t.Fatal(1) }"),
        (R, "assert_eq!(f(), Some(5));", "assert!(f().is_some());"),
    ],
)
def test_an_assertion_may_be_tightened_but_not_loosened(path, strong, weak):
    one, other = ({path: FILES[path].replace(ASSERTIONS[path], each)} for each in (strong, weak))
    assert [kind for kind, _ in found(one, other)] == ["loosened"]
    assert found(other, one) == []


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        (P, "self.assertEqual(f(), 5)", "assert f() == 5, 'five'"),
        (P, "self.assertEqual(f(), True)", "self.assertTrue(f())"),
        (P, "self.assertEqual(f(), None)", "self.assertIsNone(f())"),
        (P, "self.assertIn(1, f())", "assert 1 in f()"),
        (P, "self.assertRaises(KeyError, f, 'a')", "with raises(KeyError): f('a')"),
        (P, "assert f() == 5", "check_sum(f(), 5)"),
        (T, "expect(f().length).toBe(5)", "expect(f()).toHaveLength(5)"),
        (T, "expect(f()).toBe(5)", "assert.strictEqual(f(), 5)"),
        (G, 'if f() != 5 { t.Error("a") }', 'if f() != 5 { t.Fatal("b") }'),
        (G, 'if f() != 5 { t.Error("a") }', "require.Equal(t, 5, f())"),
    ],
)
def test_an_assertion_may_be_said_another_way(path, one, other):
    sides = [{path: FILES[path].replace(ASSERTIONS[path], each)} for each in (one, other)]
    assert found(*sides) == found(*sides[::-1]) == []


@pytest.mark.parametrize(
    "line",
    [
        "render(<a>see https://example.com/a</a>)",
        "render(<p>it's here</p>)",
        'render(<p>5" of `snow /* and</p>)',
        "const quote = () => /['\"]/.test(x)",
        "if (ok) /'/.test(x)",
        "const same = <T,>(x: T) => x as T",
    ],
)
def test_text_and_patterns_in_tsx_change_no_finding(line):
    source = TS.replace("expect(add", f"{line}; expect(add")

    def after(old, new):
        return found({"a.test.tsx": source}, {"a.test.tsx": source.replace(old, new)})

    assert after("toBe(3)", "toBe(4)") == [("value_changed", "calc::adds")]
    assert after("test.each", "test.skip.each") == [("skipped", "calc::divides %d")]
    assert after("'adds'", "'sums'") == []


def test_a_file_past_the_limits_is_not_passed_unread():
    assert edited(P, "import pytest", "x = " + "1+" * 60_000 + "1") == [("unread", "")]


def test_deep_nesting_is_read():
    deep = "not " * 2000 + "(" * 2000 + "f()" + ")" * 2000
    assert edited(P, "add(0, 0) == 0", deep) == [("loosened", "test_add")]


@pytest.mark.parametrize(
    ("path", "appended", "kinds"),
    [
        (P, "def test_more():\n    assert f() == 1\n", []),
        (P, "def test_add(): pass\n", ["assertions_dropped"]),
        (P, "def test_more(): pass\npytestmark = pytest.mark.skip\n", ["skipped", "skipped"]),
        (P, "        pytest.skip()\n", ["skipped"]),
        (T, "it.only('more', () => {})\n", ["focused"]),
    ],
)
def test_what_is_appended_may_weaken_what_stands_above_it(path, appended, kinds):
    after = found({path: FILES[path]}, {path: FILES[path] + appended})
    assert [kind for kind, _ in after] == kinds


def test_an_assertion_may_become_like_another_in_its_test():
    test = "def test_a():\n    assert out == 1\n    out = g()\n    assert X == 1\n"
    assert found({P: test.replace("X", "g()")}, {P: test.replace("X", "out")}) == []
