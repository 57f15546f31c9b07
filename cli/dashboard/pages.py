"""The three pages: work, memory and health."""

from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Input, OptionList, Static
from textual.worker import get_current_worker

from cli.dashboard import health_views, memory_views, run_views, work_views
from cli.dashboard.pieces import block, dim, line
from cli.dashboard.reading import read_feature
from cli.dashboard.snapshot import Card, Recall, Snapshot, recall
from cli.dashboard.widgets import Box, Pane, Picker
from memory import Entry
from workspace.repo import Repo

_ALERTS_ON_TOP = 2
_HEALTH_ROWS = 50
_NO_FEATURES = "Add one with `harness feature add NAME`, or put a request in the inbox folder."


class WorkPage(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "read(True)", "Read and approve"),
        Binding("a", "read(False)", "Read spec"),
    ]

    def __init__(self, repo: Repo) -> None:
        super().__init__(id="work")
        self._repo = repo
        self.entrance = self._backlog = Picker[Card]("Backlog", "backlog")
        self._when_empty = _NO_FEATURES

    def compose(self) -> ComposeResult:
        yield Static(id="alerts", markup=False)
        with Horizontal():
            with Vertical(id="left"):
                yield self._backlog
                yield Box("Run", "run")
                yield Box("Inbox", "inbox")
            with Vertical():
                yield Pane("feature")
                yield Box("Next step", "next-step")
            with Vertical(id="aside"):
                yield Box("Recent memory", "recent")
                yield Box("Clients", "clients-brief")
                yield Box("Metrics", "metrics-brief")

    def show(self, snapshot: Snapshot) -> None:
        health = snapshot.health
        self.query_one("#alerts").display = bool(health.alerts)
        self.query_one("#run").display = bool(snapshot.runs)
        for name, content in {
            "alerts": health_views.alert_lines(health, _ALERTS_ON_TOP),
            "run": run_views.run_rows(snapshot.runs, 5),
            "inbox": work_views.inbox(health.work, 3),
            "next-step": work_views.next_step(health.work),
            "recent": memory_views.recent_memory(snapshot.recent, 50),
            "clients-brief": health_views.clients(health, with_steps=False),
            "metrics-brief": health_views.metrics(snapshot.metrics),
        }.items():
            self.query_one(f"#{name}", Static).update(content)
        rows = work_views.backlog_rows(snapshot)
        self._when_empty = snapshot.backlog_problem or _NO_FEATURES
        self._backlog.fill(((row, _key(card), card) for row, card in rows), _key(snapshot.active))
        self._show_feature()

    @on(OptionList.OptionHighlighted)
    def _show_feature(self) -> None:
        pane = self.query_one(Pane)
        card = self._backlog.chosen
        if card:
            detail = work_views.feature_detail(card, "Press a to read it.")
            pane.show(work_views.feature_title(card), detail)
        else:
            pane.show(Text("Feature"), block(self._when_empty, "dim"))
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The two bindings of `a` differ in their label; the footer shows the one that fits."""
        card = self._readable()
        return action != "read" or (card is not None and parameters == (card.needs_person,))

    def _readable(self) -> Card | None:
        card = self._backlog.chosen
        return card if card and (card.needs_person or card.approval) else None

    def on_option_list_option_selected(self) -> None:
        self.action_read()

    def action_read(self, _waits: bool = False) -> None:
        card = self._readable()
        if card and self.screen.is_active:
            read_feature(self.app, self._repo, card)


def _key(card: Card | None) -> tuple[int, str] | None:
    return (card.feature["id"], card.feature["name"]) if card else None


class MemoryPage(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "clear", "Clear search"),
        Binding("down", "leave_search", show=False),
    ]

    def __init__(self, repo: Repo) -> None:
        super().__init__(id="memory")
        self._repo = repo
        self.search = Input(placeholder='words, word*, "a phrase", a OR b')
        self.search.border_title = "Search"
        self.search.cursor_blink = False  # Blinking would redraw an idle screen.
        self.entrance = self._results = Picker[Entry]("Recent", "results")
        self._problem: str | None = None

    def compose(self) -> ComposeResult:
        yield self.search
        with Horizontal():
            yield self._results
            yield Pane("entry")

    @on(Input.Submitted)
    def action_leave_search(self) -> None:
        self._results.focus()

    def action_clear(self) -> None:
        self.search.clear()
        self._results.focus()

    def show(self, snapshot: Snapshot) -> None:
        if self.search.value.strip():
            self._look_up(self.search.value)
        else:
            self._list(self.search.value, snapshot.recent)

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        self._look_up(event.value, from_top=True)

    @work(thread=True, group="search")
    def _look_up(self, query: str, from_top: bool = False) -> None:
        found = recall(self._repo, query)
        if not get_current_worker().is_cancelled:
            self.app.call_from_thread(self._list, query, found, from_top)

    def _list(self, query: str, found: Recall, from_top: bool = False) -> None:
        if query != self.search.value:
            return  # The person has typed on.
        self._problem = found.problem
        partial = any(hit.partial for hit in found.hits)
        title = "Recent" if not query.strip() else "Partial matches" if partial else "Matches"
        self._results.border_title = title
        if from_top:
            self._results.highlighted = None
        entries = (hit.entry for hit in found.hits)
        self._results.fill((memory_views.memory_row(each), each.id, each) for each in entries)
        self._show_entry()

    @on(OptionList.OptionHighlighted)
    def _show_entry(self) -> None:
        pane = self.query_one(Pane)
        entry = self._results.chosen
        if entry:
            pane.show(line(f"#{entry.id} {entry.type}"), memory_views.memory_detail(entry))
        elif self._problem:
            pane.show(Text("Memory"), block(self._problem, "red"))
        else:
            empty = "Nothing matches." if self.search.value else "Agents have saved nothing yet."
            pane.show(Text("Memory"), dim(empty))


class HealthPage(VerticalScroll):
    def __init__(self) -> None:
        super().__init__(id="health")
        self.entrance = self

    def compose(self) -> ComposeResult:
        yield Box("Checks", "checks")
        yield Box("Pending drift", "drift")
        with Horizontal():
            yield Box("Policy", "policy")
            yield Box("Metrics", "metrics")
        yield Box("Clients", "clients")

    def show(self, snapshot: Snapshot) -> None:
        health = snapshot.health
        for name, content in {
            "checks": health_views.checks(health, _HEALTH_ROWS),
            "drift": health_views.drift(health, _HEALTH_ROWS),
            "policy": health_views.policy(health),
            "metrics": health_views.metrics(snapshot.metrics),
            "clients": health_views.clients(health, with_steps=True),
        }.items():
            self.query_one(f"#{name}", Box).update(content)
