"""`verify` on a repo with much team content, beside rulesync's check of the same content."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.lab import HARNESS, Lab
from benchmarks.rows import Row, medians
from benchmarks.samples import Words
from workspace import front_matter

# Each of our clients, by rulesync's name for it.
_TARGETS = {
    "claude": "claudecode",
    "codex": "codexcli",
    "copilot": "copilot",
    "opencode": "opencode",
    "gemini": "geminicli",
    "cursor": "cursor",
}


def beside_rulesync(lab: Lab) -> Iterator[Row]:
    rules, skills = (3, 2) if lab.quick else (100, 30)
    measure = f"`verify` with {rules} rules and {skills} skills, for all clients"
    rulesync = shutil.which("rulesync")
    if rulesync is None:
        yield Row(measure, None, 0.5, against="`rulesync` is not on PATH")
        return
    ours, theirs = lab.git_repo(), lab.git_repo()
    _write_sources(ours / ".agents", theirs / ".rulesync", rules, skills)
    config = {"scaffold": {"content": True, "localClients": list(_TARGETS)}}
    _write(ours / "harness.config.json", json.dumps(config))
    lab.run(ours, HARNESS, "setup")
    run_theirs = partial(lab.run, theirs, rulesync)
    generate = ("generate", "--targets", ",".join(_TARGETS.values()), "--features", "rules,skills")
    run_theirs(*generate)
    for root in (ours, theirs):
        lab.commit(root)
    time, baseline = medians(
        lab.rounds(11),
        partial(lab.run, ours, HARNESS, "verify"),
        partial(run_theirs, *generate, "--check"),
    )
    against = f"`rulesync generate --check` {run_theirs('--version').strip()}"
    yield Row(measure, time, 0.5, against=against, baseline=baseline)


def _write_sources(ours: Path, theirs: Path, rules: int, skills: int) -> None:
    """Four rules in five are by path. A skill has two more files."""
    words = Words()

    def prose(lines: int) -> str:
        return "".join(f"- {words.take(12)}\n" for _ in range(lines))

    for number in range(rules):
        keys, body = {"description": words.take(8)}, prose(20)
        globs = [f"src/area{number}/**/*.py"] if number % 5 else []
        name = f"rules/rule-{number}.md"
        _write(ours / name, front_matter.render({**keys, "paths": globs}, body))
        their_keys = {**keys, "root": number == 0, "targets": ["*"], "globs": globs}
        _write(theirs / name, front_matter.render(their_keys, body))
    for number in range(skills):
        keys = {"name": f"skill-{number}", "description": words.take(20)}
        contents = {
            "SKILL.md": front_matter.render(keys, prose(40)),
            "references/notes.md": prose(60),
            "scripts/run.sh": f"#!/bin/sh\necho {words.take(4)}\n",
        }
        for name, text in contents.items():
            for source in (ours, theirs):
                _write(source / f"skills/skill-{number}" / name, text)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
