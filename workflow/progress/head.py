"""`head_<name>.md`: the least that an agent needs to pick a feature up."""

from pathlib import Path

from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature, goal, label
from workflow.backlog.paths import SPEC_FILES
from workflow.backlog.store import Backlog, read_backlog
from workflow.gates.spec import Spec, spec_of
from workflow.loop.advice import WAY_OUT, next_action
from workflow.loop.reducer import LoopState
from workflow.loop.store import Loop, Loops
from workflow.progress.notes import in_style_of, write_markdown
from workspace import files, text
from workspace.config.testing import Testing
from workspace.errors import FileError
from workspace.repo import Repo

_LAYER_WORDS = {
    "smoke": "setup repair release binding frontend client bootstrap upgrade migraci scaffold "
    "init stdio",
    "contract": "doctor status simulate json contract resource tool cli output surface",
}


def refresh_head(repo: Repo) -> Path | None:
    """Bring the active feature's head file up to date, and return its path."""
    if active_feature(read_backlog(repo)) is None:
        return None  # Without taking the lock, which would make a folder.
    with repo.lock():
        backlog = read_backlog(repo)
        feature = active_feature(backlog)
        return write_head(backlog, feature, Loops(backlog).find(feature)) if feature else None


def write_head(backlog: Backlog, feature: Feature, loop: Loop | None) -> Path:
    path = backlog.places.progress_file("head", feature["name"])
    write_markdown(backlog.places, path, render_head(backlog, feature, loop))
    return path


def is_current(backlog: Backlog, feature: Feature, loop: Loop | None) -> bool:
    stored = files.read_bytes(backlog.places.progress_file("head", feature["name"])) or b""
    return stored == in_style_of(stored, render_head(backlog, feature, loop))


def render_head(backlog: Backlog, feature: Feature, loop: Loop | None) -> str:
    state = loop.state if loop else LoopState()
    spec, testing = _readable_spec(backlog, feature), _readable_testing(backlog.repo)
    fields = {
        "feature": label(feature),
        "goal": goal(feature),
        "loop": f"phase={state.phase} attempt={state.attempt_index} "
        f"review={state.review_round} next={state.next_actor}",
        "requirements_focus": ", ".join(spec.open_requirements or spec.requirements[:5]),
        "test_layer": _test_layer(feature, spec),
        "fast_command": testing.fast_command,
        "integration_command": testing.integration_command,
        "last_error": state.last_error_signature,
        "last_strategy_delta": state.last_strategy_delta,
        "next_action": next_action(feature, state),
    }
    blocks = [
        f"# Head — {text.one_line(feature['name'])}",
        _bullets(
            [f"{key}: {text.one_line(value or 'none', 500)}" for key, value in fields.items()]
        ),
        "## Minimal Files",
        _bullets(_minimal_files(backlog, feature["name"], spec)),
        "## Testing Guidance",
        _bullets(_testing_guidance(testing)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


# The gates and the checks report a broken spec or config. It must not also stop a loop event.
def _readable_spec(backlog: Backlog, feature: Feature) -> Spec:
    try:
        return spec_of(backlog.places, feature)
    except FileError:
        return Spec("", dict.fromkeys(SPEC_FILES, ""))


def _readable_testing(repo: Repo) -> Testing:
    try:
        return repo.config().testing
    except FileError:
        return Testing.model_construct()


def _test_layer(feature: Feature, spec: Spec) -> str:
    about = f"{feature['name']} {goal(feature)} {spec.texts.get('spec_summary.md', '')}".lower()
    for layer, words in _LAYER_WORDS.items():
        if any(word in about for word in words.split()):
            return layer
    return "unit"


def _minimal_files(backlog: Backlog, name: str, spec: Spec) -> list[str]:
    places, root = backlog.places, backlog.repo.root
    candidates = [
        root / "AGENTS.md",
        root / spec.folder / spec.overview,
        root / spec.folder / "tasks.md",
        root / ".harness-docs" / "verification.md",
        places.progress_file("impl", name),
        places.progress_file("review", name),
    ]
    return [backlog.repo.display(p) for p in candidates if p.is_file() and p.stat().st_size]


def _testing_guidance(testing: Testing) -> list[str]:
    return [
        "Write the failing test first, at the lowest layer that shows the behaviour.",
        "While you work, run the narrowest test that covers the change.",
        "To close, run `harness test` after your last edit, in a shell or with run_command."
        if testing.closing_commands or testing.suites
        else "No testing command is required to close; say how you checked the work.",
        WAY_OUT,
    ]
