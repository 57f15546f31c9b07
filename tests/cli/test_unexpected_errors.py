import re
import stat
import subprocess
import sys
from pathlib import Path

from tests.support import HARNESS, environment, write
from workspace.version import VERSION


def test_an_unexpected_error_is_one_line_that_names_a_log(root, tmp_path):
    write(tmp_path, {"broken/pydantic.py": "raise ValueError('a damaged\\ninstall')"})
    env = environment(PYTHONPATH=str(tmp_path / "broken"), TMPDIR=str(tmp_path))
    words = [HARNESS, "feature", "add", "a-private-name"]
    result = subprocess.run(words, cwd=root, env=env, capture_output=True, text=True)

    assert (result.returncode, result.stdout) == (1, "")
    line = r"error: Unexpected error \(ValueError: a damaged install\)\. .* attach (\S+)\n"
    log = Path(re.fullmatch(line, result.stderr)[1])
    text = log.read_text()
    for fact in ("harness feature", f"harness {VERSION}", sys.version, "git version", "typer=="):
        assert fact in text
    assert "Traceback" in text and "pydantic.py" in text
    assert "a-private-name" not in text
    assert sys.platform == "win32" or stat.S_IMODE(log.stat().st_mode) == 0o600
