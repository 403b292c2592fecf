"""The controls of a replay and the types they return. Import it only once one begins."""

# mypy: implicit-reexport
# ruff: noqa: F401

from oversight.views.replay import lanes
from oversight.views.replay.index import Index, Mark, MarkKind, Position
from oversight.views.replay.lanes import RUN
from oversight.views.replay.playhead import Playhead
from oversight.views.replay.seeker import Scene, Seeker, Sighting
