import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest

import memory
from mcp_server.listing import describe
from mcp_server.tools import inbox, workflow
from tests.mcp_server.client import GENERATIONS, connect, in_process
from tests.support import git, harness, harness_json
from tests.workflow.project import IMPL, PYTHON, SPEC, TEST_COMMAND, Project
from workflow.gates.receipts import recording_receipt
from workspace.json_text import compact


@pytest.fixture
def project(root):
    return Project.seeded(root)


@pytest.fixture
def specified(project):
    project.add("export", sdd=True)
    project.write_spec("export")
    return project


def test_the_tools_are_cheap_to_list():
    listed = [describe(tool) for tool in (*workflow.TOOLS, *inbox.TOOLS)]
    assert len(compact(listed).encode()) <= 4700


@pytest.mark.parametrize("generation", GENERATIONS)
def test_a_person_approves_when_the_agent_asks_to_start(specified, generation):
    with in_process(specified.root, generation=generation, answer=True) as client:
        started = client.data("harness_update", id=1, status="in_progress")["updated"]
        [question] = client.questions
    assert all(content.strip() in question for content in SPEC.values())
    assert started["approval"]["spec_digest"] in question
    assert (started["status"], started["approval"]["via"]) == ("in_progress", "elicitation")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (False, "The person did not approve"),
        (None, "Stop and ask a person to run `harness approve"),
    ],
)
def test_without_a_yes_nothing_starts(specified, answer, message):
    before = specified.backlog
    with in_process(specified.root, answer=answer) as client:
        forged = {"sdd": False, "approval": {"by": "me"}, "approved": True}
        assert message in client.error("harness_update", id=1, status="in_progress", **forged)
    assert specified.backlog == before


@pytest.mark.parametrize("generation", GENERATIONS)
def test_a_spec_that_changes_under_the_question_is_not_approved(specified, generation):
    def change_then_agree(_question):
        specified.write_spec("export", design="Decision: something else.")
        return True

    with in_process(specified.root, generation=generation, answer=change_then_agree) as client:
        assert "changed while" in client.error("harness_update", id=1, status="in_progress")
    assert "approval" not in specified.backlog[0]


def test_no_question_grants_a_budget(project):
    project.spend_budget(project.start("a"))
    with in_process(project.root, answer=True) as client:
        assert "harness approve 1" in client.error("harness_update", id=1, status="in_progress")
        event = {"phase": "blocked", "actor": "human", "outcome": "approved", "summary": "go"}
        assert "has ended" in client.error(
            "harness_loop_event", feature_id=1, control="new_budget", **event
        )
        assert client.questions == []


@pytest.mark.parametrize("edits", [["broken("], ["broken(", "print(1)\n"]], ids=["kept", "undone"])
def test_a_write_during_a_test_run_leaves_no_receipt(project, edits):
    project.start("a")
    with in_process(project.root) as client:
        with recording_receipt(project.repo, TEST_COMMAND) as run:
            for content in edits:
                client.data("write_file", path="app.py", content=content)  # untracked
            run.passed = True
        assert "No receipt: app.py changed during the run" in run.receipt_note
        assert TEST_COMMAND in client.error("harness_update", id=1, status="done")
        with recording_receipt(project.repo, TEST_COMMAND) as run:
            client.data("write_file", path=".harness/progress/impl_a.md", content=IMPL)
            run.passed = True
        client.data("harness_update", id=1, status="done")


def test_the_head_file_follows_ticked_tasks_and_new_evidence(project):
    project.start("a", sdd=True)
    with in_process(project.root) as client:
        ticked = SPEC["tasks.md"].replace("[ ]", "[x]", 1)
        client.data("write_file", path="specs/a/tasks.md", content=ticked)
        assert "requirements_focus: R2\n" in project.read(".harness/progress/head_a.md")
        client.data("write_file", path=".harness/progress/impl_a.md", content=IMPL)
        assert "impl_a.md" in project.read(".harness/progress/head_a.md")
        project.write({".harness/feature_list.json": "{"})
        client.data("write_file", path="specs/a/design.md", content="Still writable.")


def test_an_agent_cannot_start_by_dropping_a_dependency(project):
    project.add("a")
    project.add("b", depends_on=[1])
    project.edit_backlog(1, depends_on=[1, 9])
    with in_process(project.root) as client:
        start = partial(client.error, "harness_update", id=2, status="in_progress")
        assert "ask a person to run `harness feature set 2" in start(depends_on=[])
        assert "names 9, which is no feature's id" in start()
        client.data("harness_update", id=2, depends_on=[1])
        assert "finish that first" in start()
    project.update(2, "in_progress", depends_on=[])


