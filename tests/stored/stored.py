"""A repo as a release left it, and what that release answered when asked about it."""

import shutil
from pathlib import Path

from tests.support import commit_all, harness_json, read_json, write


class Stored:
    def __init__(self, release):
        self.folder = Path(__file__).with_name(release)
        self.files = read_json(self.folder / "files.json")

    def unpack(self, root):
        write(root, self.files)
        (root / ".harness/runtime/harness").chmod(0o755)
        shutil.copy(self.folder / "memory.sqlite", root / ".harness")
        commit_all(root)
        return root

    def check_answers(self, root):
        for command, former in read_json(self.folder / "answers.json").items():
            assert _known_part(harness_json(root, *command.split()), former) == former, command


def _known_part(today, former):
    """Today's answer without the keys that the release did not have."""
    if isinstance(today, dict) and isinstance(former, dict):
        return {key: _known_part(today[key], former[key]) for key in former if key in today}
    if isinstance(today, list) and isinstance(former, list) and len(today) == len(former):
        return list(map(_known_part, today, former))
    return today
