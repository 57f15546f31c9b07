"""A checkout's rules as one small file, which holds while the files behind it stay as they are."""

import os
import sys

from workspace import roots, stamps
from workspace.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from desired_state.clients.hook_protocols import Wire
    from reconciler.protection import Protection

    CodedWords = tuple[str, str]  # a reason code, and the words for the agent

    class Rules(TypedDict):
        seal: list[object]
        stamps: dict[str, stamps.Stamp | None]
        wires: dict[str, Wire]  # by client
        clients: list[str]  # those that have hooks of their own here
        is_on: bool  # `gates.hooks`
        gives_brief: bool  # that, or `scaffold.hooks`
        is_partial: bool  # some of the files behind it have no stamp
        verdicts: "Verdicts | None"  # None while the config is broken

    class Verdicts(TypedDict):
        protection: Protection
        source: str  # a pattern
        spec_roots: list[str]
        refusal: CodedWords | None  # of any edit to source
        has_active: bool
        specs: dict[str, CodedWords | None]  # by a spec's file: for the conversation that wrote it


FILE_NAME = "rules.json"


def seal(root: str) -> list[object]:
    """Ties the file to this checkout and this install of harness.

    The reader names these inputs, and not the file. No clone or archive can set an inode number,
    so a file that came with one never matches.
    """
    config = stamps.read(os.path.join(root, roots.CONFIG_NAME))
    return [VERSION, sys.hexversion, stamps.read(__file__), root, config]
