import sqlite3
from contextlib import closing

import memory
from memory import Entry

DATABASE = ".git/harness/memory.sqlite"
FORMER = ".harness/memory.sqlite"

_INHERITED_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS memories (id INTEGER PRIMARY KEY, timestamp TEXT NOT NULL,
    type TEXT NOT NULL, title TEXT NOT NULL, content TEXT NOT NULL, feature TEXT, topic_key TEXT,
    why TEXT, where_text TEXT, learned TEXT, content_hash TEXT NOT NULL UNIQUE, session_key TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS memories_fts USING fts5(title, content, why, learned);
"""


def note(repo, content, title="Note", type="note", **more):
    return memory.save(repo, Entry(type, title, content, **more)).entry.id


def found(repo, query="", **filters):
    return [hit.entry.id for hit in memory.search(repo, query, **filters)]


def save_as_arufheim_harness(repo, entry_id, entry):
    repo.harness_dir.mkdir(exist_ok=True)
    with closing(sqlite3.connect(repo.root / FORMER)) as db, db:
        db.executescript(_INHERITED_SCHEMA)
        db.execute(
            "INSERT INTO memories (id, timestamp, type, title, content, content_hash)"
            " VALUES (?, '2026-01-01T00:00:00.000Z', ?, ?, ?, ?)",
            (entry_id, *entry[:3], entry.content_hash),
        )
        db.execute(
            "INSERT INTO memories_fts (rowid, title, content, why, learned)"
            " VALUES (?, ?, ?, '', '')",
            (entry_id, entry.title, entry.content),
        )
