"""The pane with a replay's scrubber, which the mouse can drag."""

from textual import events

from oversight.ui.widgets.canvas import Pane


class Scrubber(Pane):
    def __init__(self) -> None:
        super().__init__("scrubber")
        self.track = range(0)  # its columns
        self.track_row = 0  # the lanes below it can be dragged in too
        self._is_dragging = False

    def _is_on_track(self, event: events.MouseEvent) -> bool:
        rows = range(self.track_row, self.area.height - 1 if self.area else 0)
        return event.y in rows and event.x in self.track

    def on_click(self, event: events.Click) -> None:
        if self._is_on_track(event):
            event.prevent_default()  # the press has moved the playhead, and its scene is on the way

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._is_on_track(event):
            self._is_dragging = True
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._is_dragging and self.area:
            column = event.screen_x - self.area.x - self.track.start
            # The middle of the cell, except that the outermost ones reach the very ends.
            share = (column + 0.5) / len(self.track) if 0 < column < len(self.track) - 1 else column
            self.post_message(self.Clicked(self, ("scrub", str(max(0, min(share, 1))))))

    def on_mouse_up(self) -> None:
        if self._is_dragging:
            self._is_dragging = False
            self.release_mouse()
