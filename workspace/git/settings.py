"""Git's config and version."""

from pathlib import Path

from workspace.git.command import fields, line, output, require


def version() -> str:
    return line(Path(), "--version") or "git is not installed"


def setting(root: Path, key: str) -> str | None:
    """The value that applies in this repo, from any of git's config files."""
    return (output(root, "config", key) or b"").decode(errors="replace").strip() or None


def switch(root: Path, key: str, default: bool) -> bool:
    """A setting that is on or off, in any of the spellings that git takes."""
    value = line(root, "config", "--type=bool", key)
    return default if value is None else value == "true"


def local_section(root: Path, section: str) -> dict[str, str]:
    """The keys of one section in the repo's own config."""
    rows = fields(output(root, "config", "--local", "--null", "--list"))
    pairs = (row.partition("\n") for row in rows)
    return {key: value for key, _, value in pairs if key.startswith(f"{section}.")}


def set_local(root: Path, key: str, value: str) -> None:
    require(root, "config", "--local", key, value)


def remove_local_section(root: Path, section: str) -> None:
    require(root, "config", "--local", "--remove-section", section)
