"""Every code that a finding of the check can have. The manual's tables are written from this."""

from change_check.report import FindingKind

_NEEDS_PERSON = {
    "tests.removed": "A test was deleted, or it or its file was renamed so that no runner "
    "collects it.",
    "tests.skipped": "An existing test, its suite or its file has a new or altered skip, expected "
    "failure or build tag. A test that now opens with `return`, or whose table of cases was "
    "emptied, counts too.",
    "tests.focused": "The change adds `.only`, `fit` or `fdescribe`.",
    "tests.assertions_dropped": "A test has fewer assertions, or a helper has none left. "
    "`assert True` does not count, nor does an assertion under `if False`, after a `return`, or "
    "in a `try` that swallows its failure.",
    "tests.value_changed": "Only the literal values of an assertion were changed.",
    "tests.loosened": "A weaker check took an assertion's place. From strong to weak, the checks "
    "are: equal; a bound, a part or a pattern; true; and not null, of a type or unequal. Dropping "
    "an error's type or message, or one side of an `and`, counts too.",
    "tests.unread": "An edited test file is over 4 MiB, or has a line of over 100,000 characters.",
    "tests.script_changed": "The change edits what a testing command runs: a script, or the part "
    "of `package.json`, a Makefile or a justfile that the command reaches.",
    "tests.runner_config_changed": "The change edits the config of pytest, Jest, Vitest, Mocha, "
    "AVA, Playwright, Bun or Cargo, or Go's `TestMain`. A fixture in `conftest.py` is no finding "
    "unless it is `autouse`.",
    "gates.config_changed": "A key of `harness.config.json` was changed. You are free to turn a "
    "gate on, to drop a pattern from `notSecret`, and to change `agentRouting`, `mcpServers`, "
    "`toolsets`, and the `layout`, `state`, `content` and `hooks` of `scaffold`.",
    "gates.hook_changed": "The change edits a client's hooks, or `.harness/runtime/`.",
    "gates.preset_changed": "The change edits `.harness/presets/`.",
    "gates.job_changed": "The change edits a line that names harness in a CI file or a git hook's "
    "config, or lets that job be skipped or fail, as `when: manual` does. On GitHub this covers "
    "the steps that install harness, accept and check, but for their names, their job's `if`, "
    "`needs` and `continue-on-error`, and an `on:` that covers fewer pull requests.",
    "gates.rule_turned_off": "A declared linter or type checker now checks less: a rule was turned "
    "off or down, more is ignored, a limit was raised, or a new config file hides the old one.",
    "gates.coverage_lowered": "A coverage threshold in a config, a build file or a CI file was "
    "lowered or dropped, or it leaves more files out.",
    "base.no_config": "The base has no valid config, as with the pull request that sets "
    "harness up.",
    "trail.feature_vanished": "A feature was deleted.",
    "trail.sdd_removed": "A feature no longer needs a spec.",
    "trail.spec_rewritten": "The change edits the spec of a feature that the base had closed. "
    "OpenSpec's move to `changes/archive/` is no edit.",
    "trail.base_unreadable": "The base's backlog is broken.",
    "run.base_command_fails": "The change alters or drops a testing command, and the base's "
    "command fails on the new code.",
    "run.base_tests_fail": "The base's tests fail on the new code. The finding names them.",
    "run.base_already_fails": "The base's tests fail on the new code, but on the base's too.",
    "run.could_not_tell": "The tests do not work in a copy of the checkout, or no command runs the "
    "edited test files from it.",
    "proof.untested": "No test notices the change.",
    "proof.function": "No test notices a fault in a new function, and none shows the change as a "
    "whole.",
    "proof.requirement": "A requirement's own test was not seen to catch anything.",
    "proof.special_case": "The code treats its tests specially.",
    "proof.not_tried": "The time ran out before any test noticed the change, or the tests do not "
    "work in a copy.",
    "proof.manual": "A requirement was checked by hand. This finding needs neither `--run` nor an "
    "edit to source.",
    "proof.refactor_declared": "Along with other work, the change declares an open feature a "
    "refactor.",
}

_FAILS = {
    "trail.receipts": "A feature was closed without a well-formed receipt for each command that "
    "the base requires. If the receipts fit the commands that the change declares, this only "
    "needs a person.",
    "trail.approval": "A feature was started or closed though its spec has no valid approval, or "
    "the spec of one in progress was edited without a new approval.",
    "trail.evidence": "A feature was closed on incomplete evidence, or on a test that does not "
    "exist. Where `--run` learns which tests ran, the test must have run and passed.",
    "trail.no_feature": "Under `gates.requireFeature`, the change edits source and starts or "
    "closes no feature.",
    "trail.unreadable": "The backlog, a spec or evidence cannot be read.",
}

_BY_KIND: dict[FindingKind, dict[str, str]] = {"fails": _FAILS, "needs_person": _NEEDS_PERSON}

CODES = {
    code: (kind, meaning)
    for kind, meanings in _BY_KIND.items()
    for code, meaning in meanings.items()
}
