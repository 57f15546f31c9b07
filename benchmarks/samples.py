"""Seeded content to measure on: words, source trees, memories and backlogs."""

import itertools
import random
import string
from pathlib import Path

from memory import Entry, exchange
from workspace import clock, json_text
from workspace.repo import Repo

NEEDLE = "retry_with_jitter"
NEEDLES_IN_A_TREE = 10


class Words:
    """Made-up words with Zipf's frequencies, as in real text. `ranked[0]` is the commonest."""

    def __init__(self) -> None:
        self._random = random.Random(1)
        spellings = (
            "".join(self._random.choices(string.ascii_lowercase, k=self._random.randint(4, 9)))
            for _ in range(17_000)
        )
        self.ranked = list(dict.fromkeys(spellings))
        self._weights = list(itertools.accumulate(1 / (1 + n) for n in range(len(self.ranked))))

    def take(self, count: int) -> str:
        return " ".join(self._random.choices(self.ranked, cum_weights=self._weights, k=count))


def write_tree(root: Path, count: int) -> None:
    """Files of about 5 KB, 40 to a folder."""
    words, choice = Words(), random.Random(2)
    lines = [f"    {words.take(2).replace(' ', ' = ')}({words.take(4)})\n" for _ in range(5_000)]
    for number in range(count):
        path = root / f"src/package{number // 800}/module{number // 40}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        has_needle = number % (count // NEEDLES_IN_A_TREE) == 0
        path.write_text("".join(choice.choices(lines, k=100)) + f"{NEEDLE}()\n" * has_needle)


def fill_memory(root: Path, count: int, words: Words) -> None:
    now = clock.timestamp()
    entries = [Entry("note", words.take(7), words.take(40), timestamp=now) for _ in range(count)]
    exchange.merge(Repo(root), entries)


def fill_backlog(root: Path, count: int) -> None:
    """Half of the features are pending, and half are closed."""
    words = Words()
    features = [
        {"id": n, "name": f"feature_{n}", "description": words.take(25), "uid": f"{n:08x}"}
        for n in range(1, count + 1)
    ]
    closing = {"status": "done", "closed_at": clock.timestamp(), "receipts": []}
    closed = [feature | closing for feature in features[: count // 2]]
    pending = [feature | {"status": "pending"} for feature in features[count // 2 :]]
    for name, document in (
        ("feature_history.json", {"archived_features": closed}),
        ("feature_list.json", {"features": pending}),
    ):
        (root / ".harness" / name).write_text(json_text.pretty(document))


def fill_lived_in_backlog(root: Path, count: int) -> None:
    """Nine in ten features are closed, with a receipt and a loop of four events."""
    words, now, state = Words(), clock.timestamp(), root / ".harness"
    receipt = {"command": "make test", "tree": "0" * 64, "at": now}
    trail = {"status": "done", "started_at": now, "closed_at": now, "receipts": [receipt]}
    features = [
        {"id": n, "name": f"feature_{n}", "description": words.take(25), "uid": f"{n:08x}"}
        | ({"status": "pending"} if n % 10 == 0 else trail)
        for n in range(1, count + 1)
    ]
    closed = [feature for feature in features if feature["status"] == "done"]
    pending = [feature for feature in features if feature["status"] == "pending"]
    (state / "feature_history.json").write_text(json_text.pretty({"archived_features": closed}))
    (state / "feature_list.json").write_text(json_text.pretty({"features": pending}))
    (state / "metrics/loops").mkdir(parents=True, exist_ok=True)
    for feature in closed:
        event = {"timestamp": now, "actor": "leader", "outcome": "success"}
        phases = ("plan", "execute", "verify", "review")
        events = [event | {"phase": phase, "summary": words.take(15)} for phase in phases]
        loop = {"feature_id": feature["id"], "feature_uid": feature["uid"], "events": events}
        path = state / f"metrics/loops/{feature['id']}_{feature['name']}.json"
        path.write_text(json_text.pretty(loop))
