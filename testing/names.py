"""Whether a test, as its runner names it, is the one that a person cited."""

import posixpath
import re
from pathlib import PurePosixPath

from workspace.patterns import deferred

# Between the levels of a name: pytest's `A::b`, vitest's `a > b`, Go's `TestA/b`, Pest's arrow.
_LEVELS = deferred(r"::| > | › | → |/")
_TITLES = deferred(r"::| > | › | → ")
_CLASSES = deferred(r"[.$+\\]")  # Java nests a class with `$`, and C# with `+`.
_PLACEHOLDER = deferred(r"(%[sdifjoOpc#$]|[$#]\{[^{}]*\}|\$\w[\w.]*)")
_NUMBER_PLACEHOLDERS = ("%d", "%i", "%f", "%#", "%$")
_PARAMETERS = deferred(r"(?s)(?<=\w)(\[.*\]|\(.*\)(\[\d+\].*)?)$| with data set [#\"].*")
_SOURCE_FILE = deferred(r"\.(py|[cm]?[jt]sx?|rb|php)$")
_DATA = (".csv", ".html", ".json", ".snap", ".sql", ".toml", ".xml", ".yaml", ".yml")
_MAX_PLACEHOLDERS = 8


def has_name(cited: str, classname: str, name: str) -> bool:
    """Whether the cited levels stand in the test's full name, in their order."""
    cited = cited.strip().removesuffix("()")
    wanted = _TITLES.split(cited)
    if re.fullmatch(r"\w+([.#]\w+)+", cited):  # unittest's Class.test, Java's Class#test
        wanted = re.split(r"[.#]", cited)
    if re.fullmatch(r"\w+(\.\w+)+", name):  # A doctest is named `package.module.function`.
        name = name.replace(".", "::")
    for spelling in {name, _PARAMETERS.sub("", name)}:
        if spelling == cited or _is_prettified(wanted[-1], classname, spelling):
            return True
        for separator, cited_levels in ((_TITLES, wanted), (_LEVELS, _LEVELS.split(cited))):
            levels = iter([*_CLASSES.split(classname), *separator.split(spelling)])
            if all(any(_is_level(each, level) for level in levels) for each in cited_levels):
                return True
        if _joins_titles(classname, spelling) and _ends_with_titles(spelling, wanted):
            return True
    return False


def is_template(title: str) -> bool:
    return bool(_PLACEHOLDER.search(title))


def fills_in(template: str, title: str) -> bool:
    """The source of `it.each` holds `adds %i`, and the report `adds 1`."""
    return is_template(template) and bool(re.fullmatch(_pattern(template), title, re.DOTALL))


def _pattern(template: str) -> str:
    parts = _PLACEHOLDER.split(template)  # texts, with the placeholders between them
    if len(parts) > 2 * _MAX_PLACEHOLDERS + 1:  # More could take for ever to match.
        parts = [*parts[: 2 * _MAX_PLACEHOLDERS - 1], "%s", parts[-1]]
    number = r"(?:-?[\d.e+]++n?|NaN|-?Infinity)"
    return "".join(
        (number if part in _NUMBER_PLACEHOLDERS else ".*?")
        if position % 2
        else re.escape(part).replace("%%", "%%?")
        for position, part in enumerate(parts)
    )


def _is_level(cited: str, level: str) -> bool:
    # Pest puts a describe's title in backticks, and `it` before a title. Go has no spaces.
    spellings = (level, level.strip("`"), level.removeprefix("it "))
    return cited in spellings or cited.replace(" ", "_") == level or fills_in(cited, level)


def _is_prettified(method: str, classname: str, name: str) -> bool:
    """Pest reports PHPUnit's `testAddsTwo` as `Adds two`."""
    is_of_pest = classname.startswith("Tests.") and method.startswith("test")
    return is_of_pest and method[4:].replace("_", "").lower() == name.replace(" ", "").lower()


def _joins_titles(classname: str, name: str) -> bool:
    """The JUnit reports of Jest, Mocha and RSpec join the titles with spaces."""
    return " " in name and bool(classname) and not _SOURCE_FILE.search(classname)


def _ends_with_titles(name: str, titles: list[str]) -> bool:
    """An outer title may be left out, and RSpec puts no space before `#method`."""
    *outer, last = titles
    position = 0
    for title in outer:
        found = re.compile(_pattern(title)).search(name, position)
        if not found:
            return False
        position = found.end()
    return bool(re.compile(rf"(?s)(?<![^ ]){_pattern(last)}\Z").search(name, position))


def may_lie_in(cited: str, folder: str, file: str, classname: str, name: str) -> bool:
    """False where the report places the test in another file than `cited`."""
    cited = cited.replace("\\", "/").removeprefix("./")
    if file and not classname:  # harness's own hooks give the whole path.
        whole = posixpath.normpath(posixpath.join(folder, file))
        return f"/{whole}".endswith(f"/{cited}")
    if folder != "." and "/" in cited and not cited.startswith(f"{folder}/"):
        return False
    named = file or (classname if _SOURCE_FILE.search(classname) else "")
    if named:
        return f"/{cited}".endswith(f"/{named}") or f"/{named}".endswith(f"/{cited}")
    path = PurePosixPath(cited)
    if path.suffix in _DATA:
        return False
    if classname.endswith(".rs"):
        return _in_rust_file(path, classname, name)
    if path.suffix not in (".py", ".java", ".kt", ".cs", ".php"):
        return not re.search(r"(^|\.)test_\w+(\.|$)", classname)  # That is a Python module.
    # A dotted name ends in classes, and starts at the runner's root or at a package.
    parts, module = _CLASSES.split(classname), list(path.with_suffix("").parts)
    if path.stem not in parts:
        return False
    dotted = parts[: len(parts) - parts[::-1].index(path.stem)]
    shared = min(len(dotted), len(module))
    return path.suffix in (".cs", ".php") or dotted[-shared:] == module[-shared:]


def _in_rust_file(cited: PurePosixPath, target: str, name: str) -> bool:
    """Cargo names the root file of each test program, and a test's name holds its modules."""
    module = cited.parent.name if cited.stem == "mod" else cited.stem
    is_root = f"/{cited}".endswith(f"/{target}") or target.endswith(f"/{cited}")
    return cited.suffix == ".rs" and (is_root or module in name.split("::")[:-1])
