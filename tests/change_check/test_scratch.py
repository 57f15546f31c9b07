"""The scratch copy."""

import os

import pytest

from change_check.scratch import Mix, scratch_copy
from tests.support import commit_all, snapshot, write
from workspace.diff import Diff
from workspace.errors import HarnessError

posix_only = pytest.mark.skipif(os.name == "nt", reason="links and modes")


@posix_only
@pytest.mark.parametrize("mix", [Mix(["lib/a.py"]), Mix(written={"lib/a.py": "fault"})])
def test_nothing_is_written_or_removed_through_a_link_that_leaves_the_copy(root, tmp_path, mix):
    write(root, {"lib/a.py": "base"})
    commit_all(root)
    outside = (root / "lib").rename(tmp_path / "outside")
    write(outside, {"a.py": "a person's"})
    (root / "lib").symlink_to(outside)
    before = snapshot(outside)
    with pytest.raises(HarnessError, match="link"), scratch_copy(Diff(root, "HEAD")) as scratch:
        scratch.show(mix)
    assert snapshot(outside) == before


def test_each_version_of_a_file_has_a_later_second_and_the_same_mode(root):
    write(root, {"a.py": "a = 1"})
    commit_all(root)
    write(root, {"a.py": "a = 2"})
    (root / "a.py").chmod(0o755)
    seen = []
    with scratch_copy(Diff(root, "HEAD")) as scratch:
        file = scratch.root / "a.py"
        for mix in (Mix(), Mix(["a.py"]), Mix(), Mix(written={"a.py": "a = 3"})):
            scratch.show(mix)
            seen.append((int(file.stat().st_mtime), file.read_text()))
        assert file.stat().st_mode == (root / "a.py").stat().st_mode
    seconds, texts = zip(*seen, strict=True)
    assert texts == ("a = 2", "a = 1", "a = 2", "a = 3")
    assert list(seconds) == sorted(set(seconds))


@pytest.mark.parametrize("folder", ["bin", "Scripts"])
def test_a_virtual_environments_scripts_name_the_copy(root, folder):
    write(root, {".gitignore": ".venv/\n"})
    commit_all(root)
    script = f".venv/{folder}/pytest-script.py"
    write(root, {".venv/pyvenv.cfg": "", script: f"#!{root / '.venv'}"})
    with scratch_copy(Diff(root, "HEAD")) as scratch:
        assert (scratch.root / script).read_text() == f"#!{scratch.root / '.venv'}"
