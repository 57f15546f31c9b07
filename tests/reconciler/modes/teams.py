"""Generated repos whose client folders people filled before harness came."""

import json
import os

from tests.reconciler.content.team import PNG
from tests.support import write

SECRET = "ghp_" + "a1B2c3" * 6
PRIVATE = "IGNORED_WORDS"
SKILL_FOLDERS = [f"{top}/skills" for top in (".agents", ".claude", ".github", ".cursor", ".codex")]
TEXTS = {
    ".claude/rules/{}.md": ["", "---\npaths: ['src/**']  # ours\n---\n"],
    ".claude/rules/web/{}.md": [""],
    ".claude/commands/{}.md": ["", "---\nallowed-tools: Read\n---\n", "Use $0 and $1.\n", "$1\n"],
    ".claude/agents/{}.md": [
        "---\ndescription: A\n---\n",
        "---\ndescription: A\ntools: Read\n---\n",
    ],
    ".cursor/rules/{}.mdc": ["", "---\nglobs: *.ts\n---\n", "---\ndescription: For: tags\n---\n"],
    ".cursor/commands/{}.md": [""],
    ".github/instructions/{}.instructions.md": ['---\napplyTo: "**/*.py"\n---\n\n'],
    ".github/prompts/{}.prompt.md": ["", "---\ntools: [search]\n---\n"],
    ".opencode/agent/{}.md": ["---\ndescription: O\n---\n"],
    ".agents/rules/{}.md": [""],
    ".agents/commands/{}.md": [""],
}
INSTRUCTIONS = [
    "CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
]
SERVERS = {
    ".mcp.json": ("mcpServers", {"command": "db", "args": []}),
    ".vscode/mcp.json": ("servers", {"command": "db", "cwd": "x"}),
    ".cursor/mcp.json": ("mcpServers", {"type": "streamable-http", "url": "https://x.test/mcp"}),
    "opencode.json": ("mcp", {"type": "local", "command": ["db"]}),
}
CODEX_SETTINGS = ['"Be brief."  # ours', "'''\nBe brief.\n\n  Really.'''", '"""Be \\\n  brief."""']


def _saved(rng, text):
    """As some editor leaves it."""
    text = rng.choice([text, text, text.rstrip("\n"), f"{text}\n \n"])
    line_end = rng.choice(["\n", "\n", "\n", "\r\n", "\r\n", "\r"])
    return rng.choice(["", "", "", "\ufeff"]) + text.replace("\n", line_end)


def _body(rng, name):
    extra = [
        "",
        "",
        "[Style](../../docs/style.md), año, under $5.\n",
        "See .cursor/skills/red/run.sh\n",
    ]
    return f"# {name}\n\nWORDS of {name}.\n{rng.choice(extra)}"


def _skill(rng, root, name):
    body = _body(rng, name)
    for folder in rng.sample(SKILL_FOLDERS, rng.randint(1, 3)):
        key = rng.choice(
            ["", "", "", "disable-model-invocation: true\n", "model: opus\n", "license: MIT\n"]
        )
        text = f"---\nname: {name}\ndescription: D\n{key}---\n\n{body}" + rng.choice(
            ["", "", "", "More.\n"]
        )
        contents = {"SKILL.md": text.replace("\n", rng.choice(["\n", "\n", "\r\n"]))}
        contents |= {"art/logo.png": PNG, "run.sh": "ls\n", "empty": "", "old.txt": b"a\xf1o\n"}
        contents |= rng.choice([{}, {}, {}, {".env": PRIVATE}, {"more.md": "More.\n"}])
        write(root / folder / name, contents)
        (root / folder / name / "run.sh").chmod(rng.choice([0o755, 0o755, 0o644]))


def _link(root, path, target):
    if os.name != "nt" and not os.path.lexists(root / path):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(target)


def fill(rng, root):
    write(root, {".gitignore": ".env\nmine.md\n", "docs/style.md": "Style.\n"})
    for name in ("red", "blue")[: rng.randint(0, 2)]:
        _skill(rng, root, name)
    bodies = {name: _body(rng, name) for name in ("one", "two")}
    for pattern in rng.sample(sorted(TEXTS), rng.randint(0, 5)):
        name = rng.choice(sorted(bodies))
        body = rng.choice([bodies[name], bodies[name], _body(rng, pattern)])
        write(root, {pattern.format(name): _saved(rng, rng.choice(TEXTS[pattern]) + body)})
    for path in rng.sample(INSTRUCTIONS, rng.choice([0, 1, 1, 1, 2])):
        write(
            root,
            {path: _saved(rng, rng.choice(["Our WORDS.\n", "WORDS, [style](docs/style.md)\n"]))},
        )
    for path in rng.sample(sorted(SERVERS), rng.randint(0, 2)):
        parent, entry = SERVERS[path]
        servers = {"web" if "url" in entry else "db": entry, "paid": entry | {"env": {"T": SECRET}}}
        write(root, {path: json.dumps({parent: servers}, indent=rng.choice([None, 2, "\t"]))})
    setting = rng.choice(CODEX_SETTINGS)
    by_hand = '{"command": "uvx", "args": [ "repo-harness", "mcp" ]}'
    rare = {
        ".codex/config.toml": f'developer_instructions = {setting}\nk = "{SECRET}"\n',
        ".gemini/commands/sum.toml": "# ours\nprompt = '''\nSum WORDS {{args}}'''\n",
        ".gemini/settings.json": '{"mcpServers": {"harness": ' + by_hand + "}}",
        ".claude/rules/mine.md": PRIVATE,
        ".claude/rules/deploy.md": f"Use {SECRET}\n",
    }
    write(root, {path: text for path, text in rare.items() if rng.random() < 0.3})
    links = [("CLAUDE.md", "AGENTS.md"), (".claude/skills", "../.agents/skills")]
    for path, target in (link for link in links if rng.random() < 0.2):
        if (root / path).parent.joinpath(target).resolve().exists():
            _link(root, path, target)


def team_files(root):
    """Each link's target, and each file's bytes and run bit, but for harness's state."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", ".harness")]
        for path in (root / folder / name for name in (*folders, *names)):
            name = path.relative_to(root).as_posix()
            if path.is_symlink():
                found[name] = os.readlink(path)
            elif path.is_file() and name != "harness.config.json":
                found[name] = (path.read_bytes(), os.access(path, os.X_OK))
    return found
