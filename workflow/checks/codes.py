"""Every code that a check of the workflow can report. The manual's table is written from this."""

_FAILS = {
    "workflow.feature_list.valid": "The backlog is malformed or holds conflict markers.",
    "workflow.feature_history.valid": "The history is malformed or holds conflict markers.",
    "workflow.progress.valid": "A file of notes cannot be read or holds conflict markers.",
    "workflow.ids.unique": "An id is used twice. `repair` mends it.",
    "workflow.close.finished": "A close is unfinished. `repair` mends it.",
    "workflow.state.format": "A [migration](team.md#migrating) was cut short. State in another "
    "format than the config's only warns.",
    "workflow.single_in_progress": "A branch has two features in progress.",
    "workflow.dependencies": "A dependency is unknown, circular, or not done though its feature "
    "has started. A cancelled one only warns.",
    "workflow.specs": "A needed spec is incomplete.",
    "workflow.approval": "A spec's approval is missing or void. Under `merged`, a clone with no "
    "default branch only warns.",
    "workflow.receipts": "A closed feature has no receipt of a passing test run.",
    "workflow.evidence": "A closed feature with a spec lacks evidence.",
    "loop.file.valid": "A loop's file is malformed or holds conflict markers.",
    "loop.active.missing": "A feature in progress has no loop. `repair` starts one.",
    "loop.feature.inconsistent_terminal": "A loop has ended while its feature is in progress, or a "
    "feature was closed with its budget spent.",
}
_WARNS = {
    "workflow.testing.declared": "A feature can close without a test run.",
    "workflow.names.unique": "Two features have one name, and so share a spec and evidence.",
    "workflow.merge_conflicts": "Two merged branches changed a feature in different ways.",
    "loop.feature.terminal_open": "A feature is done or blocked, but its loop is open.",
    "loop.budget.exhausted": "A feature is on its last attempt.",
    "loop.retry.strategy_delta_missing": "The same error was retried with no new strategy.",
}

CODES = {
    **{code: ("Fails", meaning) for code, meaning in _FAILS.items()},
    **{code: ("Warns", meaning) for code, meaning in _WARNS.items()},
}
