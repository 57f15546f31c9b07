"""As `sitecustomize`, it writes down from which files a Python has loaded its modules."""

import atexit
import os
import sys


def _file_of(module: object) -> object:
    """Without `getattr`, which would load a lazy module."""
    try:
        return object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None


def _write_down(folder: str) -> None:
    files = [(name, _file_of(module)) for name, module in list(sys.modules.items())]
    lines = [f"{name}\t{file}\n" for name, file in files if isinstance(file, str)]
    try:
        with open(os.path.join(folder, f"imports-{os.getpid()}.tsv"), "ab") as out:
            out.write(os.fsencode("".join(lines)))
    except OSError:  # This process has outlived the run.
        return


def _step_aside() -> None:
    """Load the `sitecustomize` that Python would have found without this one."""
    here = os.path.dirname(__file__)
    position = sys.path.index(here)
    del sys.path[position]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
        sys.path.insert(position, here)


if __name__ == "sitecustomize":
    atexit.register(_write_down, os.path.dirname(os.path.dirname(__file__)))
    _step_aside()
