"""Search by meaning, on a real ONNX model that is small enough to write here."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import numpy
import onnx
import pytest
from onnx import helper, numpy_helper

import memory
from memory import Entry, exchange, meaning
from tests.mcp_server.client import connect
from tests.memory.helpers import DATABASE, found, note
from tests.support import harness, harness_json, write
from workspace import user_folders

SENSES = [("car", "automobile"), ("cake", "dessert"), ("dog", "hound")]
VECTORS = f"{DATABASE}-meaning"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The words of one sense share an axis. Any other word is nothing."""
    folder = tmp_path_factory.mktemp("model")
    words = ["[UNK]", *(word for sense in SENSES for word in sense)]
    table = numpy.array([[word in sense for sense in SENSES] for word in words], numpy.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "senses",
        [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("tokens", onnx.TensorProto.FLOAT, [1, None, len(SENSES)])],
        [numpy_helper.from_array(table, "table")],
    )
    made = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    write(folder, {"model.onnx": made.SerializeToString(), "tokenizer.json": tokenizer})
    return folder


@pytest.fixture
def indexed(repo, model):
    note(repo, "the car is red")
    note(repo, "the cake is sweet", feature="menu")
    assert found(repo, "automobile") == []
    assert meaning.index(repo, model, lambda done, total: None) == 2
    return repo


def stored(repo):
    with closing(sqlite3.connect(repo.root / VECTORS)) as db:
        return db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_the_command_and_the_server(repo, model, tmp_path):
    note(repo, "the car is red")
    copy = shutil.copytree(model, tmp_path / "copy")
    assert harness_json(repo.root, "memory", "index", "--model", copy)["embedded"] == 1
    shutil.rmtree(copy)
    assert "Embedded 0" in harness(repo.root, "memory", "index", env={"HF_HUB_OFFLINE": "1"}).stdout
    with connect(repo.root) as client:
        [hit] = client.data("mem_search", query="automobile")
        assert (hit["id"], hit["by_meaning"]) == (1, True)
        client.text("mem_save", type="note", title="Pets", content="a dog")
        assert [hit["id"] for hit in client.data("mem_search", query="hound")] == [2]
        harness(repo.root, "memory", "index", "--off")
        assert "No memories match" in client.text("mem_search", query="hound")


def test_every_word_comes_first_and_then_words_and_meaning_take_turns(indexed):
    whole = note(indexed, "old automobile")
    by_word = [note(indexed, text) for text in ("old", "old and long and dull")]
    assert found(indexed, "old automobile") == [whole, by_word[0], 1, by_word[1]]
    assert found(indexed, '"old automobile"') == [whole]


@pytest.mark.parametrize("with_meaning", [False, True])
def test_a_smaller_limit_gives_the_start_of_what_a_larger_one_gives(repo, model, with_meaning):
    chance = random.Random(7)
    words = [*(f"w{n}x" for n in range(24)), *(word for sense in SENSES for word in sense)]

    def some(most):
        return " ".join(chance.choices(words, range(len(words), 0, -1), k=chance.randint(1, most)))

    exchange.merge(repo, [Entry("note", some(2), some(12), timestamp="2026") for _ in range(300)])
    if with_meaning:
        meaning.index(repo, model, lambda done, total: None)
    queries = [f"{some(4)} {chance.choice(words[-6:])}" for _ in range(15)]
    seen = []
    for query in [*queries, "w0x", "w1*", "w0x OR dog", '"w0x w1x"', ""]:
        most = memory.search(repo, query, limit=300)
        for limit in (1, 2, 3, 4, 9, 10, 11, 30, 50, 51):
            assert memory.search(repo, query, limit=limit) == most[:limit], (query, limit)
        seen += most
    assert any(hit.by_meaning for hit in seen) == with_meaning


def test_filters_hold(indexed):
    assert found(indexed, "dessert", feature="menu") == [2]
    assert found(indexed, "automobile", feature="menu") == []
    assert found(indexed, "automobile", type="decision") == []


def test_a_replaced_or_forgotten_entry_loses_its_vector(indexed):
    topic = note(indexed, "a dog", topic_key="pet")
    assert found(indexed, "hound") == [topic]
    note(indexed, "a cat", topic_key="pet")
    assert found(indexed, "hound") == []
    assert stored(indexed) == 4
    memory.forget(indexed, [1])
    assert (found(indexed, "automobile"), stored(indexed)) == ([], 2)


def test_a_loaded_index_follows_every_kind_of_change(indexed):
    chance, held = random.Random(3), {1: "car", 2: "cake"}
    for step in range(60):
        word = chance.choice(SENSES)[0]
        if held and step % 3 == 0:
            memory.forget(indexed, [gone := chance.choice(list(held))])
            del held[gone]
        else:  # Few texts and topics, so that some come back and some replace others.
            number = chance.randrange(4)
            topic = {"topic_key": f"t{number}"} if number % 2 else {}
            held[note(indexed, f"{word} {number}", **topic)] = word
        for saved, asked in SENSES:
            hits = memory.search(indexed, asked, limit=50)
            assert {hit.entry.id for hit in hits} == {n for n in held if held[n] == saved}


def name_a_folder_as_the_model(repo, model):
    with closing(sqlite3.connect(repo.root / VECTORS)) as db, db:
        db.execute("UPDATE model SET id = ?", (str(model),))


@pytest.mark.parametrize(
    "damage",
    [
        lambda repo, model: write(repo.root, {VECTORS: "junk" * 100}),
        lambda repo, model: shutil.rmtree(user_folders.data_folder()),
        name_a_folder_as_the_model,
    ],
)
def test_after_damage_words_still_work_and_index_mends_it(indexed, model, damage):
    damage(indexed, model)
    result = harness(indexed.root, "memory", "search", "red", "dessert", "--json")
    assert [hit["id"] for hit in json.loads(result.stdout)] == [1]
    assert "harness memory index" in result.stderr
    meaning.index(indexed, model, lambda done, total: None)
    assert found(indexed, "red dessert") == [1, 2]


def test_a_model_that_cannot_be_had_changes_nothing(indexed, tmp_path):
    write(tmp_path, {"bad/model.onnx": "junk", "bad/tokenizer.json": "{}"})
    for folder, cause in (("bad", "no sentence model that runs"), ("none", "needs tokenizer.json")):
        args = ("memory", "index", "--model", tmp_path / folder)
        assert cause in harness(indexed.root, *args, code=1).stderr
    assert found(indexed, "automobile") == [1]
    meaning.turn_off(indexed)
    offline = harness(indexed.root, "memory", "index", code=1, env={"HF_HUB_OFFLINE": "1"})
    assert "--model FOLDER" in offline.stderr
