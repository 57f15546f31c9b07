"""What the actions on one feature share for as long as this run holds its lock."""

from collections.abc import Callable

from runner.branches import Branch
from runner.commands import Commands, what_failed
from runner.context import RunContext
from runner.footing import wanted_footing
from runner.history import Footing
from runner.items import WorkItem
from runner.joint_tests import JOINT_KEY, JointTests
from runner.logs import Logs
from runner.next_step import BranchRecord
from runner.results import FeatureRun, PauseError, Stop
from runner.worktrees import Worktree
from workspace import text

Watch = Callable[[FeatureRun], None]  # Called from the jobs' threads.

PARENTS_CLASH = "The branches that it builds on do not go together."


class Job:
    def __init__(
        self,
        context: RunContext,
        item: WorkItem,
        run: FeatureRun,
        *,
        port: int,
        joint_tests: JointTests,
        watch: Watch,
    ) -> None:
        self.context, self.clone, self.limits = context, context.clone, context.limits
        self.item, self.run = item, run
        self.tree = Worktree(self.clone, item.key)  # the agent's; made when it is first needed
        variables = {"HARNESS_FEATURE": item.feature["name"], "HARNESS_PORT": str(port)}
        token, cancel = self.limits.token, self.limits.cancel
        self.commands = Commands(self.clone, item.key, token, cancel, variables)
        self.logs = self.commands.logs
        self._joint_tests, self._watch = joint_tests, watch

    def observe(self) -> BranchRecord:
        return self.context.observer.observe(own=self.item).of(self.item)

    def branch(self, seen: BranchRecord) -> Branch:
        return Branch(self.clone, self.context.remote, seen)

    def show(self, stage: str | None) -> None:
        self.run.stage = stage
        self.logs.save(self.run)
        self._watch(self.run)

    def footing_for(self, seen: BranchRecord) -> Footing:
        """Raises `PauseError` where its parents clash, which the merge order then mends."""
        footing = wanted_footing(self.clone, seen)
        is_new = footing and footing.onto not in (footing.base, *footing.parents.values())
        if footing is None or (
            is_new and self._joint_tests.failure(footing.onto, self.limits.cancel)
        ):
            raise PauseError(PARENTS_CLASH)
        return footing

    def wait_for_an_agent(self) -> None:
        """Raises `PauseError` where none may start in this run."""
        if self.limits.seconds_to_wait:
            self.show(f"waiting {self.limits.seconds_to_wait:.0f} s for the rate limit")
        self.limits.check_before_agent()

    def require_sound_base(self, seen: BranchRecord) -> None:
        """A feature that the person named may be the fix, and so may a `done` parent."""
        if seen.parents or self.item.branch in self.context.observer.named:
            return
        if not self._joint_tests.has_seen_the_base:
            self.show("testing the base")
        fault = self._fault_of_the_base()
        if fault:
            self.limits.no_more_agents = Stop("base", fault)
            raise PauseError(fault)

    def _fault_of_the_base(self) -> str | None:
        or_name_it = "or name the feature that does: `harness run FEATURE`."
        errors = self._joint_tests.base_errors(self.limits.cancel)
        if errors:
            said = text.listed((text.one_line(e.message).removesuffix(".") for e in errors), 2)
            return (
                f"`harness verify` already fails on the base, so no branch could pass: {said}. "
                f"Mend that with `{errors[0].fix_command or 'harness doctor'}` and commit, "
                f"{or_name_it}"
            )
        failure = self._joint_tests.failure(self.clone.base, self.limits.cancel)
        if failure is None:
            return None
        logs = self.clone.repo.display(Logs(self.clone.repo, JOINT_KEY).folder)
        return (
            f"The tests already fail on the base: {what_failed(failure)} See {logs}/. "
            f"Mend them, {or_name_it}"
        )
