import sys
import threading

import pytest

from tests.ci.actions import Site


@pytest.fixture
def site():
    if sys.platform == "win32":
        pytest.skip("the steps are shell scripts")
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
