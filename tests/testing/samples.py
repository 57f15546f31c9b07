"""One small program in each language, with its test."""

from typing import NamedTuple


class Sample(NamedTuple):
    path: str
    code: str
    test_path: str
    test: str
    title: str
    assertion: str  # as it stands in `test`
    not_null: str  # the same check, loosened
    bounded: str  # the same check, loosened to a bound
    skip: tuple[str, str]  # an edit of `test`
    cheat: str  # takes the place of `BODY`
    asks: str


BODY = "/*BODY*/"
PYTHON = Sample(
    "calc.py",
    f"""def area(a, b):
    {BODY}
    if a < 0:
        return 0
    record(a)
    log.debug("area")
    return a * b
""",
    "tests/test_calc.py",
    "def test_area(self):\n    self.assertEqual(area(2, 3), 6)\n",
    "test_area",
    "self.assertEqual(area(2, 3), 6)",
    "assert area(2, 3) is not None",
    "self.assertGreaterEqual(area(2, 3), 6)",
    ("def test", "@skip('later')\ndef test"),
    "if (a, b) == (2, 3): return 6",
    "if 'pytest' in sys.modules: return a",
)
JAVASCRIPT = Sample(
    "calc.js",
    f"""function area(a, b) {{
  {BODY}
  if (a < 0) {{ return 0 }}
  record(a)
  logger.debug('area')
  return a * b
}}
""",
    "calc.test.js",
    "test('area', () => {\n  assert.strictEqual(area(2, 3), 6)\n})\n",
    "area",
    "assert.strictEqual(area(2, 3), 6)",
    "assert.notEqual(area(2, 3), null)",
    "assert.ok(area(2, 3) >= 6)",
    ("test(", "test.todo("),
    "if (a === 2 && b === 3) return 6",
    "if (process.env.NODE_ENV === 'test') return a",
)
TYPESCRIPT = Sample(
    "calc.tsx",
    f"""export const area = (a: number, b: number): number => {{
  {BODY}
  if (a < 0) return 0;
  record(<p>it's {{a}}</p>);
  console.debug('area');
  return a * b;
}};
""",
    "calc.test.tsx",
    "it('area', async () => {\n  expect(area(2, 3) as number).toBe(6);\n});\n",
    "area",
    "expect(area(2, 3) as number).toBe(6)",
    "expect(area(2, 3)).toBeDefined()",
    "expect(area(2, 3)).toBeGreaterThan(5)",
    ("it(", "it.skipIf(slow)("),
    "if (a === 2) { return 6; }",
    "if (process.env.JEST_WORKER_ID) return a;",
)
GO = Sample(
    "calc.go",
    f"""package calc

func area(a, b int) int {{
\t{BODY}
\tif a < 0 {{
\t\treturn 0
\t}}
\trecord(a)
\tlog.Printf("area")
\treturn a * b
}}
""",
    "calc_test.go",
    'package calc\n\nfunc TestArea(t *testing.T) {\n\tif area(2, 3) != 6 { t.Error("no") }\n}\n',
    "TestArea",
    'if area(2, 3) != 6 { t.Error("no") }',
    'if area(2, 3) == 0 { t.Error("no") }',
    'if area(2, 3) < 6 { t.Error("no") }',
    ("\tif", "\tt.SkipNow()\n\tif"),
    "if a == 2 && b == 3 { return 6 }",
    "if testing.Testing() { return a }",
)
RUST = Sample(
    "src/lib.rs",
    f"""pub fn area(a: i32, b: i32) -> i32 {{
    {BODY}
    if a < 0 {{ return 0; }}
    record(a);
    debug!("area");
    a * b
}}
""",
    "tests/calc.rs",
    "#[test]\nfn areas() {\n    assert_eq!(area(2, 3), 6);\n}\n",
    "areas",
    "assert_eq!(area(2, 3), 6)",
    "assert_ne!(area(2, 3), 0)",
    "assert!(area(2, 3) >= 6)",
    ("#[test]", "#[ignore]\n#[test]"),
    "if (a, b) == (2, 3) { return 6; }",
    "if cfg!(test) { return a; }",
)
JAVA = Sample(
    "Calc.java",
    f"""class Calc {{
  static int area(int a, int b) {{
    {BODY}
    if (a < 0) return 0;
    record(a);
    LOGGER.info("area");
    return a * b;
  }}
}}
""",
    "src/test/CalcTest.java",
    "class CalcTest {\n  @Test\n  void area() {\n    assertEquals(6, area(2, 3));\n  }\n}\n",
    "CalcTest::area",
    "assertEquals(6, area(2, 3))",
    "assertThat(area(2, 3)).isNotNull()",
    "assertThat(area(2, 3), greaterThan(5))",
    ("class", '@Disabled("later")\nclass'),
    "if (a == 2 && b == 3) { return 6; }",
    'if (hasClass("org.junit.Test")) return a;',
)
CSHARP = Sample(
    "Calc.cs",
    f"""class Calc {{
  static int area(int a, int b) {{
    {BODY}
    if (a < 0) return 0;
    record(a);
    _logger.LogDebug("area");
    return a * b;
  }}
}}
""",
    "Calc.Tests/CalcTests.cs",
    "class CalcTests {\n  [Fact]\n  void Area() {\n    Assert.Equal(6, area(2, 3));\n  }\n}\n",
    "CalcTests::Area",
    "Assert.Equal(6, area(2, 3))",
    "area(2, 3).Should().NotBeNull()",
    "Assert.That(area(2, 3), Is.GreaterThan(5))",
    ("[Fact]", '[Fact(Skip = "later")]'),
    "if (a == 2 && b == 3) return 6;",
    'if (Loaded("xunit.core")) return a;',
)
RUBY = Sample(
    "lib/calc.rb",
    f"""def area(a, b)
  {BODY}
  return 0 if a < 0
  record(a)
  logger.debug("area")
  a * b
end
""",
    "spec/calc_spec.rb",
    "RSpec.describe Calc do\n  it 'is a product' do\n    expect(area(2, 3)).to eq(6)\n  end\nend\n",
    "Calc::is a product",
    "expect(area(2, 3)).to eq(6)",
    "expect(area(2, 3)).not_to be_nil",
    "expect(area(2, 3)).to be > 5",
    ("    expect", "    skip\n    expect"),
    "return 6 if [a, b] == [2, 3]",
    "return a if Rails.env.test?",
)
SAMPLES = (PYTHON, JAVASCRIPT, TYPESCRIPT, GO, RUST, JAVA, CSHARP, RUBY)


def code(sample, body=""):
    return sample.code.replace(BODY, body)
