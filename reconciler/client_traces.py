"""Which clients a repo or this machine shows signs of."""

import os
import shutil
from pathlib import Path

from desired_state.clients.registry import CLIENTS
from desired_state.clients.surroundings import find_user_folders
from workspace.config.model import ClientName


def clients_in_use(root: Path) -> dict[ClientName, str]:
    """Each with the first sign of it, in words."""
    user, found = find_user_folders(), {}
    for client in CLIENTS:
        traces = client.traces
        signs = [
            *(f"{name} in this repo" for name in traces.in_repo if os.path.exists(root / name)),
            *(f"{name} on PATH" for name in traces.programs if shutil.which(name)),
            *("your settings" for path in traces.in_home(user) if os.path.exists(path)),
        ]
        if signs:
            found[client.name] = signs[0]
    return found
