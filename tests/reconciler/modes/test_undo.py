"""`uninstall` gives back every file that the team had, with the edits made since."""

import os
import random

import pytest

from reconciler.reconcile import converge, prepare
from reconciler.request import Request
from tests.reconciler.modes.teams import PRIVATE, SECRET, fill, team_files
from tests.reconciler.scenes import cli, edit
from tests.reconciler.test_properties import CLIENTS, fail_at
from tests.support import commit_all, git, read_json, snapshot, write
from workspace.errors import FileError
from workspace.repo import Repo

SEEDS = range(int(os.environ.get("UNDO_SEEDS", "16")))
SKILL = "---\nname: charts\ndescription: Draws.\n---\n\nDraw.\n"
IMPORT, REPAIR, UNINSTALL = Request(importing=True), Request(), Request(remove=True)


def run(root, *requests):
    for request in requests:
        plan = converge(Repo(root), request)[0].plan
        assert not plan.is_blocked, [a for a in plan.actions if a.action == "blocked"]


def holders(root, text):
    return {path for path, data in snapshot(root).items() if text.encode() in data}


def some_request(rng):
    clients = tuple(rng.sample(CLIENTS, rng.randint(1, 4)))
    return rng.choice([IMPORT, IMPORT, REPAIR, Request(team=True), Request(set_clients=clients)])


@pytest.mark.parametrize("seed", SEEDS)
def test_any_mix_of_commands_is_undone_in_any_clone(root, seed):
    rng = random.Random(seed)
    fill(rng, root)
    before, secrets = team_files(root), holders(root, SECRET) | holders(root, PRIVATE)
    if rng.random() < 0.5:
        commit_all(root)
    run(root, *(some_request(rng) for _ in range(rng.randint(1, 3))))
    assert holders(root, SECRET) | holders(root, PRIVATE) <= secrets
    if rng.random() < 0.5:
        commit_all(root)
        git(root, "clone", "--quiet", "--depth", "1", root.as_uri(), root.with_name("clone"))
        before = {path: it for path, it in before.items() if path not in holders(root, PRIVATE)}
        root = root.with_name("clone")
    run(root, Request(remove=True, purge=rng.random() < 0.5))
    assert team_files(root) == before
    assert not (root / ".harness/originals").exists()


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_an_edit_of_any_source_reaches_each_file_that_had_its_text(root, seed):
    fill(random.Random(seed), root)
    had = set(holders(root, "WORDS") - holders(root, PRIVATE))
    run(root, IMPORT)
    saved = [read_json(path) for path in root.glob(".harness/originals/*")]
    moved = {
        p
        for each in saved
        for m in each.get("moves", ())
        for o in m["originals"]
        for p in o.get("files", ())
    }
    for path in root.glob(".agents/**/*.md"):
        path.write_bytes(path.read_bytes().replace(b"WORDS", b"WORDS, EDITED"))
    run(root, REPAIR, UNINSTALL)
    assert had <= holders(root, "WORDS") and had & moved <= holders(root, "WORDS, EDITED")


def test_an_edit_changes_only_its_own_line_of_the_original(root):
    originals = {
        "CLAUDE.md": "# Us\r\n\r\n[Style](docs/a.md) OLD\r\n",
        ".claude/commands/git/go.md": "---\nmodel:   opus # ours\n---\nShip $0. OLD\n",
        ".cursor/rules/tags.mdc": "---\ndescription: Use for: tags\n---\n\nOLD\n",
        ".codex/config.toml": 'developer_instructions = "OLD\\n"\nmodel = "m"\n',
        ".github/skills/charts/SKILL.md": f"{SKILL}OLD .github/skills/charts/run.sh\n",
    }
    write(root, originals | {"docs/a.md": "", ".claude/rules/same.md": "\nUntouched."})
    run(root, IMPORT)
    for path in holders(root, "OLD"):
        if path.startswith(".agents/"):
            edit(root / path, "OLD", "NEW")
    write(root, {".agents/skills/charts/new.sh": "ls\n", ".agents/skills/charts/.env": PRIVATE})
    write(root, {".gitignore": ".env\n"})
    run(root, REPAIR, UNINSTALL)
    after = {path: data.decode() for path, data in snapshot(root).items()}
    assert "NEW" in after[".codex/config.toml"] and after[".codex/config.toml"].count("NEW") == 1
    for path in originals.keys() - {".codex/config.toml"}:
        assert after[path] == originals[path].replace("OLD", "NEW")
    assert after[".claude/rules/same.md"] == "\nUntouched." and ".agents/rules/same.md" not in after
    assert "NEW" in after[".agents/rules/project.md"] and ".github/skills/charts/new.sh" in after
    assert holders(root, PRIVATE) == {".agents/skills/charts/.env"}


