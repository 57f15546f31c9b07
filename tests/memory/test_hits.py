import random
import sqlite3
from contextlib import closing

import pytest

import memory
from memory import Entry, exchange, ranking
from tests.memory.helpers import DATABASE, found, note
from workspace.errors import HarnessError
from workspace.repo import Repo

TEXTS = [
    "The retry-policy lives in src/app.py since v2.1",
    "Don't ask why: the C++ port is not open",
    "修复了缓存失效问题",
    "Configuración de la Straße",
    "Plan C is a policy to retry with a => b 🥖",
    "キャッシュを削除する 캐시를 삭제 ระบบแคชเสีย",
    "Ёлка, कैश साफ़ करें, ＡＢＣ１",
    "Amounts are rounded when caching the entries",
]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("filled"))
    for text in TEXTS:
        note(repo, text)
    return repo


@pytest.mark.parametrize(
    ("ids", "queries"),
    [
        ([1], ["retry-policy", "src/app.py", "v2.1", '"retry policy"', "retry NOT plan", "app.p*"]),
        ([1], ["retry AND NOT plan", "(lives OR port) policy", "lives() OR nothing"]),
        ([2], ["don't", "don’t", "why?", "C++", '"open', "NOT", "open)", "port:"]),
        ([3], ["缓存", "缓存失效", "缓", "缓存 问题"]),
        ([4], ["configuracion", "CONFIGURACIO\u0301N", "config*", "con*", "strasse"]),
        ([5], ["=>", "🥖"]),
        ([6], ["キャッシュ", "ｷｬｯｼｭ", "캐시", "แคช"]),
        ([7], ["елка", "कैश", "abc1"]),
        ([1, 5], ["policy retry", "retr*"]),
        ([2, 3], ["port OR 缓存"]),
        (
            [],
            ['"policy retry"', "C#", "v3.1", "存缓", "%", "काश", "retry NOT policy", "what is up"],
        ),
    ],
)
def test_queries(filled, ids, queries):
    for query in queries:
        hits = memory.search(filled, query)
        assert sorted(hit.entry.id for hit in hits) == ids, query
        assert not any(hit.partial for hit in hits), query


def test_partial_matches_fill_the_limit(repo):
    answer = note(repo, "Amounts are rounded half to even")
    by_chance = note(repo, "How do we feel about another round, with larger amounts of cake?")
    note(repo, "A zebra")
    hits = memory.search(repo, "how do we round amounts")
    assert [(hit.entry.id, hit.partial) for hit in hits] == [(by_chance, False), (answer, True)]
    assert found(repo, "how do we round amounts", limit=1) == [by_chance]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Call refreshAccessToken() first", "access token"),
        ("Call refreshAccessToken() first", "accessToken"),
        ("Call refreshAccessToken() first", "refreshaccesstoken"),
        ("The HTTPServer logs too much", "http server"),
        ("Refresh the access token", "accessToken"),
        ("The office in Łódź", "lodz"),
        ("The office in Lodz", "Łódź"),
        ("Ask in København or Ærø", "kobenhavn aero"),
    ],
)
def test_words_are_found_however_they_are_spelled(repo, text, query):
    note(repo, "A zebra")
    wanted = note(repo, text)
    assert [(hit.entry.id, hit.partial) for hit in memory.search(repo, query)] == [(wanted, False)]


def test_an_index_with_the_words_of_an_older_release_is_made_again(repo):
    note(repo, "Łódź")
    with closing(sqlite3.connect(repo.root / DATABASE)) as db, db:
        db.execute("DROP TABLE memory_words_of_3_0")
        db.execute("UPDATE memories_fts SET content = 'łodz'")
    assert found(repo, "lodz") == [1]
    note(repo, "A write makes it last")
    assert found(repo, "lodz") == [1]


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("How do we round an amount?", 8),
        ("which entry does the cache hold", 8),
        ("Where does the retry policy live?", 1),
        ("为什么缓存会失效？", 3),
        ("¿Dónde está la configuración del correo?", 4),
    ],
)
def test_a_question_gives_the_best_partial_matches(filled, question, best):
    first = memory.search(filled, question)[0]
    assert (first.entry.id, first.partial) == (best, True)


