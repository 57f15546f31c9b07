"""`harness memory`: see, prune and share what agents remember."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import memory
from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from memory import jsonl, meaning
from memory.entries import Entry, EntryType
from workspace.repo import Repo, find_repo
from workspace.text import one_line

app = typer.Typer(help="Search, prune and share what agents remember.", no_args_is_help=True)

_PROBLEMS_SHOWN = 20
_DETAILS = ("why", "where", "learned", "topic_key", "session_key")


def _say_heading(entry: Entry) -> None:
    facts = "  ".join(filter(None, (one_line(entry.feature or "", 80), entry.timestamp[:10])))
    output.say(
        (f"#{entry.id}", "cyan"),
        f" [{entry.type}] ",
        (entry.headline, "bold"),
        (f"  {facts}", "dim"),
    )


def _count(number: int) -> str:
    return f"{number:,} {'memory' if number == 1 else 'memories'}"


@app.command()
def search(
    words: Annotated[
        list[str] | None, typer.Argument(help='Words, a question, word*, "a phrase" or a OR b.')
    ] = None,
    entry_type: Annotated[EntryType | None, typer.Option("--type", help="Only this type.")] = None,
    feature: Annotated[str | None, typer.Option(help="Any part of a feature's name.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="Show at most this many.")] = 10,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """List the best matches; without words, the newest memories."""
    repo, query = find_repo(repo_path, config), " ".join(words or ())
    hits = memory.search(repo, query, type=entry_type, feature=feature, limit=limit)
    problem = meaning.problem(repo)
    if problem:
        output.warning(f"Searched by words alone. {problem}")
    if as_json:
        output.print_json([hit.compact() for hit in hits])
        return
    if not hits:
        output.say("No memories match." if query or entry_type or feature else "No memories yet.")
    first_partial = next((hit for hit in hits if hit.partial), None)
    for hit in hits:
        if hit is first_partial:
            lead = "No memory has all of these words. The closest:"
            output.say((lead if hit is hits[0] else "Without all of the words:", "yellow"))
        _say_heading(hit.entry)
        output.say("    ", one_line(hit.entry.content, 160))


def _embed(repo: Repo, model: Path | None) -> int:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Embedding")

    def advance(done: int, total: int) -> None:
        bar.start()  # Not before: the download draws its own bar.
        bar.update(task, completed=done, total=total)

    try:
        return meaning.index(repo, model, advance)
    finally:
        if bar.live.is_started:
            bar.stop()


@app.command()
def index(
    model: Annotated[
        Path | None,
        typer.Option(help="A folder with model.onnx and tokenizer.json, in place of the download."),
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Go back to words alone.")] = False,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Turn on search by meaning: fetch a small sentence model once, and embed the memory."""
    repo = find_repo(repo_path, config)
    if off:
        meaning.turn_off(repo)
    count = 0 if off else _embed(repo, model)
    if as_json:
        output.print_json({"by_meaning": not off, "embedded": count})
    elif off:
        output.say("Searches go by words alone.")
    else:
        output.say(f"Embedded {_count(count)}. Searches now use meaning, for new memories too.")


@app.command()
def show(
    entry_id: Annotated[int, typer.Argument(metavar="ID")],
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Print one memory in full."""
    entry = memory.get(find_repo(repo_path, config), entry_id)
    if as_json:
        output.print_json(entry.full())
        return
    _say_heading(entry)
    output.say("\n", entry.content)
    details = {name: text for name, text in entry.texts.items() if name in _DETAILS}
    if entry.headline != entry.title:
        details["title"] = entry.title
    if details:
        output.say()
    for name, text in details.items():
        output.say((f"{name}: ", "dim"), text)


@app.command()
def forget(
    ids: Annotated[list[int], typer.Argument(metavar="ID...")],
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Delete memories for good. Their ids are not used again."""
    entries = memory.forget(find_repo(repo_path, config), ids)
    if as_json:
        output.print_json({"forgotten": [entry.full() for entry in entries]})
        return
    for entry in entries:
        output.say(f"Forgot #{entry.id} [{entry.type}] {entry.headline}")


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="Default: standard output.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Drop lines that only FILE has.")] = False,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Write every memory as sorted JSON lines, which a team can commit."""
    from memory import exchange

    repo = find_repo(repo_path, config)
    if file is None or str(file) == "-":
        entries = exchange.entries_to_share(repo)
        if as_json:
            output.print_json([entry.full() for entry in entries])
        else:
            sys.stdout.buffer.write(jsonl.render(entries).encode())
        return
    count = exchange.export_to(repo, file, force=force)
    if as_json:
        output.print_json({"exported": count, "path": str(file)})
    else:
        output.say(f"Wrote {_count(count)} to {file}.")


@app.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(help="An export, another memory.sqlite, or - for standard input.")
    ],
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Add the memories that are new. On a shared topic, the newer one wins."""
    from memory import exchange

    repo = find_repo(repo_path, config)
    source = (
        exchange.read_stream(sys.stdin.buffer) if str(file) == "-" else exchange.read_file(file)
    )
    counts = exchange.merge(repo, source.entries)
    if meaning.is_on(repo) and not meaning.problem(repo):
        _embed(repo, None)
    if as_json:
        skipped = [{"line": line, "cause": cause} for line, cause in source.problems.items()]
        output.print_json({**counts, "skipped": skipped})
    else:
        for line, cause in list(source.problems.items())[:_PROBLEMS_SHOWN]:
            output.warning(f"{file}:{line}: {cause}")
        output.say(
            f"Added {_count(counts['added'])}; {counts['updated']:,} updated, "
            f"{counts['unchanged']:,} already known, {len(source.problems):,} skipped."
        )
    if source.problems:
        raise typer.Exit(1)
