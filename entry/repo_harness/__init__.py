"""The way in, and the only import name that an install of harness claims.

`cli`, `agent` and our other packages have names too common to take in a user's environment. They
lie in a folder of their own, which only the `harness` command puts on `sys.path`.
"""

import os
import sys


def code_folder() -> str:
    """Where the packages lie: inside this one in a wheel, and at the top of a checkout."""
    here = os.path.dirname(os.path.abspath(__file__))
    bundled = os.path.join(here, "packages")
    return bundled if os.path.isdir(bundled) else os.path.dirname(os.path.dirname(here))


def main() -> None:
    # First, so that a repo's own `cli.py` is not imported, even under `PYTHONPATH=.`.
    sys.path.insert(0, code_folder())
    from cli.start import start

    start(sys.argv[1:])
