"""How each language writes tests. To cover another language, add its row to `LANGUAGES`.

`comment` and `string` match the source. Every other pattern matches it with the comments blanked
and the inside of each string replaced by `_`, so a test in a comment or a string is no test.
"""

from typing import Literal, NamedTuple

NOTHING = "(?!)"


class Language(NamedTuple):
    suffixes: tuple[str, ...]
    collected: str  # the paths that the usual runners pick up
    comment: str
    string: str
    # Opens a block. Its groups: `lead` for a decorator, `name` unless the block is a call.
    block: str
    extent: Literal["indent", "brackets"]
    test: str  # in the head of a block that is a test
    suite: str  # in the head of a block whose tests run
    assertion: str
    mark_words: str  # A file without one of these is not searched for the next four patterns.
    skip: str  # in a test, or in a suite around it
    skip_file: str = NOTHING  # outside every block
    skip_alias: str = NOTHING  # captures a name that skips what it decorates
    focus: str = NOTHING
    dead: str = NOTHING  # opens a block whose assertions cannot fail; `rest` ends the one around
    attempt: str = NOTHING  # opens a block that a handler follows
    catch_all: str = NOTHING  # opens a handler that takes a failed assertion
    inline: bool = False  # tests stand in the files of the code that they test
    last_name_wins: bool = False  # a second test of one name replaces the first


_DOUBLE = r'"(?:[^"\\\n]|\\.)*"'
_SINGLE = r"'(?:[^'\\\n]|\\.)*'"
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HELPER = r"\b_?(?:assert|check|verify|expect)\w*!?\("
_ANY_FAILURE = r"\b(?:AssertionError|(?:Base)?Exception)\b"
_IF_FALSE = r"\bif *(?:\((?:false|0)\)|false) *\{"

