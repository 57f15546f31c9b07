"""Read a spec and approve it. The approval carries the digest of the text that was shown."""

import asyncio
from collections.abc import Iterator
from typing import Any, ClassVar

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen, Screen
from textual.widgets import Footer, Static

from cli.dashboard.pieces import line, printable
from cli.dashboard.snapshot import Card
from cli.dashboard.widgets import Pane
from cli.dashboard.work_views import feature_title
from workflow.actions.approve import ApprovalRequest, approve, waiting_request
from workspace.errors import HarnessError
from workspace.repo import Repo


def read_feature(app: App[Any], repo: Repo, card: Card) -> None:
    """What waits for approval is read afresh; a spec that does not wait is only shown."""
    try:
        request = waiting_request(repo, card.feature["id"]) if card.is_open else None
    except HarnessError as error:
        report(app, repo, error)
        return
    if request and request.feature["name"] == card.feature["name"]:
        app.push_screen(Reading(repo, card, request, waits=True))
    elif card.spec:
        app.push_screen(
            Reading(repo, card, ApprovalRequest(card.feature, card.spec, None), waits=False)
        )


def report(app: App[Any], repo: Repo, error: HarnessError) -> None:
    app.notify(printable(repo.describe(error)), severity="error", timeout=15, markup=False)


def _document(request: ApprovalRequest) -> Iterator[Text]:
    """The source, not rendered Markdown, which would hide comments and link targets."""
    if request.open_questions:
        yield Text(printable(request.open_questions.removeprefix("== ")), "yellow")
    spec = request.spec
    if spec:
        for name, content in spec.texts.items():
            yield line(f"{spec.folder}/{name}", "bold cyan underline")
            text = Text(printable(content.strip()).expandtabs(4))
            text.highlight_regex(r"(?m)^(#+ .*|[A-Z]\w+:)|\b[RT][0-9]+\b", "bold")
            yield text
    if request.spent_loop:
        title, _, body = request._replace(spec=None).details().partition("\n")
        yield line(title.removeprefix("== "), "bold cyan underline")
        yield Text(printable(body))


class Reading(Screen[None]):
    """It does not follow the files: text must not change under a reader who may approve it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "approve", "Approve"),
        Binding("escape,q", "back", "Back"),
    ]

    def __init__(self, repo: Repo, card: Card, request: ApprovalRequest, *, waits: bool) -> None:
        super().__init__()
        self._repo, self._card, self._request, self._waits = repo, card, request, waits

    def compose(self) -> ComposeResult:
        yield Pane("document")
        yield Footer()

    def on_mount(self) -> None:
        pane = self.query_one(Pane)
        pane.show(feature_title(self._card), Text("\n\n").join(_document(self._request)))
        pane.border_subtitle = "waits for your approval" if self._waits else "nothing to approve"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "approve" or self._waits

    def action_approve(self) -> None:
        if self.is_active:
            self.app.push_screen(Confirmation(self._request.question), self._answered)

    def _answered(self, yes: bool | None) -> None:
        if yes:
            self._approve()

    @work
    async def _approve(self) -> None:
        feature = self._request.feature
        try:
            # In a thread, because it waits for the repo's lock.
            await asyncio.to_thread(
                approve, self._repo, feature["id"], self._request.digest, "dashboard"
            )
        except HarnessError as error:
            report(self.app, self._repo, error)
        else:
            self.notify(f"Approved {feature_title(self._card).plain}.", markup=False)
        self.action_back()

    def action_back(self) -> None:
        if self.is_active:  # A repeated key must not close the screen below.
            self.dismiss()


class Confirmation(ModalScreen[bool]):
    """Only `y` agrees, so that a key held down or pressed twice approves nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,Y", "answer(True)", "Yes"),
        Binding("n,N,escape,enter,q", "answer(False)", "No"),
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def action_answer(self, yes: bool) -> None:
        if self.is_active:
            self.dismiss(yes)

    def compose(self) -> ComposeResult:
        key = "bold cyan"
        yield Static(
            Text.assemble(
                line(self._question, "bold"),
                "\n\nThis covers exactly what was shown.\n\n",
                ("y", key),
                " Approve    ",
                ("n", key),
                " Cancel",
            )
        )
