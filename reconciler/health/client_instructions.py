"""Say why our instructions do not reach a selected client, where setup could not see to it."""

from collections.abc import Iterator

from desired_state.clients.loading import SHARED_INSTRUCTIONS, Read
from desired_state.clients.model import Client
from desired_state.clients.registry import CLIENTS
from desired_state.clients.repo_files import RepoFiles
from reconciler.health.drift import reset_command
from reconciler.health.survey import Survey
from reconciler.plan import Why
from reconciler.repo_files import as_spelled, reader
from workspace.checks import check
from workspace.conditions import Condition


@check(Survey, when=lambda survey: survey.is_set_up)
def instructions_arrive(survey: Survey) -> Iterator[Condition]:
    """Notes at most: the cause can be a file that only this person has."""
    assert survey.config
    read = reader(survey.repo.root)
    pending = {write.path for write in survey.plan.writes}
    for client in CLIENTS:
        files = {*client.instruction_files, *client.hosts[0].repo_files}
        if client.name not in survey.config.scaffold.local_clients or files & pending:
            continue
        loaded = client.loaded_instructions(read)
        arriving = RepoFiles({file.path: file.text for file in loaded}.get)
        if not any(arriving.our_text(file.path) for file in loaded):
            cause, hint = _cause(survey, client, read)
            message = f"{client.hosts[0].title} does not get harness's instructions: {cause}"
            yield Condition(f"client.{client.name}.reach", "info", message, fix_hint=hint)
            continue
        leftover = _hiding_leftover(survey, client, read)
        if leftover:
            message = (
                f"{client.hosts[0].title} does not get {SHARED_INSTRUCTIONS}: "
                f"{leftover} hides it, and holds only an edited block of harness's"
            )
            hint = f"Move your edit to {SHARED_INSTRUCTIONS}, then run `{reset_command(leftover)}`."
            yield Condition(f"client.{client.name}.hidden", "info", message, fix_hint=hint)


def _hiding_leftover(survey: Survey, client: Client, read: Read) -> str | None:
    """A file that only an edit keeps, and that the client loads in place of AGENTS.md."""
    loaded = {file.path for file in client.loaded_instructions(read)}
    kept = (action.path for action in survey.plan.actions if action.why is Why.EDITED_UNWANTED)
    leftovers = (path for path in kept if path in loaded and not RepoFiles(read).team_text(path))
    return None if SHARED_INSTRUCTIONS in loaded else next(leftovers, None)


def _cause(survey: Survey, client: Client, read: Read) -> tuple[str, str]:
    loaded = client.loaded_instructions(read)
    for file in loaded:
        if file.cut:
            size = len(file.text.encode())
            return (
                f"it reads only the first {size:,} bytes of {file.path}",
                "Move the managed block to the top of the file, where it then stays.",
            )
    for name in client.instruction_files:
        spelled = as_spelled(survey.repo.root, name) if read(name) is None else name
        if spelled != name:
            return f"here it looks for {name}, not {spelled}", f"Run `git mv {spelled} {name}`."
    if loaded and loaded[0].path != SHARED_INSTRUCTIONS:
        name = loaded[0].path
        return (
            f"it reads {name} in place of {SHARED_INSTRUCTIONS}",
            f"Copy the managed block of {SHARED_INSTRUCTIONS} into {name}, or delete that file.",
        )
    return "no file that it reads has the managed block", "See scaffold.unmanaged."