def test_newer_text_in_an_originals_place_stays(root):
    write(
        root,
        {"CLAUDE.md": "First.\n", ".claude/rules/a.md": "OLD\n", ".cursor/commands/b.md": "B\n"},
    )
    run(root, IMPORT)
    write(root, {"CLAUDE.md": "Second.\n\n", "README.md": "See .agents/commands/b.md\n"})
    edit(root / ".claude/rules/a.md", "OLD", "BY_HAND")
    commit_all(root)
    run(root, UNINSTALL)
    assert (root / "CLAUDE.md").read_text() == "First.\n\nSecond.\n\n"
    assert holders(root, "BY_HAND") == {".claude/rules/a.md"}
    assert ".agents/rules/a.md" in holders(root, "OLD")
    assert (root / ".agents/commands/b.md").exists()


@pytest.mark.parametrize(("then", "is_back"), [((), True), ((REPAIR,), False)])
def test_a_deleted_item_stays_deleted_once_a_repair_has_followed(root, then, is_back):
    write(root, {".claude/rules/a.md": "RULE\n"})
    run(root, IMPORT)
    (root / ".agents/rules/a.md").unlink()
    run(root, *then, UNINSTALL)
    assert (".claude/rules/a.md" in holders(root, "RULE")) is is_back
    assert holders(root / ".git/harness/backups", "RULE")


@pytest.mark.parametrize("then", [(), (Request(set_clients=("codex",)),)])
def test_a_skill_that_2_1_0_found_in_two_folders_stays_in_both(root, then):
    write(root, {f"{top}/skills/charts/SKILL.md": SKILL for top in (".agents", ".claude")})
    before = team_files(root)
    run(root, Request(team=True))
    inventory = read_json(root / ".harness/inventory.json")
    assert [record.pop("found") for record in inventory["resources"] if "found" in record] == [True]
    write(root, {".harness/inventory.json": inventory})
    run(root, REPAIR, *then, UNINSTALL)
    assert team_files(root) == before


@pytest.mark.parametrize("args", ['["mcp"]', '[ "mcp", "--repo-path", "." ]'])
def test_a_binding_written_by_hand_comes_back(root, args):
    write(
        root, {".codex/config.toml": f'[mcp_servers.harness]\ncommand = "harness"\nargs = {args}\n'}
    )
    before = team_files(root)
    run(root, REPAIR, Request(set_clients=("claude",)), UNINSTALL)
    assert team_files(root) == before


def test_a_command_that_2_1_0_imported_keeps_its_numbers_and_its_copy(root):
    write(root, {".claude/commands/a.md": "Placeholder.\n"})
    run(root, IMPORT)
    inventory = read_json(root / ".harness/inventory.json")
    for record in inventory["resources"]:
        record |= {"imported": True} if record["path"] == ".claude/commands/a.md" else {}
    next(root.glob(".harness/originals/*")).unlink()
    source = "---\nclients: [claude]\n---\nawk '{print $2}'\n"
    write(root, {".harness/inventory.json": inventory, ".agents/commands/a.md": source})
    run(root, REPAIR, UNINSTALL)
    assert holders(root, "print $1") == {".claude/commands/a.md"}


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("path", ["GEMINI.md", "CLAUDE.md"])
def test_instructions_that_2_1_0_imported_come_back_from_git(root, path, is_committed):
    write(root, {path: "# Ours\r\n\r\nTEAM_TEXT\r\n"})
    before = team_files(root)
    commit_all(root)
    run(root, IMPORT)
    next(root.glob(".harness/originals/*")).unlink()
    inventory = read_json(root / ".harness/inventory.json")
    for record in inventory["resources"]:
        is_stand_in = (path, record["path"]) == ("CLAUDE.md", ".claude/rules/project.md")
        record |= {"imported": True} if is_stand_in else {}
    write(root, {".harness/inventory.json": inventory})
    if is_committed:
        commit_all(root)
    run(root, REPAIR, UNINSTALL)
    assert team_files(root) == before


@pytest.mark.parametrize("failing", [IMPORT, UNINSTALL])
@pytest.mark.parametrize("number", [0, 1, 2])
def test_a_run_that_fails_halfway_can_be_repeated(root, failing, number):
    write(
        root,
        {
            "CLAUDE.md": "Ours.\n",
            ".claude/rules/a.md": "A",
            ".github/skills/charts/SKILL.md": SKILL,
        },
    )
    before = team_files(root)
    for request in (IMPORT, UNINSTALL):
        if request is failing:
            with pytest.MonkeyPatch.context() as patch, pytest.raises(FileError, match="No space"):
                fail_at(patch, number * (5 if failing is IMPORT else 1))
                run(root, request)
        run(root, request)
    assert team_files(root) == before


def test_saved_originals_cannot_lead_out_of_the_repo_and_damage_stops_the_uninstall(root):
    write(root, {".opencode/command/a.md": "A\n"})
    run(root, IMPORT)
    (saved,) = root.glob(".harness/originals/*")
    text = saved.read_text()
    for broken in (
        text.replace(".opencode/command/", "../"),
        text.replace("moves", 'moves": 1, "x'),
    ):
        saved.write_text(broken)
        before = snapshot(root.parent)
        assert cli(root, "uninstall", code=1).err and snapshot(root.parent) == before
    saved.write_text(text)
    assert prepare(Repo(root), UNINSTALL).plan.writes
