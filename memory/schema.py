"""The tables, and the steps from one version of them to the next.

Version 0 is an empty file or the database of arufheim-harness, whose `memories` table stays as is.
"""

from typing import TYPE_CHECKING

from workspace.errors import ContentError

if TYPE_CHECKING:
    from sqlite3 import Connection

_TO_VERSION_1 = (
    """CREATE TABLE IF NOT EXISTS memories (
        id INTEGER PRIMARY KEY, timestamp TEXT NOT NULL, type TEXT NOT NULL, title TEXT NOT NULL,
        content TEXT NOT NULL, feature TEXT, topic_key TEXT, why TEXT, where_text TEXT,
        learned TEXT, content_hash TEXT NOT NULL UNIQUE, session_key TEXT)""",
    """CREATE UNIQUE INDEX IF NOT EXISTS idx_memories_topic_key ON memories (topic_key)
        WHERE topic_key IS NOT NULL""",
    "CREATE INDEX memories_by_time ON memories (timestamp)",
    "CREATE INDEX memories_by_type ON memories (type, timestamp)",
    "CREATE INDEX memories_by_feature ON memories (feature, timestamp)",
    "CREATE INDEX memories_blockers ON memories (type, id) WHERE type = 'blocker'",
    "CREATE TABLE memory_sequence AS SELECT coalesce(max(id), 0) AS last_id FROM memories",
    "CREATE TABLE memory_features (id INTEGER PRIMARY KEY, name TEXT UNIQUE, folded TEXT)",
    "CREATE TABLE memory_unindexed (id INTEGER PRIMARY KEY)",
    "INSERT INTO memory_unindexed SELECT id FROM memories",
    "DROP TABLE IF EXISTS memories_fts",
    """CREATE VIRTUAL TABLE memories_fts USING fts5 (
        title, content, why, learned, keys, labels, columnsize = 0, prefix = '1 2 3',
        tokenize = "unicode61 categories 'L* N* M* Co' tokenchars '+#'")""",
    # Merge early: every lookup visits each of the index's segments.
    "INSERT INTO memories_fts (memories_fts, rank) VALUES ('automerge', 2)",
    "CREATE VIRTUAL TABLE memory_words USING fts5vocab (memories_fts, instance)",
    """CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
        INSERT INTO memory_unindexed VALUES (new.id) ON CONFLICT DO NOTHING;
        UPDATE memory_sequence SET last_id = max(last_id, new.id);
    END""",
    """CREATE TRIGGER memory_changed AFTER UPDATE ON memories BEGIN
        INSERT INTO memory_unindexed VALUES (old.id), (new.id) ON CONFLICT DO NOTHING;
    END""",
    """CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
        INSERT INTO memory_unindexed VALUES (old.id) ON CONFLICT DO NOTHING;
    END""",
)
_STEPS = (_TO_VERSION_1,)
VERSION = len(_STEPS)


def version_of(db: "Connection") -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if not 0 <= version <= VERSION:
        raise ContentError(
            f"has schema version {version}, and this harness knows up to {VERSION}; "
            "upgrade harness. The file was left as it is"
        )
    return version


def upgrade(db: "Connection") -> None:
    """Call inside a transaction."""
    for version in range(version_of(db), VERSION):
        for statement in _STEPS[version]:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {version + 1}")