def test_history_append_takes_english_and_spanish_names(project):
    english = ("agent", "plan", "changes", "verification", "outcome")
    with in_process(project.root) as client:
        for names in (english, ("agente", "plan", "cambios", "verificacion", "cierre")):
            reply = client.data("history_append", **{name: f"my {name}" for name in names})
    past = project.read(reply["appended_to"])
    assert past.count(f"## {reply['date']} — Session closed\n- **Agent:** my agent") == 2
    assert past.endswith("- **Outcome:** my cierre\n")


def test_long_input_gets_short_replies_that_say_how_to_go_on(project):
    project.write({".harness/inbox/big.md": "línea\n" * 10_000})
    with in_process(project.root) as client:
        assert len(client.text("harness_add", name="a", description="x" * 50_000)) < 500
        note = client.text("inbox_consume", filename="big.md").rpartition("---\n")[2]
        assert note.startswith("Moved to .harness/inbox/processed/big.md. The text above is cut")
        assert client.text("inbox_list") == "The inbox is empty."
    assert len(project.backlog[0]["description"]) == 50_000


def test_an_inbox_item_cut_within_a_line_can_be_read_on(project):
    project.write({".harness/inbox/wide.md": "é" * 12_000})
    with in_process(project.root) as client:
        reply = client.text("inbox_consume", filename="wide.md")
        place = {key: int(number) for key, number in re.findall(r"(start_\w+)=(\d+)", reply)}
        rest = client.data("read_file", path=".harness/inbox/processed/wide.md", **place)
    assert reply.count("é") + len(rest["content"]) == 12_000


def test_four_servers_lose_no_write_and_only_one_start_wins(project):
    def work(client, number):
        for n in range(50):
            client.data("harness_add", name=f"f{number}-{n}", description="")
            client.data("harness_log", entry=f"entry {number}-{n}")
            client.text("mem_save", title=f"{number}-{n}", content="kept", type="note")

    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        clients = [stack.enter_context(connect(project.root)) for _ in range(4)]
        list(pool.map(work, clients, range(4)))
        starts = [
            client.start("harness_update", id=number, status="in_progress")
            for number, client in enumerate(clients, 1)
        ]
        assert [start.result().is_error for start in starts].count(False) == 1
    assert [feature["id"] for feature in project.backlog] == list(range(1, 201))
    assert project.current.count("— entry") == 200
    assert len(memory.search(project.repo, "kept", limit=500)) == 200
    assert project.failures() == {}


def test_pipelined_calls_lose_no_write(project):
    with in_process(project.root) as client:
        calls = [client.start("harness_add", name=f"f{n}", description="") for n in range(200)]
        calls += [client.start("harness_log", entry=f"entry {n}") for n in range(200)]
        assert not any(call.result().is_error for call in calls)
    assert len({feature["id"] for feature in project.backlog}) == 200
    assert project.current.count("— entry") == 200


def test_a_server_in_a_nested_worktree_writes_there(project):
    project.commit()
    project.git("worktree", "add", "--quiet", ".worktrees/a")
    nested = Project(project.root / ".worktrees/a")
    with connect(nested.root / ".harness") as client:
        client.data("harness_add", name="inner", description="")
    assert (len(project.backlog), len(nested.backlog)) == (0, 1)


