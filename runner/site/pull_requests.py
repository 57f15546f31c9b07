"""`harness run --pr`: read the pull requests before the work, and bring them up to date after."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from hosting.model import Discussion, FailedCheck, Proposal, PullRequest, Site, SiteError
from runner.history import ChangeRequest
from runner.items import WorkItem
from runner.next_step import BranchRecord
from runner.observe import TAKEN, BranchRecords, Observer
from runner.page import ReviewPage, as_markdown, page_of
from runner.remote import RemoteError
from runner.results import FeatureRun, PullRequestLink
from runner.screening import quoted_safely, without_secrets
from runner.site import decisions, replies, steering
from runner.site.decisions import Wanted
from workspace import git

_CLOCKS_MAY_DIFFER = timedelta(days=1)


class Due(NamedTuple):
    """What one pull request lacks."""

    page: ReviewPage
    replies: dict[str, str]


class PullRequests:
    """Of one run. All that it holds was read in that run, from the site or from git."""

    def __init__(self, site: Site, observer: Observer) -> None:
        """Raises where the token cannot read the repo, or the remote lacks the base."""
        assert observer.remote
        self._site, self._observer, self._clone = site, observer, observer.clone
        default = site.default_branch()
        self._base = self._clone.base_branch or default
        self._base_tip = observer.remote.fetch_base(self._base)
        self._budget = self._clone.config.hosting.check_attempts
        self._pulls: dict[str, PullRequest] = {}  # by branch
        self._left_alone: set[str] = set()
        self._said: dict[int, Discussion] = {}
        self._still_failing: dict[str, list[FailedCheck]] = {}
        self._since: datetime | None = None

    @property
    def warnings(self) -> list[str]:
        if git.is_ancestor(self._clone.top, self._clone.base, self._base_tip):
            return []
        return [
            f"HEAD has commits that the remote's {self._base} lacks, and each pull request will "
            "show them. Run `git push` first."
        ]

    def require_rights(self) -> None:
        self._site.require_rights(with_checks=self._budget > 0)

    def read(self, items: Sequence[WorkItem]) -> None:
        """Tell the observer which features to leave alone, and what is asked of the others."""
        now = self._observer.observe()
        records = [seen for seen in map(now.of, items) if seen.tip or not seen.obstacle]
        self._since = _added_since(items)
        self._find_pulls(records)
        followed = [
            (self._pulls[seen.item.branch], seen)
            for seen in records
            if self._open_one(seen) and seen.tip and not seen.obstacle and not seen.held
        ]
        pulls = [pull for pull, seen in followed]
        self._said = self._site.discussions(pulls)
        checked = {pull.head for pull, seen in followed if decisions.follows_checks(pull, seen)}
        failed = self._site.failed_checks(checked) if self._budget else []
        for pull, seen in followed:
            own = [each for each in failed if each.commit == pull.head]
            self._observer.asked[seen.item.branch] = self._new_requests(pull, seen, own)

    def _find_pulls(self, records: Sequence[BranchRecord]) -> None:
        by_branch = defaultdict(list)
        branches = {seen.item.branch for seen in records}
        for pull in self._site.pull_requests(branches, self._since) if branches else ():
            by_branch[pull.branch].append(pull)
        for seen in records:
            branch = seen.item.branch
            found = decisions.current_one(by_branch[branch], seen.item, self._site.may_write)
            if found is None:
                continue
            why = decisions.why_left_alone(found, seen, awaits_a_pull=self._awaits_a_pull(found))
            if why:
                self._observer.set_aside[branch] = why
                self._left_alone.add(branch)
            if why or found.state == "open":
                self._pulls[branch] = found

    def _awaits_a_pull(self, pull: PullRequest) -> bool:
        """A merge that this clone does not even know of came after its fetch."""
        top, commit = self._clone.top, pull.merge_commit
        if commit is None or pull.target != self._base:
            return False
        if git.commit_id(top, commit) is None:
            assert self._observer.remote
            self._base_tip = self._observer.remote.fetch_base(self._base)
        is_on_remote = git.is_ancestor(top, commit, self._base_tip)
        return is_on_remote and not git.is_ancestor(top, commit, self._clone.base)

    def _open_one(self, seen: BranchRecord) -> PullRequest | None:
        pull = self._pulls.get(seen.item.branch)
        return pull if pull and pull.state == "open" else None

    def _new_requests(
        self, pull: PullRequest, seen: BranchRecord, failed: list[FailedCheck]
    ) -> list[ChangeRequest]:
        recorded = seen.history.requests(seen.item.branch)
        known = {each.id for each in recorded}
        asked = steering.requests_in(pull.number, self._said[pull.number], self._site.may_write)
        new = [each for each in asked if each.id not in known]
        if failed and steering.checks_in_a_row([*recorded, *new]) >= self._budget:
            self._still_failing[seen.item.branch] = failed
        elif failed:
            new.append(steering.check_request(pull.number, failed, self._site.log_of))
        return [each._replace(text=without_secrets(self._clone, each.text)) for each in new]

    def due(self, now: BranchRecords, item: WorkItem) -> Due | None:
        """None where the pull request is as it should be, or is not this run's to touch."""
        seen = now.of(item)
        if not self._is_ours_to_publish(seen):
            return None
        page, pull = self._page_of(seen), self._open_one(seen)
        wanted = self._wanted(now, seen, page, pull)
        is_outdated = wanted is not None and decisions.differs(pull, wanted)
        missing = self._missing_replies(pull, seen, page) if pull else {}
        return Due(page, missing) if is_outdated or missing else None

    def _page_of(self, seen: BranchRecord) -> ReviewPage:
        page = page_of(self._clone, seen)
        failed = self._still_failing.get(seen.item.branch, ())
        if not any(each.commit == seen.tip for each in failed):
            return page
        page.run.findings.append(replies.checks_still_fail(failed))
        return page._replace(fails_on_site=True)

    def _is_ours_to_publish(self, seen: BranchRecord) -> bool:
        branch = seen.item.branch
        has_a_result = seen.history.latest("Result") is not None
        is_pushed = seen.tip is not None and seen.tip == seen.remote
        is_anothers = seen.obstacle == TAKEN or (seen.held and not seen.checked_out_in)
        is_no_matter = seen.obstacle and branch not in self._observer.set_aside
        is_left = branch in self._left_alone or self._observer.asked.get(branch)
        return has_a_result and is_pushed and not (is_anothers or is_no_matter or is_left)

    def _stands_on_a_merged_one(self, now: BranchRecords, seen: BranchRecord) -> bool:
        """Until HEAD has that merge, what the branch says of itself is out of date."""
        return any(
            (parent.branch in self._pulls and self._pulls[parent.branch].state == "merged")
            or self._stands_on_a_merged_one(now, now.of(now.item_on(parent.branch)))
            for parent in seen.parents
            if parent.tip
        )

    def _wanted(
        self, now: BranchRecords, seen: BranchRecord, page: ReviewPage, pull: PullRequest | None
    ) -> Wanted | None:
        if self._stands_on_a_merged_one(now, seen):
            return pull and decisions.only_retargeted(pull, self._pulls)
        parents = [now.of(now.item_on(each.branch)) for each in seen.parents if each.tip]
        beneath = {each.branch for parent in parents for each in parent.parents}
        pushed = [parent.item.branch for parent in parents if parent.remote]
        result = page.run.result or "waiting"
        issue = self._site.issue_number(str(seen.item.feature.get("ticket", "")))
        advice = decisions.how_to_go_on(seen.item, result, self._clone.config.gates.approval)
        words = f"{decisions.issue_line(issue, seen, result)}\n\n{as_markdown(page)}\n{advice}"
        return decisions.wanted_of(
            pull,
            page=quoted_safely(self._clone, words),
            work=decisions.work_of(seen.item),
            result=result,
            target=decisions.target_for(pushed, beneath, self._base),
            base=self._base,
        )

    def _missing_replies(
        self, pull: PullRequest, seen: BranchRecord, page: ReviewPage
    ) -> dict[str, str]:
        said, may_write = self._said.get(pull.number, Discussion()), self._site.may_write
        recorded = {each.id for each, _ in page.requests}
        edited = steering.edited_commands(pull.number, said, may_write)
        every = {
            **replies.to_worked_requests(pull, seen, page),
            **replies.to_edited_commands([each for each in edited if each not in recorded]),
            **replies.to_spent_budget(pull, seen, self._still_failing.get(seen.item.branch, ())),
        }
        return steering.unanswered(every, said.comments, may_write)

    def publish(self, items: Sequence[WorkItem]) -> list[str]:
        """Returns what went wrong. One pull request's trouble holds up no other."""
        now, problems = self._observer.observe(), []
        for item in items:
            try:
                due = self.due(now, item)
                if due:
                    self._bring_up_to_date(now, now.of(item), due)
            except (SiteError, RemoteError) as error:
                problems.append(f"{item.name}: {error}")
                if isinstance(error, RemoteError) or error.status in (None, 401, 429):
                    break  # It would be the same for all.
        return problems

    def _bring_up_to_date(self, now: BranchRecords, seen: BranchRecord, due: Due) -> None:
        """It is read again first: hours may have passed, in which a person edited or closed it."""
        branch, known = seen.item.branch, self._open_one(seen)
        if known:
            self._pulls[branch] = self._site.pull_request(known.number)
        else:
            self._find_pulls([seen])
        pull = self._open_one(seen)
        wanted = self._wanted(now, seen, due.page, pull)
        if wanted is None or (pull is None and branch in self._pulls):
            return
        if pull is None:
            title = quoted_safely(self._clone, decisions.title_for(seen.item))
            proposal = Proposal(branch, wanted.target, title, wanted.body, wanted.is_draft)
            self._pulls[branch] = self._site.open(proposal)
            return
        if not self._has_moved_on(seen, pull):
            self._site.edit(pull, body=wanted.body, target=wanted.target, is_draft=wanted.is_draft)
        for subject, words in due.replies.items():
            self._reply(pull.number, subject, words)

    def _has_moved_on(self, seen: BranchRecord, pull: PullRequest) -> bool:
        """Then another machine may have written a newer page. A site learns of a push late."""
        if pull.head == seen.tip:
            return False
        remote = self._observer.remote
        assert remote
        remote.fetch()
        return git.commit_id(self._clone.top, remote.prefix + seen.item.branch) != seen.tip

    def _reply(self, number: int, subject: str, words: str) -> None:
        """Where two machines reply at the same moment, the later one takes its reply back."""

        def sent() -> list[int]:
            comments = self._site.comments(number)
            return [e.id for e in steering.replies_to(subject, comments, self._site.may_write)]

        if sent():
            return
        try:
            ours = self._site.add_comment(number, steering.as_reply(subject, words))
        except SiteError:
            if not sent():
                raise
        else:
            if any(each < ours.id for each in sent()):
                self._site.delete_comment(ours)

    def was_closed(self, branch: str | None) -> bool:
        return branch in self._pulls and self._pulls[branch].state == "closed"

    def note_on(self, item: WorkItem, run: FeatureRun) -> None:
        """Add what the site knows to a feature's line in the report."""
        pull = self._pulls.get(item.branch)
        run.pull_request = PullRequestLink(pull.number, pull.url) if pull else None
        if item.branch in self._still_failing:
            run.findings.append(replies.checks_still_fail(self._still_failing[item.branch]))


def _added_since(items: Sequence[WorkItem]) -> datetime | None:
    """A time before which none of these features had a pull request."""
    times = [each for each in map(decisions.began_at, items) if each]
    return min(times) - _CLOCKS_MAY_DIFFER if times and len(times) == len(items) else None
