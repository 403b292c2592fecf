"""The controls of a replay and the types they return. Import it only once one begins."""

from oversight.views.replay import lanes
from oversight.views.replay.index import Index, Mark, MarkKind, Position
from oversight.views.replay.lanes import RUN
from oversight.views.replay.playhead import Playhead
from oversight.views.replay.seeker import Scene, Seeker, Sighting

__all__ = [
    "RUN",
    "Index",
    "Mark",
    "MarkKind",
    "Playhead",
    "Position",
    "Scene",
    "Seeker",
    "Sighting",
    "lanes",
]
