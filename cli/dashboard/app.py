"""The live dashboard: its frame, its keys, and following the files."""

import threading
import time
from typing import ClassVar

from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.screen import Screen
from textual.widgets import ContentSwitcher, Footer, Static, Tab, Tabs

from cli.dashboard import health_views
from cli.dashboard.pages import HealthPage, MemoryPage, WorkPage
from cli.dashboard.pieces import printable
from cli.dashboard.report import heading
from cli.dashboard.snapshot import Snapshot, take_snapshot
from workspace import watcher
from workspace.errors import HarnessError
from workspace.freshness import Fresh
from workspace.repo import Repo

_PAUSE, _LONGEST_PAUSE = 0.3, 3.0  # seconds between two looks at the files
# No file that was read tells of a runner's death, or of a branch that has moved.
_RUNS_PAUSE = 10.0


class Overview(Screen[None]):
    AUTO_FOCUS = "#backlog"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012 (Textual's own type)
    BINDINGS: ClassVar[list[BindingType]] = [
        # With priority, keys that arrive in one burst with these go to the new page.
        Binding("1", "page('work')", show=False, priority=True),
        Binding("2", "page('memory')", show=False, priority=True),
        Binding("3", "page('health')", show=False, priority=True),
        Binding("slash", "search", "Search memory", priority=True),
        Binding("tab", "app.focus_next", "Next pane"),
        Binding("r", "reload", "Reload"),
        Binding("q", "app.quit", "Quit"),
    ]

    class Changed(Message):
        def __init__(self, snapshot: Snapshot) -> None:
            super().__init__()
            self.snapshot = snapshot

    def __init__(self, repo: Repo, first: Snapshot) -> None:
        super().__init__()
        self.snapshot = first
        self._repo = repo
        self._stop = threading.Event()
        self._complaint: str | None = None
        self._reading = threading.Lock()  # so that snapshots arrive in the order of their reads
        self._memory = MemoryPage(repo)
        self._pages: dict[str, WorkPage | MemoryPage | HealthPage] = {
            "work": WorkPage(repo),
            "memory": self._memory,
            "health": HealthPage(),
        }

    def compose(self) -> ComposeResult:
        names = enumerate(self._pages, 1)
        tabs = Tabs(*(Tab(f"{key} {name.title()}", id=f"to-{name}") for key, name in names))
        tabs.can_focus = False
        with Horizontal(id="top"):
            yield tabs
            yield Static(id="place", markup=False)
            yield Static(id="verdict", markup=False)
        yield ContentSwitcher(*self._pages.values(), initial="work")
        yield Footer()

    def on_mount(self) -> None:
        self._show(self.snapshot)
        self._follow_files()

    def on_unmount(self) -> None:
        self._stop.set()

    def on_overview_changed(self, message: Changed) -> None:
        self._show(message.snapshot)

    def _show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.query_one("#place", Static).update(heading(snapshot))
        self.query_one("#verdict", Static).update(health_views.verdict(snapshot.health))
        for page in self._pages.values():
            page.show(snapshot)

    @work(thread=True)
    def _follow_files(self) -> None:
        current, shown = Fresh(lambda: take_snapshot(self._repo)), None
        watcher.turn_on()
        pause, read_all_at = 0.0, time.monotonic()
        while not self._stop.wait(pause):
            started = time.monotonic()
            if shown and shown.runs and started - read_all_at > _RUNS_PAUSE:
                current, read_all_at = Fresh(lambda: take_snapshot(self._repo)), started
            shown = self._read(current, shown)
            # A repo that is slow to read is read less often.
            pause = min(_LONGEST_PAUSE, _PAUSE + 5 * (time.monotonic() - started))

    @work(thread=True)
    def action_reload(self) -> None:
        self._read(Fresh(lambda: take_snapshot(self._repo)), None)

    def _read(self, current: Fresh[Snapshot], shown: Snapshot | None) -> Snapshot | None:
        with self._reading:
            try:
                snapshot = current.get()
            except (HarnessError, OSError) as error:
                self._complain(f"The repo could not be read. {error}")
                return shown
            self._complaint = None
            if snapshot is not shown:
                self.post_message(self.Changed(snapshot))
            return snapshot

    def _complain(self, message: str) -> None:
        if message != self._complaint:  # The next look meets the same trouble.
            self.notify(printable(message), severity="error", timeout=30, markup=False)
        self._complaint = message

    def action_page(self, name: str) -> None:
        self.query_one(ContentSwitcher).current = name
        self.query_one(Tabs).active = f"to-{name}"
        self.set_focus(self._pages[name].entrance)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """In the search box a slash is text. Textual sees to that only for the digits."""
        return action != "search" or self.focused is not self._memory.search

    def action_search(self) -> None:
        self.action_page("memory")
        self.set_focus(self._memory.search)

    @on(Tabs.TabActivated)
    def _tab_clicked(self, event: Tabs.TabActivated) -> None:
        name = event.tabs.active.removeprefix("to-")
        if name != self.query_one(ContentSwitcher).current:
            self.action_page(name)


class Dashboard(App[None]):
    TITLE = "harness"
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]

    def __init__(self, repo: Repo) -> None:
        # The terminal's own colours suit light and dark alike, and NO_COLOR takes them all away.
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.animation_level = "none"
        self.overview = Overview(repo, take_snapshot(repo))

    def get_default_screen(self) -> Overview:
        return self.overview
