"""The search index, which follows the `memories` table.

Triggers note each changed id, whoever changed it, and `catch_up` indexes those. The first four
columns are the ones that arufheim-harness writes, so it can still use the database.
"""

from typing import TYPE_CHECKING

from memory import words

if TYPE_CHECKING:
    from sqlite3 import Connection

# Labels are words that no text can hold, as they start with a private-use character. A lookup by
# label is direct, where a filter on a column would walk through every match.
_IN_TITLE, _OF_TYPE, _OF_FEATURE = "\ue000", "\ue001", "\ue002"
# Rename this table when `words` changes, and all is indexed again. A new schema version would do
# that too, but would lock an older harness out.
_MARKER = "memory_words_of_2_1"


def title_label(word: str) -> str:
    return _IN_TITLE + word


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
        labels = [type_label(entry_type), *map(title_label, title)]
        if feature:
            labels.append(feature_label(feature_ids[feature]))
        keys = where + topic + words.split(feature or "")
        keys += words.inner_words(" ".join(filter(None, texts[1:])))
        db.execute(
            "INSERT INTO memories_fts (rowid, title, content, why, learned, keys, labels)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (entry_id, *map(" ".join, (title, content, why, learned, keys, labels))),
        )
    db.execute("DELETE FROM memory_unindexed")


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