def test_an_agent_takes_a_feature_from_the_inbox_to_done(root, tmp_path):
    project, command = Project(root), f"{PYTHON} check.py"
    project.write(
        {
            "harness.config.json": {"testing": {"fastCommand": command}},
            "check.py": "from export import row\nassert row(['a,b']) == '\"a,b\"'\n",
            "tests/test_export.py": "def test_header(): ...\ndef test_quoting(): ...\n",
            ".harness/inbox/request.md": "Export the rows as CSV.",
        }
    )
    harness(root, "setup")
    project.commit()

    def event(phase, outcome, **details):
        arguments = {"phase": phase, "outcome": outcome, "summary": phase, **details}
        return client.data("harness_loop_event", feature_id=1, actor="leader", **arguments)

    def write(path, content):
        client.data("write_file", path=path, content=content)

    def retry(strategy):
        event("analyze", "retry", progress_delta="partial")
        return event("route_back", "retry", strategy_delta=strategy)["loop_summary"]

    quoting = "def row(cells):\n    return ','.join(f'\"{cell}\"' for cell in cells)\n"
    with connect(root, answer=True) as client:
        [item] = client.data("inbox_list")
        request = client.text("inbox_consume", filename=item["name"])
        added = client.data("harness_add", name="export", description=request, sdd=True)
        assert "Write specs/export/" in client.error("harness_update", id=1, status="spec_ready")
        for path in added["write"]:
            write(path, SPEC[path.rpartition("/")[2]])
        client.data("harness_update", id=1, status="spec_ready")
        client.data("harness_update", id=1, status="in_progress")
        client.data("progress_set_plan", content="Join the cells.")
        event("plan", "ok")
        write("export.py", "def row(cells):\n    return ','.join(cells)\n")
        event("execute", "ok")
        assert "exit code 1" in client.error("run_command", command=command)
        event("verify", "verification_failed", error_signature="unquoted comma")
        before_restart = retry("Quote every cell")

    with connect(root) as client:
        assert client.data("harness_loop_status")["loop_summary"] == before_restart
        write("export.py", quoting)
        event("execute", "ok")
        client.data("run_command", command=command)
        event("verify", "passed")
        write(".harness/progress/impl_export.md", IMPL)
        write(".harness/progress/review_export.md", "## Review 1\n\nVerdict: CHANGES_REQUESTED\n")
        assert "does not approve" in client.error("harness_update", id=1, status="done")
        event("review", "changes_requested")
        assert retry("Explain the quoting")["attempt_index"] == 3
        write("export.py", f"# Any cell may hold a comma.\n{quoting}")
        event("execute", "ok")
        event("verify", "passed")
        write(".harness/progress/review_export.md", "## Review 2\n\nVerdict: APPROVED\n")
        assert event("review", "approved")["recommended_feature_status"] == "done"
        assert command in client.error("harness_update", id=1, status="done")
        client.data("run_command", command=command)
        client.data("harness_update", id=1, status="done")

    project.commit()
    git(tmp_path, "clone", "--quiet", root, "clone")
    empty_home = dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path / "nobody"))
    harness(tmp_path / "clone", "verify", env=empty_home)
    trail = harness_json(tmp_path / "clone", "feature", "show", 1)
    assert trail["approval"]["state"] == "valid"
    assert [receipt["command"] for receipt in trail["receipts"]] == [command]
    (tmp_path / "clone/.harness/progress/review_export.md").unlink()
    assert "evidence" in harness(tmp_path / "clone", "verify", code=1, env=empty_home).stdout


def calls_made(project, steps):
    """An agent's whole way, through the server's own tools and a real test run."""
    project.configure(testing={"fastCommand": f"{PYTHON} -B -m unittest"})
    with in_process(project.root, answer=True) as client:
        replies = [client.text(tool, **arguments) for tool, arguments in steps]
    assert (project.backlog, len(project.history), project.failures()) == ([], 1, {})
    return replies


RUN_TESTS = "run_command", {"command": f"{PYTHON} -B -m unittest"}
ONE_TEST = "import unittest, app\nclass T(unittest.TestCase):\n def test_one(self): assert app.X\n"


def test_a_small_feature_with_a_spec_takes_eight_calls(project):
    spec = "- R1: X is set.\n\n- [ ] T1 Set it (R1)\n"
    proof = {"evidence": ["R1 -> test_app.py::T::test_one"], "review": "Verdict: APPROVED"}
    replies = calls_made(
        project,
        [
            ("harness_status", {"mode": "brief_minimal"}),
            ("harness_add", {"name": "x", "sdd": True}),
            ("write_file", {"path": "specs/x/spec.md", "content": spec}),
            ("harness_update", {"id": "x", "status": "in_progress"}),
            ("write_file", {"path": "test_app.py", "content": ONE_TEST}),
            ("write_file", {"path": "app.py", "content": "X = 1\n"}),
            RUN_TESTS,
            ("harness_update", {"id": "x", "status": "done", **proof}),
        ],
    )
    assert "specs/x/spec.md" in replies[1]
    assert "`harness test`" in replies[3] and "`harness test`" not in replies[-1]


def test_a_fix_takes_three_calls_besides_the_edit(project):
    project.write({"test_app.py": ONE_TEST, "app.py": "X = 1\n"})
    add = "harness_add", {"name": "x", "start": True}
    done = "harness_update", {"id": "x", "status": "done"}
    assert "`harness test`" in calls_made(project, [add, RUN_TESTS, done])[0]


def test_every_tool_takes_a_name_for_an_id(project):
    with in_process(project.root) as client:
        first = client.data("harness_add", name="first", start=True)["added"]["id"]
        second = client.data("harness_add", name="b", depends_on=["first"], spec=True, start=True)
        assert (second["added"]["depends_on"], second["added"]["sdd"]) == ([first], True)
        assert "finish that first" in second["not_started"]
        event = {"phase": "plan", "actor": "leader", "outcome": "ok", "summary": "s"}
        client.data("harness_loop_event", feature_id="first", **event)
        assert client.data("harness_loop_status", feature_id="first")["loop"]["phase"] == "execute"
        assert "Did you mean 'first'" in client.error("harness_loop_status", feature_id="frist")
