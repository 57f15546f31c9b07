"""Opening requests are answered from earlier replies, and no client can tell."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from mcp_server import reply_cache
from mcp_server.launch import locate
from mcp_server.reply_cache import open_cache
from tests.support import HARNESS, PROJECT, environment, harness, read_json, write
from workspace.repo import find_repo

pytestmark = pytest.mark.slow

LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
CALL = {"name": "inbox_list", "arguments": {}}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


def conversation(version="2025-11-25", client_version="1", first_id=0):
    client, common = {"name": "claude-code", "version": client_version}, {}
    if version in MODERN_PROTOCOL_VERSIONS:
        meta = {"protocolVersion": version, "clientInfo": client, "clientCapabilities": {}}
        common = {"_meta": {f"io.modelcontextprotocol/{key}": meta[key] for key in meta}}
        requests = [("server/discover", common)]
    else:
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
        requests = [("initialize", hello), ("notifications/initialized", {}), ("ping", {})]
    requests += [*((method, common) for method in LISTS), ("tools/call", CALL | common)]
    return [
        {"jsonrpc": "2.0", "method": method, "params": params}
        | ({} if method.startswith("notifications/") else {"id": number})
        for number, (method, params) in enumerate(requests, first_id)
    ]


def start(root, env=None):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([HARNESS, "mcp"], cwd=root, env=environment(**(env or {})), **pipes)


def exchange(server, messages):
    replies = []
    for message in messages:
        server.stdin.write(json.dumps(message).encode() + b"\n")
        server.stdin.flush()
        replies += [server.stdout.readline()] if "id" in message else []
    return replies


def talk(root, messages):
    """The reply lines of a whole session, which must write nothing else."""
    with start(root) as server:
        replies = exchange(server, messages)
        assert server.communicate()[0] == b"" and server.returncode == 0
    return replies


@pytest.fixture
def without_sdk(tmp_path):
    """The environment of a server whose SDK never finishes loading."""
    write(tmp_path, {"slow/mcp/__init__.py": "import time\ntime.sleep(100)\nraise SystemExit(3)"})
    return {"PYTHONPATH": str(tmp_path / "slow")}


def early(root, messages, env):
    with start(root, env) as server:
        try:
            return exchange(server, messages)
        finally:
            server.kill()


def cache_of(root):
    return open_cache(str(root), str(root / "harness.config.json"))


def cache_files(home):
    return list(home.glob("**/repo-harness/**/replies/*"))


@pytest.mark.parametrize("version", [*HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS, "9"])
def test_early_replies_are_the_sdks_own_byte_for_byte(root, without_sdk, version):
    messages = conversation(version)
    from_sdk = talk(root, messages)
    assert all(b'"result"' in reply for reply in from_sdk)
    assert early(root, conversation(version, "2")[:-1], without_sdk) == from_sdk[:-1]


@pytest.mark.parametrize("version", ["2025-06-18", *MODERN_PROTOCOL_VERSIONS])
def test_each_config_has_its_own_replies_and_the_sdk_takes_over(root, without_sdk, version):
    messages, from_sdk = conversation(version), {}
    for config in ('{"toolsets": ["inbox"]}', '{"toolsets": ["inbox", "repo"]}', "{"):
        write(root, {"harness.config.json": config})
        from_sdk[config] = talk(root, messages)
    assert len({tuple(replies) for replies in from_sdk.values()}) == 3
    for config, replies in from_sdk.items():
        write(root, {"harness.config.json": config})
        assert early(root, messages[:-1], without_sdk) == replies[:-1]
    assert talk(root, messages) == replies


def test_what_was_never_answered_so_is_left_to_the_sdk(root):
    hello, initialized, _, tools, *_, call = conversation()
    talk(root, conversation())
    [refused, accepted] = talk(root, [hello | {"params": {"protocolVersion": 1}}, hello])
    assert "error" in json.loads(refused) and "result" in json.loads(accepted)
    assert "error" in json.loads(talk(root, [tools])[0])
    piped = [hello, initialized, tools | {"id": "a"}, call]
    lines = harness(root, "mcp", stdin="".join(json.dumps(each) + "\n" for each in piped)).stdout
    assert [json.loads(line)["id"] for line in lines.splitlines()] == [0, "a", call["id"]]


def test_a_damaged_or_unwritable_cache_gives_the_ordinary_start(root, home):
    expected = talk(root, conversation())
    [path] = cache_files(home)
    whole = path.read_bytes()
    for damaged in (whole[:900], b"", b"\xff\n{", whole.replace(b"inbox_list", b"inbox_lost")):
        path.write_bytes(damaged)
        assert not cache_of(root)._results
    assert talk(root, conversation()) == expected and cache_of(root)._results
    shutil.rmtree(path.parent)
    path.parent.write_text("a file where the folder should be")
    assert talk(root, conversation()) == expected


def test_replies_of_other_code_are_not_used(root, home, tmp_path, monkeypatch):
    talk(root, conversation())
    [path] = cache_files(home)
    modules = {Path(name) for name in json.loads(path.read_bytes().partition(b"\n")[2])["modules"]}
    assert PROJECT / "mcp_server/tools/files.py" in modules
    assert Path(sys.modules["mcp_types"].__file__) in modules

    write(tmp_path, {"sdk.py": "one"})
    monkeypatch.setattr(sys.modules["mcp_types"], "__file__", str(tmp_path / "sdk.py"))
    cache_of(root).put("key", "reply")
    assert cache_of(root).get("key") == "reply"
    write(tmp_path, {"sdk.py": "another"})
    assert cache_of(root).get("key") is None


def test_a_later_reply_keeps_the_modules_that_earlier_ones_came_from(root, home):
    hello, initialized, _, tools, prompts, *_ = conversation()
    talk(root, [hello, initialized, tools])
    [path] = cache_files(home)
    assert b"prompts/list" not in path.read_bytes()
    talk(root, [hello, initialized, prompts])  # This server never loads the tools.
    stored = json.loads(path.read_bytes().partition(b"\n")[2])
    assert len(stored["results"]) == 3
    assert str(PROJECT / "mcp_server/tools/files.py") in stored["modules"]


def test_a_reply_is_not_kept_once_the_config_has_changed_under_it(root):
    cache = cache_of(root)
    write(root, {"harness.config.json": {}})
    cache.put("key", "reply")
    (root / "harness.config.json").unlink()
    assert cache_of(root).get("key") is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs XDG_CACHE_HOME")
def test_no_cache_from_a_repo_or_from_another_install_is_used(root, home, tmp_path, monkeypatch):
    cache_of(root).put("key", "reply")
    shutil.copytree(home / ".cache", root / "cache")
    shutil.copytree(home / ".cache", tmp_path / "cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(root / "cache"))
    assert cache_of(root) is None
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert cache_of(root).get("key") == "reply"
    monkeypatch.setattr(reply_cache, "__file__", shutil.copy2(reply_cache.__file__, tmp_path))
    assert cache_of(root).get("key") is None


def test_the_cache_stays_small(root, home):
    for number in range(55):
        write(root, {"harness.config.json": {"version": number}})
        cache_of(root).put("key", "reply")
    assert len(cache_files(home)) == 50


@posix_only
def test_a_client_that_leaves_before_the_sdk_is_there_is_verified(root, without_sdk):
    harness(root, "setup")
    talk(root, conversation())
    (records := root / ".harness/metrics/client-verifications.json").unlink()
    with start(root, without_sdk) as server:
        exchange(server, conversation()[:-1])
        server.send_signal(signal.SIGTERM)
        assert server.wait(60) == 0
    assert list(read_json(records)["verifications"]) == ["claude-code"]


def test_the_early_start_finds_the_config_that_the_server_uses(root, monkeypatch):
    write(root, {"a/b/file": "", "inner/harness.config.json": {}, "other.json": {}})
    for folder in (root, root / "a/b", root / "inner"):
        monkeypatch.chdir(folder)
        for flags in ((None, None), ("..", None), (None, f"{root}/other.json")):
            repo = find_repo(*(flag and Path(flag) for flag in flags))
            place = locate(*flags)
            assert (place.root, place.config) == (str(repo.root), os.fspath(repo.config_path))
    monkeypatch.setenv("HARNESS_CONFIG", f"{root}/other.json")
    assert locate(None, None).config == str(find_repo().config_path)
    assert "not a folder" in harness(root, "mcp", "--repo-path", "absent", code=1).stderr
    assert "--client" in harness(root, "mcp", "--help").stdout


def test_pydantics_default_is_changed_for_the_sdks_import_alone():
    script = """
from pydantic import BaseModel
from mcp_server.stdio import import_sdk
import_sdk()
from mcp_types import Tool
class Later(BaseModel):
    name: str
assert BaseModel.model_config == {} and Later.__pydantic_complete__
assert not Tool.__pydantic_complete__, "the change has no effect any more: remove it"
assert Tool(name="a", input_schema={"type": "object"}).name == "a"
"""
    subprocess.run([sys.executable, "-c", script], cwd=PROJECT, check=True)
