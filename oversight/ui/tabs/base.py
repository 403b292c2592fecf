"""What a tab declares, and what it is given to draw with."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from oversight.api.desk import Desk
from oversight.api.model import RunView
from oversight.ui.background import Jobs
from oversight.ui.draw.frame import Frame
from oversight.ui.text.lines import Line
from oversight.ui.widgets.canvas import Pane

if TYPE_CHECKING:
    from oversight.ui.replay.player import Player


class Context(NamedTuple):
    run: RunView
    now: float
    width: int
    height: int
    zoomed: bool
    replay: "Player | None"


class Tab(ABC):
    """Its module's name is that of its action, by which users give it another key."""

    key: ClassVar[str]
    title: ClassVar[str]
    help: ClassVar[str]
    empty: ClassVar[str]  # shown in place of an empty body
    counts_seconds: ClassVar[bool] = True  # or else a second in which nothing happens skips it

    def __init__(self, pane: Pane, desk: Desk, jobs: Jobs, redraw: Callable[[], None]) -> None:
        self.pane, self.desk, self.jobs, self.redraw = pane, desk, jobs, redraw

    @abstractmethod
    def body(self, context: Context) -> Sequence[Line]:
        """Called at every redraw while the tab shows: read the desk through a `BackgroundValue`."""

    def is_offered(self, run: RunView | None) -> bool:
        """Whether the row of titles lists it. Its key works regardless."""
        return True

    def count(self, run: RunView) -> int:
        """Shown after the title, unless 0."""
        return 0

    def decorate(self, frame: Frame, context: Context) -> Frame:
        """The frame, with whatever stays put around the body. Called after `body`."""
        return frame

    def summary(self, run: RunView, now: float, width: int) -> list[Line] | None:
        """Its section beside the tabs, on a screen with room to spare."""
        return None

    def scroll(self, rows: int) -> None:
        self.pane.top = max(0, self.pane.top + rows)

    def opened(self) -> None:  # noqa: B027 - optional
        """Its key was pressed, or its title clicked."""
