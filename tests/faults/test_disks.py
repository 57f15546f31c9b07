"""Runs `on_a_small_disk.py`, which mounts file systems, in a mount namespace of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PROJECT

pytestmark = pytest.mark.slow

NAMESPACE = ("unshare", "--map-root-user", "--mount")


def can_mount(folder):
    mount = [*NAMESPACE, "mount", "-t", "tmpfs", "tmpfs", folder]
    return shutil.which("unshare") and subprocess.run(mount, capture_output=True).returncode == 0


@pytest.mark.parametrize("fault", ["full", "read_only", "fills_up"])
def test_a_failing_disk_gives_a_clear_error_and_whole_files(tmp_path, fault):
    if not can_mount(tmp_path):
        pytest.skip("needs Linux with user namespaces")
    cases = Path(__file__).with_name("on_a_small_disk.py")
    inner = [sys.executable, "-m", "pytest", cases, "-k", fault, "--basetemp", tmp_path / "inner"]
    result = subprocess.run([*NAMESPACE, *inner], cwd=PROJECT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