def test_any_query_is_searched_and_changes_nothing(filled):
    chance = random.Random(3)
    pieces = [*"\"'()*:^-+{},\\\0\ud800\ue000\u0301 é缓", " OR ", " AND ", " NOT ", "NEAR", "retry"]
    queries = ["".join(chance.choices(pieces, k=chance.randint(1, 12))) for _ in range(500)]
    queries += ["(" * 300 + "a OR b" + ")" * 300, "a NOT " * 300 + "b", "a " * 1000, "缓存失" * 600]
    for query in queries:
        assert set(found(filled, query)) <= set(range(1, len(TEXTS) + 1))
    assert len(found(filled)) == len(TEXTS)
    with pytest.raises(HarnessError, match="at most 2,000"):
        found(filled, "a" * 2001)


@pytest.mark.parametrize("query", ["", "oven"])
def test_filters(repo, query):
    note(repo, "oven 1", feature="Menú_otoño")
    note(repo, "oven 2", feature="menu bar", type="decision")
    note(repo, "oven 3")
    assert found(repo, query) == [3, 2, 1]
    assert found(repo, query, feature="MENÚ") == [2, 1]
    assert found(repo, query, feature="u_") == [1]
    assert found(repo, query, feature="%") == []
    assert found(repo, query, type="note", limit=1) == [3]
    assert found(repo, query, type="decision", feature="menu") == [2]


def test_every_field_is_searched(repo):
    note(repo, "b", "a", feature="f", topic_key="t/k", why="w", where="src/x.py", learned="l")
    for query in ("a", "b", "f", "t/k", "w", "x.py", "l"):
        assert found(repo, query) == [1]


def test_old_entries_are_not_crowded_out_by_many_newer_matches(repo):
    note(repo, "Ten minutes", title="Cache lifetime")
    note(repo, "Purge the cache after a deploy", feature="release")
    note(repo, "A zebra")
    noise = [f"{word} number {n}" for n in range(100) for word in ("cache", "purge", "deploy")]
    exchange.merge(repo, [Entry("note", "Note", text, timestamp="2026") for text in noise])
    assert found(repo, "cache")[0] == 1
    assert found(repo, "should we purge the caches when deploying?")[0] == 2
    assert found(repo, "purge", feature="release") == [2]
    assert found(repo, "cache OR zebra")[0] == 3
    assert len(found(repo, "num*", limit=50)) == 50


@pytest.mark.parametrize(
    "query", ["retry policy", "retry", "ret*", '"retry policy"', "what is the policy on retries?"]
)
def test_the_best_match_is_found_however_old(repo, query):
    note(repo, "Our retry policy: retry three times", title="Backoff", type="decision")
    long = [f"{n} the retry policy came up " + "and so on " * 40 for n in range(120)]
    exchange.merge(repo, [Entry("note", "Standup", text, timestamp="2099") for text in long])
    assert found(repo, query)[0] == 1


def test_a_search_gives_what_scoring_every_entry_gives(repo, monkeypatch):
    chance = random.Random(5)
    vocabulary = [f"{start}{end}x" for start in ("ab", "cdef", "gh") for end in "klmnopqrst"]
    weights = [1 / rank for rank in range(1, 31)]

    def text(most):
        return " ".join(chance.choices(vocabulary, weights, k=chance.randint(1, most)))

    sizes = chance.choices([4, 30, 200], k=400)
    exchange.merge(repo, [Entry("note", text(3), text(size), timestamp="2026") for size in sizes])
    forms = ("{}", "{} {}", '"{} {}"', "{} OR {}", "{} NOT {}", "{} {} {} {} absent", "ab* {}")
    queries = [f.format(*chance.sample(vocabulary, 4)) for f in (*forms, "cdef*") for _ in range(5)]
    monkeypatch.setattr(ranking, "_FEW", 3)
    pruned = [found(repo, query) for query in queries]
    monkeypatch.setattr(ranking, "_FEW", 1000)
    monkeypatch.setattr(ranking.Ranking, "_is_out_of_reach", lambda *_: False)
    assert pruned == [found(repo, query) for query in queries]


def test_a_prefix_with_many_completions(repo):
    exchange.merge(repo, [Entry("note", "Note", f"ticket{n}", timestamp="2026") for n in range(60)])
    assert len(found(repo, "ticket*", limit=100)) == 60


def test_a_word_finds_itself_with_a_number_after_it(repo):
    for text in ("Signed with HMAC-SHA1", "Or with sha256", "We shall share it", "The sha of HEAD"):
        note(repo, text)
    hits = memory.search(repo, "sha")
    assert {hit.entry.id: hit.partial for hit in hits} == {4: False, 1: True, 2: True}
    assert found(repo, '"sha"') == [4]
