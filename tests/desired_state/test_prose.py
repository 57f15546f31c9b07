"""The docs and prompts name only what exists, and their examples pass the real gates."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path
from typing import get_args

import pytest
import typer.main

from cli.app import build_app
from desired_state import prose
from desired_state.clients.registry import CLIENTS
from desired_state.instructions import client_prompts
from desired_state.prose import ROLES, TOPICS, doc_text, role_prompt, template
from mcp_server.resources import RESOURCES
from mcp_server.tools import all_tools
from reconciler.health.status import Mode
from resources.kinds.file import CONTENT
from tests.mcp_server.client import in_process
from tests.reconciler.scenes import cli
from tests.support import write
from workflow.backlog.feature import STATUSES
from workflow.loop.reducer import ACTORS, OUTCOMES, PHASES
from workspace.config.model import Config

BLOCKS = ("blocks/agents.md", "blocks/standalone.md")
TEXTS = (
    {topic: doc_text(topic) for topic in TOPICS}
    | {role: role_prompt(role) for role in ROLES}
    | {name: template(name) for name in ("command.md", "skill.md", *BLOCKS)}
)


def quoted(pattern):
    return {
        (name, span)
        for name, text in TEXTS.items()
        for span in re.findall(r"`([^`\n]+)`", text)
        if re.fullmatch(pattern, span)
    }


def examples(text):
    return re.findall(r"```markdown\n(.*?)```", text, flags=re.DOTALL)


def test_the_texts_have_the_shape_that_the_scaffold_relies_on():
    assert (len(TOPICS), len(ROLES)) == (18, 6)
    assert all(doc_text(topic).startswith("# ") for topic in TOPICS)
    assert not any(text.startswith("---") for text in TEXTS.values())
    assert template("command.md").count("$ARGUMENTS") == 1


def test_every_identifier_is_a_tool_an_argument_or_one_of_their_values():
    tools = all_tools()
    known = {*tools, *TOPICS, *ROLES, *STATUSES, *PHASES, *ACTORS, *get_args(Mode)}
    known |= {name for tool in tools.values() for name in tool.arguments.model_fields}
    known |= {outcome for outcomes in OUTCOMES.values() for outcome in outcomes}
    known |= {"always_allow", "always_ask", "allow_list", "configured_needs_activation"}
    known |= {"last_strategy_delta", "snake_case", "retry_policy"}
    assert {
        (name, word) for name, word in quoted(r"[a-z]+(_[a-z]+)+") if word not in known
    } == set()


def test_every_config_key_exists_and_the_budgets_are_the_defaults():
    schema = Config.model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    for name, path in quoted(r"[a-z.]+([A-Z][a-z]+)+"):
        assert set(path.split(".")) <= keys, (name, path)
    stated = re.findall(r"\| `(max\w+)` +\| (\d+) +\|", doc_text("budgets"))
    defaults = Config().resolved()["loopPolicy"]
    assert dict(stated) == {key: str(n) for key, n in defaults.items() if key.startswith("max")}


def test_the_catalog_lists_every_tool_with_its_risk():
    rows = re.findall(r"^\| (`.*`) +\| (R\d) +\|", doc_text("tool_catalog"), flags=re.MULTILINE)
    listed = {name: risk for names, risk in rows for name in re.findall(r"\w+", names)}
    assert listed == {name: tool.risk for name, tool in all_tools().items()}


def test_every_command_and_flag_exists():
    top = typer.main.get_command(build_app())
    lines = quoted(r"harness .+")
    assert lines
    for name, line in lines:
        command, words = top, line.partition(" -- ")[0].split()[1:]
        while words and hasattr(command, "commands"):
            assert words[0] in command.commands, (name, line)
            command = command.commands[words.pop(0)]
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= flags, (name, line)


def test_every_topic_and_resource_exists():
    everything = "\n".join(TEXTS.values())
    named = re.findall(r"(?:[Tt]opic\s+`|docs show |\.harness-docs/)([a-z_]+)", everything)
    assert named
    assert set(named) <= set(TOPICS)
    assert {uri for _, uri in quoted(r"harness://[^<]+")} <= set(RESOURCES)


@pytest.mark.parametrize("name", [*BLOCKS, "skill.md", "command.md", "leader"])
def test_each_whole_path_has_the_tests_before_done_and_a_way_out(name):
    text = TEXTS[name]
    assert text.index("`harness test`") < text.index("`done`")
    assert "changelog" not in text  # Every branch would add a line there, and they would conflict.
    assert "`blocked`" in text and "progress_set_plan" not in text


@pytest.mark.parametrize("program", ["prettier", "markdownlint"])
def test_the_templates_pass_under_the_defaults_of(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    # A block has no title; where it is placed, a comment turns that rule off.
    arguments = ["--check", "**/*.md"] if program == "prettier" else ["**/*.md", "-i", "blocks"]
    folder = Path(prose.__file__).with_name("templates")
    result = subprocess.run([shutil.which(program), *arguments], cwd=folder, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def test_only_a_role_that_takes_the_place_of_the_rules_points_at_them():
    pointing = {
        resource.address.path: resource.fields[CONTENT]
        for client in CLIENTS
        for resource in client_prompts(client.prompts, full=True, with_block=False)
        if "the team's rules" in resource.fields[CONTENT]
    }
    assert set(pointing) == {f".codex/agents/{role}.toml" for role in ROLES}
    for text in pointing.values():
        assert "`.codex/config.toml`" in tomllib.loads(text)["developer_instructions"]


@pytest.fixture(params=["list", "files"])
def agent(request, root):
    config = {"scaffold": {"state": request.param}}
    cited = ("retries_on_503", "raises_the_last_error")
    tests = "".join(f"def test_{name}(): ...\n" for name in cited)
    config["testing"] = {"fastCommand": "git status"}
    write(root, {"harness.config.json": config, "tests/test_client.py": tests})
    cli(root, "setup", "--clients", "claude")
    with in_process(root, answer=True) as client:
        yield client


@pytest.mark.parametrize(
    ("spec", "evidence"), [("specs", "verification"), ("spec_author", "implementer")]
)
def test_an_agent_that_copies_the_examples_gets_a_feature_done(agent, spec, evidence):
    agent.data("harness_add", name="retry", sdd=True)
    agent.data("write_file", path="specs/retry/spec.md", content=examples(TEXTS[spec])[0])
    started = agent.data("harness_update", id="retry", status="in_progress")
    assert started["next"].index("its tests") < started["next"].index("`harness test`")
    agent.data("run_command", command="harness test")
    close = {"id": "retry", "status": "done", "evidence": examples(TEXTS[evidence])[0]}
    rejection, approval = examples(TEXTS["reviewer"])[0], examples(TEXTS["verification"])[1]
    assert "does not approve" in agent.error("harness_update", **close, review=rejection)
    assert agent.data("harness_update", **close, review=approval)["updated"]["status"] == "done"


def test_a_spec_that_nobody_could_be_asked_about_ends_up_waiting(root):
    with in_process(root) as agent:
        agent.data("harness_add", name="csv", sdd=True)
        agent.data("write_file", path="specs/csv/spec.md", content=examples(TEXTS["skill.md"])[0])
        assert "set spec_ready" in agent.error("harness_update", id="csv", status="in_progress")
        agent.data("harness_update", id="csv", status="spec_ready")
        assert "set spec_ready" not in agent.error("harness_update", id="csv", status="in_progress")
        assert "awaits_approval=1:csv" in agent.text("harness_status", mode="brief_minimal")


def test_the_next_session_is_led_along_the_same_path(agent):
    agent.data("harness_add", name="typo", start=True)
    brief = agent.data("harness_status", mode="brief_minimal")["startup_brief"]
    head = agent.data("read_file", path=re.search(r"next=read (\S+)", brief)[1])["content"]
    assert "last_strategy_delta" in head and "progress_set_plan" not in head
    assert head.index("its tests") < head.index("`harness test`")


def test_why_a_feature_is_blocked_reaches_the_person_and_the_next_session(agent, root):
    agent.data("harness_add", name="typo", start=True)
    assert "set blocked" in agent.error("harness_update", id="typo", status="done")
    agent.data("progress_next_step", content="Needs the API key")
    agent.data("harness_update", id="typo", status="blocked")
    assert re.search(r"blocked=\d+:typo", agent.text("harness_status", mode="brief_minimal"))
    assert "Needs the API key" in cli(root, "feature", "show", "typo").out
    agent.data("harness_add", name="other", start=True)
    assert "Needs the API key" in cli(root, "feature", "show", "typo").out
    assert "Needs the API key" not in cli(root, "feature", "show", "other").out


def test_the_loop_goes_as_its_topic_says(agent):
    def record(phase, outcome, **more):
        event = {"phase": phase, "actor": "leader", "outcome": outcome, "summary": phase}
        return agent.data("harness_loop_event", feature_id="retry", **event, **more)

    agent.data("harness_add", name="retry", start=True)
    record("plan", "success")
    record("execute", "tool_failure")
    record("analyze", "retry", progress_delta="partial")
    record("route_back", "retry", strategy_delta="Another way")
    record("blocked", "blocked")
    agent.data("harness_update", id="retry", status="in_progress")
    assert "`harness test`" in record("execute", "success")["next"]
    record("verify", "success")
    assert record("review", "approved")["recommended_feature_status"] == "done"
