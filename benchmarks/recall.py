"""What the memory's search finds, by words alone and with meaning, and what meaning costs."""

import itertools
import json
import os
import random
import re
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.lab import HARNESS, Lab
from benchmarks.rows import Row, medians
from memory import Entry, exchange
from workspace import clock
from workspace.repo import Repo

_NO_MODEL = "needs the meaning extra and the model hub"
_NOTES = json.loads(Path(__file__).with_name("paraphrases.json").read_text("utf-8"))["notes"]


class Sample(NamedTuple):
    texts: list[tuple[str, str]]  # title and content; ids count from 1
    questions: list[tuple[str, set[int]]]  # each with the ids that answer it


def _filled(lab: Lab, texts: list[tuple[str, str]]) -> Path:
    root, now = lab.git_repo(), clock.timestamp()
    numbered = enumerate(texts, 1)
    exchange.merge(Repo(root), [Entry("note", *text, timestamp=now, id=n) for n, text in numbered])
    return root


def _index(lab: Lab, root: Path) -> bool:
    """With the caller's proxy and certificates, since this is the one step that goes online."""
    outside = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    command = [HARNESS, "memory", "index"]
    return not subprocess.run(
        command, cwd=root, env=outside | lab.env, capture_output=True
    ).returncode


def _misses(lab: Lab, root: Path, sample: Sample, limit: int) -> Iterator[float]:
    """For each question, the percentage of its answers that are not among the first `limit`."""
    server = lab.connect(root)
    try:
        for question, answers in sample.questions:
            reply = server.call("mem_search", query=question, limit=limit)
            found = {hit["id"] for hit in json.loads(reply)} if reply[0] == "[" else set()
            yield 100 * len(answers - found) / len(answers)
    finally:
        server.close()


def _missed(lab: Lab, measure: str, samples: list[Sample], limit: int, most: float | None) -> Row:
    """Without `most`, meaning must miss no more than words alone."""
    by_words, with_meaning = list[float](), list[float]()
    for sample in samples:
        root = _filled(lab, sample.texts)
        by_words += _misses(lab, root, sample, limit)
        if not _index(lab, root):
            return Row(measure, None, most or 0, "%", _NO_MODEL)
        with_meaning += _misses(lab, root, sample, limit)
    alone = statistics.mean(by_words)
    measure = f"{measure}: missed in the first {limit} ({alone:.1f} % by words alone)"
    return Row(measure, statistics.mean(with_meaning), alone if most is None else most, "%")


def _conversations(path: Path) -> Iterator[Sample]:
    """One memory for each conversation of LoCoMo, and one entry for each turn."""
    for item in json.loads(path.read_text("utf-8")):
        sessions = (v for k, v in item["conversation"].items() if re.fullmatch(r"session_\d+", k))
        ids: dict[tuple[str, str], int] = {}  # A repeated turn is stored once.
        id_of = {
            turn["dia_id"]: ids.setdefault((turn["speaker"], turn["text"]), len(ids) + 1)
            for turn in itertools.chain(*sessions)
        }
        asked = (
            (qa["question"], {id_of[turn] for turn in qa["evidence"] if turn in id_of})
            for qa in item["qa"]
            if qa["category"] != 5  # These have no answer.
        )
        yield Sample(list(ids), [(question, answers) for question, answers in asked if answers])


def recall(lab: Lab) -> Iterator[Row]:
    texts = [(note["title"], note["content"]) for note in _NOTES]
    for measure, key, most in (("Paraphrases", "query", 50), ("Keywords", "title", None)):
        questions = [(note[key], {number}) for number, note in enumerate(_NOTES, 1)]
        yield _missed(lab, measure, [Sample(texts, questions)], 5, most)
    if lab.locomo:
        yield _missed(lab, "LoCoMo", list(_conversations(lab.locomo)), 10, 38)
    else:
        yield Row("LoCoMo", None, 38, "%", "needs --locomo")


def cost(lab: Lab) -> Iterator[Row]:
    chance, count = random.Random(1), lab.size(50_000)
    words = [word for note in _NOTES for word in note["content"].split()]
    texts = [(f"Note {n}", " ".join(chance.choices(words, k=6))) for n in range(count)]
    root, measure = _filled(lab, texts), f"`mem_search` by meaning, {count:,} entries"
    if not _index(lab, root):
        yield Row(measure, None, 100, against=_NO_MODEL)
        return
    server, queries = lab.connect(root), itertools.cycle(note["query"] for note in _NOTES)
    numbers = itertools.count()

    def search() -> None:
        server.call("mem_search", query=next(queries))

    def save() -> None:
        server.call("mem_save", type="note", title="New", content=f"entry {next(numbers)}")

    try:
        _, after_save, again = medians(lab.rounds(25), save, search, search)
        yield Row(measure, again, 100)
        yield Row("The same, just after a `mem_save`", after_save, 100)
        peak = server.peak_bytes()
        yield Row("Peak memory of that server", peak and peak / 1e6, 300, "MB", "needs Linux")
    finally:
        server.close()
