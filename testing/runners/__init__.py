"""One module for each test runner: how harness hears its tests, and runs a part of them."""
