"""pytest loads a plugin that it finds on PYTHONPATH, so a script that drops the path still runs.

For such a script, pytest is also asked for a JUnit file. The plugin takes that request back.
"""

import re
import shlex
import shutil
from collections.abc import Mapping

from testing.junit import read_junit
from testing.reports import Gap, Report
from testing.runners.model import HOOKS, Hook, Option, Watch, read_records
from testing.scripts import measures_every_python_file, read_script

_CONFIGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_JUNIT = "pytest.xml"
_MAX_PATHS_IN_VARIABLE = 100


class _Pytest:
    name = "pytest"
    suffixes: tuple[str, ...] = (".py",)
    named_by = r"(?<![\w.-])py\.?test(?![\w-]|\.(?!exe))"
    options: Mapping[str, Option] = {
        "-k": "pattern",
        "-m": "marks",
        "-x": "first_failure",
        "--exitfirst": "first_failure",
    }
    bare_word_is_pattern = False

    def hook(self, watch: Watch) -> Hook:
        arguments = _without_the_plugin(watch)
        asked = ("PYTEST_ADDOPTS", shlex.join(arguments))
        if not watch.only.is_partial and measures_every_python_file(watch.script, watch.cwd):
            return Hook((asked,))
        plugin = watch.records / "python"
        about = plugin / "harness_report-1.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text("Metadata-Version: 2.1\nName: harness-report\nVersion: 1\n")
        (about / "entry_points.txt").write_text("[pytest11]\nharness = harness_pytest\n")
        shutil.copyfile(HOOKS / "harness_pytest.py", plugin / "harness_pytest.py")
        return Hook((("PYTHONPATH", str(plugin)), asked), plan=arguments)

    def read(self, watch: Watch, printed: str) -> Report | None:
        report, junit = read_records(watch, self.name), watch.records / _JUNIT
        if not junit.is_file():
            return report
        rest = read_junit([junit], watch.folder)
        if report:
            rest = Report([*report.tests, *rest.tests], (*report.unloaded, *rest.unloaded))
        # Each run writes the same file, so the names of all but the last are lost.
        runs = len(re.findall(rf"generated xml file: .*{_JUNIT}", printed))
        return rest._replace(gaps=(Gap(watch.folder),)) if runs > 1 else rest


def _without_the_plugin(watch: Watch) -> list[str]:
    only = watch.only
    settings = [read_script(watch.cwd / name) for name in _CONFIGS]
    settings.append(watch.variables.get("PYTEST_ADDOPTS", ""))
    has_own_report = re.search(r"--junit-?xml|no:junitxml", "\n".join([watch.script, *settings]))
    paths = sorted({*only.paths, *(test.path for test in only.tests)})
    selectable = all(paths) and len(paths) <= _MAX_PATHS_IN_VARIABLE
    return [
        *([] if has_own_report else [f"--junitxml={watch.records / _JUNIT}"]),
        *(["--exitfirst"] if only.first_failure else []),
        *([f"-k{only.pattern}"] if only.pattern else []),
        *([f"-m{only.marks}"] if only.marks else []),
        *(str(watch.root / path) for path in paths if selectable),
    ]


RUNNER = _Pytest()
