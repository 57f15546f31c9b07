import mcp_types as types
import pytest

from mcp_server import dispatch
from mcp_server.tool import Arguments, tool
from mcp_server.tools import all_tools
from tests.mcp_server.client import GENERATIONS, connect, in_process
from tests.support import snapshot, write
from workspace.repo import Repo


def set_policy(root, **policy):
    write(root, {"harness.config.json": {"permissionPolicy": policy}})


def some_arguments(listed):
    schema = listed.input_schema
    fields = {name: schema["properties"][name] for name in schema.get("required", ())}
    by_type = {"string": "x", "integer": 1}
    return {
        name: f["enum"][0] if "enum" in f else by_type[f.get("type", "integer")]
        for name, f in fields.items()
    }


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"permissionPolicy": {"mode": "allow_list"}}, "allow_list"),
        ({"permissionPolicy": {"mode": "always_ask"}}, "cannot ask"),
        ({"permissionPolicy": {"mode": "never"}}, "permissionPolicy.mode"),
        ('{"permissionPolicy": ', "harness.config.json:1"),
    ],
)
def test_every_mutating_tool_is_refused_and_reading_goes_on(root, config, cause):
    write(root, {"harness.config.json": config, "a": "x"})
    before = snapshot(root)
    with in_process(root, name="harness-probe") as client:
        mutating = [t for t in client.tools().values() if t.annotations is None]
        for listed in mutating:
            message = client.error(listed.name, **some_arguments(listed))
            assert cause in message and f"{listed.name} (R" in message
        assert client.data("read_file", path="a")["content"] == "x"
        assert "startup_brief" in client.data("harness_status")
    assert len(mutating) == 12 and snapshot(root) == before


def test_an_allow_list_goes_by_name_or_exact_class_and_changes_need_no_restart(root):
    with in_process(root) as client:
        for policy, runs in [
            ({"allowedRisk": ["R3", "R1"]}, False),
            ({"allowedRisk": ["R2"]}, True),
            ({"allowedTools": ["run_command"]}, False),
            ({"allowedTools": ["write_file"]}, True),
        ]:
            set_policy(root, mode="allow_list", **policy)
            assert client.call("write_file", path="a", content="").is_error != runs


def test_a_broken_config_does_not_expose_ignored_files(root):
    write(
        root, {"notes.txt": "x", "harness.config.json": {"ignored": ["notes.txt"], "toolsets": 1}}
    )
    with in_process(root) as client:
        assert "is ignored" in client.error("read_file", path="notes.txt")
        write(root, {"harness.config.json": {"ignored": ["notes.txt"]}})
        client.data("list_files")
        write(root, {"harness.config.json": '{"ignored": ['})
        assert "is ignored" in client.error("read_file", path="notes.txt")


@pytest.mark.parametrize("generation", GENERATIONS)
def test_always_ask_asks_the_person_each_time(root, generation):
    set_policy(root, mode="always_ask")
    unticked = types.ElicitResult(action="accept", content={"confirm": False})
    answers = iter([True, False, unticked, types.ElicitResult(action="cancel")])
    with connect(root, generation=generation, answer=lambda _: next(answers)) as client:
        client.data("write_file", path="a", content="one\nline", append=True)
        for _ in range(3):
            message = client.error("write_file", path="a", content="one\nline", append=True)
            assert "declined" in message
        assert client.data("read_file", path="a")["content"] == "one\nline"
    question = 'Allow write_file (R2)?\npath: "a"\ncontent: "one\\nline"\nappend: true'
    assert client.questions == [question] * 4


@pytest.mark.parametrize("generation", GENERATIONS)
def test_an_answer_holds_only_for_the_question_that_was_asked(root, monkeypatch, generation):
    @tool("publish", "Publish.", Arguments, toolset="repo", risk="R1")
    def publish(call, _):
        with call.repo.lock():
            text = (root / "draft").read_text()
            return {"text": text, "yes": call.confirm(f"Publish {text}?")}

    def answer(question):
        if question == "Publish first?":
            with Repo(root).lock():  # free while the person thinks
                write(root, {"draft": "second"})
        return question != "Publish second?"

    monkeypatch.setattr(dispatch, "tool_named", (all_tools() | {"publish": publish}).get)
    write(root, {"draft": "first"})
    set_policy(root, mode="always_ask")
    with in_process(root, generation=generation, answer=answer) as client:
        assert client.data("publish") == {"text": "second", "yes": False}
    assert client.questions == ["Allow publish (R1)?", "Publish first?", "Publish second?"]


def test_a_yes_cannot_be_given_unasked_moved_to_another_call_or_used_twice(root):
    set_policy(root, mode="always_ask")
    yes = {"confirm": types.ElicitResult(action="accept", content={"confirm": True})}
    with in_process(root, answer=False) as client:

        def send(path, state=None):
            return client.portal.call(
                lambda: client.sdk.session.call_tool(
                    "write_file",
                    {"path": path, "content": "x", "append": True},
                    input_responses=yes,
                    request_state=state,
                    allow_input_required=True,
                )
            )

        assert send("b", send("a").request_state).result_type == "input_required"
        state = send("a").request_state
        assert send("a", state).result_type == "complete"
        assert send("a", state).result_type == "input_required"
    assert (root / "a").read_text() == "x" and not (root / "b").exists()
