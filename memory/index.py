"""The search index, which follows the `memories` table.

Triggers note each changed id, whoever changed it, and `catch_up` indexes those. The first four
columns are the ones that arufheim-harness writes, so it can still use the database.
"""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memory import strength, words

if TYPE_CHECKING:
    from sqlite3 import Connection

# Labels are words that no text can hold, as they start with a private-use character. A lookup by
# label is direct, where a filter on a column would walk through every match.
_OF_TYPE, _OF_FEATURE, _FIRST_LEVEL = "\ue001", "\ue002", 0xE100
# Rename this table when `words` or `strength` changes, and all is indexed again.
_MARKER = "memory_words_of_3_0"


def level_label(word: str, level: int) -> str:
    return chr(_FIRST_LEVEL + level) + word


def type_label(entry_type: str) -> str:
    return _OF_TYPE + "".join(words.split(entry_type))


def feature_label(feature_id: int) -> str:
    return f"{_OF_FEATURE}{feature_id}"


def _has_todays_words(db: "Connection") -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (_MARKER,)).fetchone())


def is_behind(db: "Connection") -> bool:
    waiting = db.execute("SELECT 1 FROM memory_unindexed LIMIT 1").fetchone()
    return bool(waiting) or not _has_todays_words(db)


def catch_up(db: "Connection") -> None:
    if not _has_todays_words(db):
        db.execute(f"CREATE TABLE {_MARKER} (unused)")
        db.execute("INSERT OR IGNORE INTO memory_unindexed SELECT id FROM memories")
        db.execute("DELETE FROM memory_features")
    db.execute("DELETE FROM memories_fts WHERE rowid IN (SELECT id FROM memory_unindexed)")
    unindexed = "memory_unindexed CROSS JOIN memories USING (id)"
    names = db.execute(f"SELECT DISTINCT feature FROM {unindexed} WHERE feature <> ''").fetchall()
    feature_ids = {name: _feature_id(db, name) for (name,) in names}
    changed = db.execute(
        "SELECT id, type, feature, title, content, why, learned, where_text, topic_key"
        f" FROM {unindexed} ORDER BY id"
    )
    for entry_id, entry_type, feature, *texts in changed:
        title, content, why, learned, where, topic = (words.split(text or "") for text in texts)
        title += words.inner_words(texts[0])
        keys = where + topic + words.split(feature or "")
        keys += words.inner_words(" ".join(filter(None, texts[1:])))
        labels = [type_label(entry_type), *_level_labels(title, content + why + learned + keys)]
        if feature:
            labels.append(feature_label(feature_ids[feature]))
        db.execute(
            "INSERT INTO memories_fts (rowid, title, content, why, learned, keys, labels)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (entry_id, *map(" ".join, (title, content, why, learned, keys, labels))),
        )
    db.execute("DELETE FROM memory_unindexed")


def _level_labels(title: list[str], body: list[str]) -> list[str]:
    weighed, factor = strength.weighed(title, body)
    counts = Counter(weighed)
    levels = ((word, strength.level_of(count * factor)) for word, count in counts.items())
    return [level_label(word, level) for word, level in levels if level >= 0]


def words_of(db: "Connection", ids: list[int]) -> Iterator[tuple[int, str, str]]:
    """For each entry its id, the words of its title, and all its other words."""
    return db.execute(
        "SELECT id, c0, printf('%s %s %s %s', c1, c2, c3, c4) FROM memories_fts_content"
        f" WHERE id IN ({', '.join(map(str, ids))})"
    )


def purge(db: "Connection") -> None:
    """Rewrite the index, which otherwise keeps the words of deleted entries for a while."""
    catch_up(db)
    db.execute(
        "DELETE FROM memory_features WHERE NOT EXISTS (SELECT 1 FROM memories WHERE feature = name)"
    )
    db.execute("INSERT INTO memories_fts (memories_fts) VALUES ('optimize')")


def _feature_id(db: "Connection", name: str) -> int:
    db.execute(
        "INSERT OR IGNORE INTO memory_features (name, folded) VALUES (?, ?)",
        (name, words.fold(name)),
    )
    return int(db.execute("SELECT id FROM memory_features WHERE name = ?", (name,)).fetchone()[0])
