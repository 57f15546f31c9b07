"""What harness answers on a pull request, by the id of what it answers. No I/O."""

from collections.abc import Sequence

from hosting.model import FailedCheck, PullRequest
from runner.history import CHECK
from runner.next_step import BranchRecord
from runner.page import ReviewPage, as_text
from runner.site.steering import request_id
from workspace import text

_QUOTED_CHARACTERS = 200


def to_worked_requests(pull: PullRequest, seen: BranchRecord, page: ReviewPage) -> dict[str, str]:
    """None is due before the work has a result."""
    if page.run.result == "waiting" or not seen.tip:
        return {}
    outcome = [f"Worked on, as of {seen.tip[:12]}. **{page.headline}.** {as_text(page.run.reason)}"]
    outcome += [f"The agent says: {as_text(page.last_words)}"] if page.last_words else []
    return {
        request.id: "\n\n".join([_quoted(request.text), *outcome])
        for request, is_worked in page.requests
        if is_worked and request.id.startswith(f"pr{pull.number}-")
    }


def _quoted(words: str) -> str:
    return "> " + as_text(text.one_line(words.partition("\n\n")[0], _QUOTED_CHARACTERS))


def to_edited_commands(ids: Sequence[str]) -> dict[str, str]:
    said = (
        "A `/harness` comment was edited before it was read, and the site does not say by whom. "
        "It is not followed. Write it again as a new comment."
    )
    return dict.fromkeys(ids, said)


def checks_still_fail(failed: Sequence[FailedCheck]) -> str:
    names = text.listed(text.one_line(each.name, 80) for each in failed)
    return f"These checks still fail, and hosting.checkAttempts is used up: {names}."


def to_spent_budget(
    pull: PullRequest, seen: BranchRecord, failed: Sequence[FailedCheck]
) -> dict[str, str]:
    """Said once for each budget, however many commits fail after it."""
    if not failed:
        return {}
    count = len(seen.history.requests(seen.item.branch))
    advice = "A comment that starts with `/harness` gives it a new budget."
    subject = request_id(pull.number, f"{CHECK}s", count)
    return {subject: f"{as_text(checks_still_fail(failed))} {advice}"}
