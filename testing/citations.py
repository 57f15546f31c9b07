"""Whether the tests that evidence cites exist and, given a test report, ran and passed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from testing.names import fills_in, is_template
from testing.paths import matcher, tests_pattern
from testing.reports import Report, ReportedTest, overall
from workspace import files, paths, text
from workspace.errors import FileError
from workspace.repo import Repo

Reason = Literal["no_file", "no_name", "no_test", "not_run", "skipped", "failed"]

_EXPLAINED: dict[Reason, str] = {
    "no_file": "but there is no such file",
    "no_name": "but no test of that name was found",
    "no_test": "which names no test; write it as FILE::NAME, or as `manual: how it was checked`",
    "not_run": "which did not run; if another command runs it, run that with `harness test NAME`",
    "skipped": "which was skipped in the last test run",
    "failed": "which failed in the last test run",
}
_MAX_CITATION_CHARS = 2000
_MAX_TEST_FILE_BYTES = 8 * 1024 * 1024

_TITLED = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "rb", "dart", "lua", "exs", "bats")
_SOURCES = (*_TITLED, "py", "go", "rs", "java", "kt", "cs", "php", "swift", "c", "cc", "cpp", "sh")
_PATH = re.compile(r"(?<![\w./\\@+-])(?>[\w./\\@+-]|(?<=/)[(\[][\w.-]+[)\]](?=[/.]))++")
_TEST_PATH = re.compile(
    r"(?<![a-z])(?:tests?|testing|specs?|e2e|cy|features?|bats)(?![a-z])|Tests?\b|Spec\b|\.t$"
)
_DOCUMENT = re.compile(r"\.(?:md|mdx|txt|rst|log)$|^\.harness/")
_INLINE_TESTS = re.compile(r"#\[(?:\w+::)?test\b|import\.meta\.vitest|^test \"|>>> ", re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()\s]*+\)")
_SEPARATOR = re.compile(r"(?::[0-9]+(?:-[0-9]+)?|#L[0-9]+)?`?\s*+(::|[#>›]|:(?=\S))?\s*+`?")
_QUOTED = re.compile(r"(?<!\w)(?:\"([^\"]++)\"|“([^”]++)”|'([^']++)'(?!\w))")
_CHAIN = re.compile(r"(\w+(?>(?:::|[./#$])\w+)*+)(\[[^\]]*+\])?")
_GO_SUBTEST = re.compile(r"\w+/[^\s`\"]+")
_TEST_NAME = re.compile(r"(?:test_|[tT]est[A-Z0-9]|should_|it_)\w+|\w+(?:_test|Tests?)|tests")
_PHP_METHOD = re.compile(r"test[A-Z_\d]|\w++(?>::\w+)*+(?! +[\w>›→])")
_LITERAL = r"""(["'`])((?:(?!\1).)+)\1"""
_TITLE = rf"(?:\b(?:it|test|specify|describe|context)[\w.]*|[)`])[ (]\s*{_LITERAL}"
_TODO = rf"\b(?:it|test)\.todo\(\s*{_LITERAL}"
_TITLE_END = re.compile(r"`|[,;]? \(| [-–—] |[,;]\s|\.?\s*$")


class Citation(NamedTuple):
    file: str | None
    names: tuple[str, ...]  # from the outer class or suite to the test

    def __str__(self) -> str:
        return "::".join([*filter(None, [self.file]), *self.names])


class MissingTest(NamedTuple):
    requirement: str
    citation: str
    reason: Reason

    @property
    def message(self) -> str:
        cited = text.one_line(self.citation, 150)
        return f"{self.requirement} cites {cited}, {_EXPLAINED[self.reason]}."

    def as_json(self) -> dict[str, str]:
        return {"requirement": self.requirement, "reason": self.reason, "message": self.message}


def missing_tests(
    repo: Repo, tests: Mapping[str, list[str]], report: Report | None = None
) -> list[MissingTest]:
    """Each requirement must cite one real test, and none that is not. Other words are not read."""
    tree = _TestSources(repo)
    missing: list[MissingTest] = []
    for requirement, lines in tests.items():
        proved, faults = False, []
        for citation in (each for line in lines for each in citations(line)):
            found = tree.find(citation)
            if isinstance(found, str):
                reason: Reason | None = found
            else:
                reason = None if report is None else tree.reported(found, report)
            proved = proved or reason is None
            if reason not in (None, "no_test"):
                faults.append(MissingTest(requirement, str(citation), reason or "no_test"))
        if not (proved or faults):
            faults.append(MissingTest(requirement, lines[0], "no_test"))
        missing += dict.fromkeys(faults)
    return missing


def cited_tests(repo: Repo, lines: Iterable[str]) -> list[Citation]:
    """Those of the cited tests that exist, each with its whole path and its exact names."""
    tree = _TestSources(repo)
    found = (tree.find(each) for line in lines for each in citations(line))
    return list(dict.fromkeys(each for each in found if isinstance(each, Citation)))


def citations(line: str) -> Iterator[Citation]:
    """The tests in what stands right of an arrow, written as their runners print them."""
    line = _LINK.sub(r"\1", line[:_MAX_CITATION_CHARS]).replace("**", "").replace("\\_", "_")
    quoted = [range(*found.span()) for found in _QUOTED.finditer(line) if " " in found[0]]
    found = [
        match
        for match in _PATH.finditer(line)
        if _is_path(match[0].rstrip(".")) and not any(match.start() in span for span in quoted)
    ]
    starts = [match.start() for match in found]
    first = found[0][0].rstrip(".").replace("\\", "/") if found else None
    # Names before the first file are in it: `test_header in tests/test_export.py`.
    yield from _loose_names(first, line[: starts[0]] if found else line)
    for match, end in zip(found, [*starts[1:], len(line)], strict=False):
        file, rest = match[0].rstrip(".").replace("\\", "/"), line[match.end() : end]
        yield from list(_named_in(file, rest)) or [Citation(file, ())]


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix[1:]


def _is_path(word: str) -> bool:
    suffix = _suffix(word)
    if "/" in word or "\\" in word:
        return suffix.isalpha() and not word.startswith("//")
    return suffix in _SOURCES and bool(_TEST_PATH.search(word) or suffix == "rs")


def _named_in(file: str, rest: str) -> Iterator[Citation]:
    separator = _SEPARATOR.match(rest)
    if separator and separator[1]:
        rest = rest[separator.end() :]
        is_pest = _suffix(file) == "php" and not _PHP_METHOD.match(rest)
        if _suffix(file) in _TITLED or is_pest:
            titles = re.split(r"::| [>›→] ", rest.partition("`")[0])
            yield Citation(file, tuple(filter(None, (t.strip(" ,;\"'“”") for t in titles))))
            return
        subtest, chain = _GO_SUBTEST.match(rest), _CHAIN.match(rest)
        if subtest and _suffix(file) == "go":
            yield Citation(file, (subtest[0].rstrip(".,;:"),))
            rest = rest[subtest.end() :]
        elif chain:
            *outer, last = re.split(r"::|[./#$]", chain[1])
            yield Citation(file, (*outer, last + (chain[2] or "")))
            rest = rest[chain.end() :]
    yield from _loose_names(file, rest)


def _loose_names(file: str | None, words: str) -> Iterator[Citation]:
    """What looks like a test's name among other words, and titles in quotes."""
    if file is None or _suffix(file) in _TITLED:
        for title in _QUOTED.findall(words):
            yield Citation(file, ("".join(title),))
        words = _QUOTED.sub("", words)
    for chain in _CHAIN.finditer(words):
        parts = re.split(r"::|[./#$]", chain[1])
        if any(map(_TEST_NAME.fullmatch, parts)) and parts != ["tests"]:
            yield Citation(file, (parts[0] if "/" in chain[1] else parts[-1],))


class _TestSources:
    """The working tree. It is listed only for a citation that gives no whole path."""

    def __init__(self, repo: Repo) -> None:
        self._root = repo.root
        self._is_declared = matcher(tests_pattern(repo.config()))
        self._texts: dict[str, str | None] = {}

    @cached_property
    def _paths(self) -> list[str]:
        from workspace.globs import ignored_by
        from workspace.search.walk import walk

        return list(walk(self._root, ignored_by()).paths)

    def find(self, citation: Citation) -> Citation | Reason:
        """The test with its whole path and exact names, or why there is none."""
        if citation.file is None:
            candidates = [p for p in self._paths if self._is_test_path(p) or p.endswith(".rs")]
        elif self._text(citation.file) is not None:
            candidates = [citation.file.removeprefix("./")]
        else:
            # From a package's own folder, or the last word of a path with spaces.
            endings = (f"/{citation.file.removeprefix('./')}", f" {citation.file}")
            candidates = [path for path in self._paths if path.endswith(endings)]
            if not candidates:
                return "no_file"
        tests = [path for path in candidates if self._holds_tests(path)]
        for path in tests:
            names = [_held(name, path, self._text(path) or "") for name in citation.names]
            if all(names):
                return Citation(path, tuple(filter(None, names)))
        if citation.file is None:
            (name,) = citation.names
            module = next((p for p in tests if PurePosixPath(p).stem == name), None)
            if module:
                return Citation(module, ())
            return "no_name" if name.isidentifier() else "no_test"
        return "no_name" if tests else "no_test"

    def reported(self, test: Citation, report: Report) -> Reason | None:
        path, content = test.file or "", self._text(test.file or "") or ""
        matching = report.matching(path, "::".join(test.names) or None)
        if not matching and path.endswith(".go") and "/" in "".join(test.names):
            # The citation ends at the first space of a subtest's title, for which Go writes `_`.
            begun = f"{test.names[0]}_"
            matching = [each for each in report.matching(path, None) if each.name.startswith(begun)]
        if _is_titled(path):
            if not matching and test.names and _is_suite(test.names[-1], content):
                # In a name that joins its titles with spaces, only the source marks a suite.
                matching = [
                    t for t in report.matching(path, None) if f" {test.names[-1]} " in f" {t.name}"
                ]
            todo = re.findall(_TODO, content)  # jest-junit writes it like a pass.
            matching = [
                each._replace(result="skipped") if _is_todo(each, todo, content) else each
                for each in matching
                if not (test.names and _is_another(each, test.names[-1], content))
            ]
        result = overall(matching)
        if result is None and not report.may_omit(path):
            # A line may mention a fixture or a helper beside its test.
            return "not_run" if test.names or _is_named_as_test(path) else "no_test"
        return None if result == "passed" else result

    def _is_test_path(self, path: str) -> bool:
        named_so = self._is_declared(path) or _TEST_PATH.search(path)
        return bool(named_so) and not _DOCUMENT.search(path)

    def _holds_tests(self, path: str) -> bool:
        content = self._text(path) or ""
        inline = not _DOCUMENT.search(path) and _INLINE_TESTS.search(content)
        return bool(content.strip() and (self._is_test_path(path) or inline))

    def _text(self, path: str) -> str | None:
        if path not in self._texts:
            try:
                data = files.read_bytes(paths.confine(self._root, path), _MAX_TEST_FILE_BYTES)
            except FileError:
                data = None
            self._texts[path] = None if data is None else data.decode(errors="replace")
        return self._texts[path]


def _is_named_as_test(path: str) -> bool:
    return _suffix(path) in _SOURCES and bool(_TEST_PATH.search(PurePosixPath(path).name))


def _is_titled(path: str) -> bool:
    return _suffix(path) in (*_TITLED, "php")


@lru_cache(maxsize=8)
def _titles(content: str) -> list[str]:
    return [title for _, title in re.findall(_TITLE, content.replace("\\", ""))]


def _is_suite(title: str, content: str) -> bool:
    return bool(re.search(rf"\b(?:describe|context)[ (][\"'`]{re.escape(title)}[\"'`]", content))


def _ends_with(test: ReportedTest, title: str) -> bool:
    return f" {test.name}".endswith(f" {title}")


def _is_another(test: ReportedTest, cited: str, content: str) -> bool:
    """`adds %s` and `a header` also fit `adds nothing` and `has a header`, if the file has them."""
    rivals = [each for each in _titles(content) if each != cited and _ends_with(test, each)]
    if not _ends_with(test, cited):
        return is_template(cited) and any(fills_in(cited, each) for each in rivals)
    return any(len(each) > len(cited) for each in rivals)


def _is_todo(test: ReportedTest, todo: list[tuple[str, str]], content: str) -> bool:
    """Only a JUnit file gives a test a class name, and only that cannot be trusted."""
    own = (title for _, title in todo if _ends_with(test, title))
    return bool(test.classname) and any(not _is_another(test, each, content) for each in own)


def _held_title(name: str, content: str) -> str | None:
    """A title may be followed by a remark, and may be one that `it.each` makes."""
    plain = content.replace("\\", "")
    ends = sorted({len(name), *(found.start() for found in _TITLE_END.finditer(name))} - {0})
    for title in (name[:end] for end in reversed(ends)):
        quoted = re.escape(title)
        defined = rf"[\"'`]{quoted}[\"'`]|(?:def|class|function|describe|context)[ (]{quoted}\b"
        is_pest = title.startswith("it ") and re.search(
            rf"\bit\([\"']{re.escape(title[3:])}[\"']", plain
        )
        if is_pest or re.search(defined, plain):
            return title
    templates = [each for each in _titles(content) if is_template(each)]
    return next((name[:e] for e in ends if any(fills_in(t, name[:e]) for t in templates)), None)


def _held(name: str, path: str, content: str) -> str | None:
    """The name as the file has it."""
    if _is_titled(path):
        return _held_title(name, content)
    bare = re.escape(re.split(r"[\[/]", name)[0])  # A case or a subtest is named at run time.
    if _suffix(path) == "py":
        pattern = rf"^[ \t]*+(?:(?:(?:async )?def|class) +{bare}\b|{bare} *=)"
    else:
        pattern = rf"^(?![ \t]*+(?://|# |/?\*)).*?(?<!\w){bare}(?!\w)"
    return name if re.search(pattern, content, re.MULTILINE) else None