PYTHON = Language(
    suffixes=(".py",),
    collected=r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$",
    comment=r"#[^\n]*",
    string=rf'"""(?:[^\\]|\\.)*?"""|' rf"'''(?:[^\\]|\\.)*?'''|{_DOUBLE}|{_SINGLE}",
    block=r"^[ \t]*+(?:(?P<lead>@)|(?:(?:async +)?def|class) +(?P<name>\w+))",
    extent="indent",
    test=r"\bdef +test",
    suite=r"\bclass +(?:Test|\w+\((?!(?:object)?\)))",
    assertion=rf"\bassert\b|{_HELPER}|\b(?:raises|warns|deprecated_call|fail)\(",
    mark_words="skip Skip xfail expectedFailure __test__ fixture only []",
    skip=r"(?:@|\b(?:mark|pytest|unittest|self)\.)(?:skip|xfail|importorskip|expectedFailure)\w*"
    r"|\bSkipTest\b|\b__test__ *= *False|@(?:pytest\.)?fixture\b"
    r"|\.parametrize\(\s*\"_*\",\s*\[\]\s*[,)]",
    skip_file=r"^pytestmark\b[^@]{0,400}?\.(?:skip|xfail)\w*|\bpytest\.(?:skip|importorskip)\b"
    r"|\bSkipTest\(|^__test__ *= *False",
    skip_alias=r"^(\w+) *= *(?:\w+\.)*(?:skip|xfail)",
    focus=r"\bmark\.only\b",
    dead=r"^[ \t]++(?:(?:if|while) +(?:False|0|None)(?: +and\b[^\n:]*+)? *:|(?P<rest>return) *$"
    rf"|with +(?:\w+\.)?suppress\([^)\n]*?{_ANY_FAILURE})",
    attempt=r"^[ \t]++try *:",
    catch_all=rf"[ \t]*+except(?: *:|\b[^\n:]*?{_ANY_FAILURE})",
    last_name_wins=True,
)
_RUNNER_CALL = r"(?<![\w.$])(?:Deno\.|t\.(?=test))?[xf]?(?:it|test|specify|describe|suite|context)"
JAVASCRIPT = Language(
    suffixes=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
    collected=r"[._-](?:test|spec|test-d|cy)\.\w+$|(?:^|/)(?:__tests__/|tests?[/.]|spec/|e2e/)",
    comment=_SLASHES,
    string=rf"{_DOUBLE}|{_SINGLE}|`(?:\$\{{(?>[^`{{}}]|`[^`]*`)*+\}}|[^`\\]|\\.)*?`"
    r"|/(?:(?<=[(,=:\[!&|?]/)|(?<=[(,=:\[!&|?] /)|(?<=  /))"
    r"(?>\[(?:[^\]\\\n]|\\.)*\]|[^/\\\n\[]|\\.)++/",
    block=rf"{_RUNNER_CALL}(?=(?:\.(?!extend|use|before|after|step|set|info)\w+)*[(`])",
    extent="brackets",
    test=r"^(?:\w+\.(?=test))?[xf]?(?:it|test|specify)\b(?!\.describe)",
    suite=r"",
    assertion=rf"\b(?:expect|assert)\w*(?=[.(<])|{_HELPER}|\.should\b"
    r"|\bt\.(?:is|not|true|false|truthy|falsy|ok|like|regex|snapshot|\w*[eE]qual|\w*[tT]hrows)",
    mark_words="skip runIf todo .fail fixme ignore only xit( xtest xdescr xcontext fit( fdescr"
    " each([])",
    skip=r"(?:\b(?:it|test|specify|describe|suite|context|this|t|ctx)(?:\.\w+)*?)"
    r"\.(?:skip|skipIf|runIf|todo|fails|failing|fixme|ignore)\b|\bx(?:it|test|describe|context)\("
    r"|, *\{ *(?:skip|todo): *(?!false)|\.each\(\[\]\)",
    focus=rf"{_RUNNER_CALL}(?:\.\w+)*?\.only\b|(?<![\w.$])f(?:it|describe)\((?=\s*['\"`])"
    r"|, *\{ *only: *true",
    dead=_IF_FALSE,
    attempt=r"\btry\s*+\{",
    catch_all=r"\s*+catch\s*+(?:\([^()]*+\)\s*+)?\{",
)
GO = Language(
    suffixes=(".go",),
    collected=r"^(?!(?:.*/)?(?:testdata/|[_.])).*_test\.go$",
    comment=r"//(?!go:build)[^\n]*|/\*.*?(?:\*/|\Z)",
    string=rf"{_DOUBLE}|{_SINGLE}|`[^`]*`",
    block=r"^func +(?:\([^)\n]*\) *)?(?P<name>\w+)",
    extent="brackets",
    test=r"^func +(?:\([^)\n]*\) *)?(?:Test(?!Main\b)|Fuzz|Example)(?![a-z])",
    suite=NOTHING,
    assertion=r"\b(?:t|tb|f)\.(?:Error|Fatal|Fail)\w*\(|\b(?:assert|require|is|qt)\.\w+\("
    rf"|\.(?:Assert|Require|Check)\(|\bExpect\(|{_HELPER}",
    mark_words="Skip go:build",
    skip=r"\b\w+(?:\(\))?\.Skip(?:f|Now)?\(",
    skip_file=r"^//go:build[^\n]*",
    dead=_IF_FALSE,
)
RUST = Language(
    suffixes=(".rs",),
    collected=r"",
    comment=_SLASHES,
    string=r'r(?P<fence>#*)".*?(?:"(?P=fence)|\Z)|"(?:[^"\\]|\\.)*"'
    r"|'(?:[^'\\]|\\.[^'\n]{0,8})'",
    block=r"(?P<lead>#\[)"
    r"|\b(?:(?:fn|mod|struct|enum|impl|use|const|static|type) +|\w*test!\(\s*)(?P<name>\w+)",
    extent="brackets",
    test=r"#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b|^\w*test!\(",
    suite=r"\bmod +\w",
    assertion=rf"\b(?:debug_|prop_)?assert\w*!|{_HELPER}|#\[should_panic|\bpanic!|\.unwrap_err\(",
    mark_words="ignore cfg",
    skip=r"#\[(?:ignore\b|cfg_attr\([^\]]*\bignore\b|cfg(?=\((?!test\))))",
    skip_file=r"#!\[cfg(?=\((?!test\)))",
    dead=_IF_FALSE,
    inline=True,
)
LANGUAGES = (PYTHON, JAVASCRIPT, GO, RUST)


def language_of(path: str) -> Language | None:
    return next((each for each in LANGUAGES if path.endswith(each.suffixes)), None)
