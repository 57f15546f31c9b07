"""`harness config`: read and change the settings."""

from pathlib import Path
from typing import Annotated

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from reconciler import config_edits
from workspace import files, json_text
from workspace.config.load import is_blank, load_config, unknown_keys
from workspace.config.model import Config
from workspace.repo import enclosing_root, find_repo, user_config_path

app = typer.Typer(help="Read and change harness.config.json.")

InRepo = Annotated[bool, typer.Option("--repo", help="The repo's file (the default in a repo).")]
Global = Annotated[bool, typer.Option("--global", help="Your own file, used outside any repo.")]
Key = Annotated[str, typer.Argument(help="A dotted key, such as testing.fastCommand.")]


class _Target:
    def __init__(
        self, in_repo: bool, is_global: bool, repo_path: Path | None, config: Path | None
    ) -> None:
        if is_global and (in_repo or repo_path or config):
            raise typer.BadParameter("cannot go with --repo or a path", param_hint="--global")
        in_repo = bool(in_repo or repo_path or config or enclosing_root(Path.cwd()))
        use_repo = in_repo and not is_global
        self.repo = find_repo(repo_path, config, user_config=False) if use_repo else None
        self.path = self.repo.config_path if self.repo else user_config_path()

    def first_text(self) -> str:
        return config_edits.first_config(self.repo.root if self.repo else None)

    def load(self) -> Config:
        config = self.repo.config() if self.repo else load_config(self.path)
        for sentence in unknown_keys(config):
            output.warning(f"{self.path}: {sentence}")
        return config


@app.callback(invoke_without_command=True)
def _without_subcommand(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command("help", hidden=True)
def show_help(context: typer.Context) -> None:
    print((context.parent or context).get_help())


@app.command()
def path(
    in_repo: InRepo = False,
    is_global: Global = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Print where the config is."""
    print(_Target(in_repo, is_global, repo_path, config).path)


@app.command()
def init(in_repo: InRepo = False, is_global: Global = False, repo_path: RepoPath = None) -> None:
    """Create the config, with the test commands that can be detected."""
    target = _Target(in_repo, is_global, repo_path, None)
    if not is_blank(target.path):
        output.say(f"{target.path} exists already.")
    else:
        comments = (files.read_text(target.path) or "").strip()
        files.write_atomic(target.path, f"{comments}\n{target.first_text()}".lstrip())
        output.say(f"Created {target.path}")


@app.command()
def show(
    in_repo: InRepo = False,
    is_global: Global = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    _as_json: AsJson = False,
) -> None:
    """Print the settings in force, defaults included, as JSON."""
    output.print_json(_Target(in_repo, is_global, repo_path, config).load().resolved())


@app.command()
def get(
    key: Key,
    in_repo: InRepo = False,
    is_global: Global = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
) -> None:
    """Print one setting: text as it is, anything else as JSON."""
    value = config_edits.get_key(_Target(in_repo, is_global, repo_path, config).load(), key)
    if isinstance(value, str) and not as_json:
        output.say(value)
    else:
        output.print_json(value)


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_key(
    key: Key,
    value: Annotated[str, typer.Argument(help="Text or JSON. null removes the key.")],
    in_repo: InRepo = False,
    is_global: Global = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Change one setting. The rest of the file stays as it is."""
    target = _Target(in_repo, is_global, repo_path, config)
    if target.repo:
        target.repo.require_no_lost_config()
    root = target.repo.root if target.repo else target.path.parent
    stored = config_edits.set_key(target.path, root, key, value, target.first_text)
    output.say(f"{key} = {json_text.compact(stored)}")
    if target.repo and key.startswith(("scaffold", "mcpServers", "gates.hooks")):
        output.say("Run `harness repair` to bring the repo in line.")
    if target.repo and key == "extends":
        output.say("Run `harness update` to fetch the presets.")
