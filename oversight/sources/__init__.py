"""Readers of other tools' files. They never write those files or take their locks."""

from oversight.sources import edict
from oversight.workspace.observation import Source

SOURCES: tuple[Source, ...] = (edict,)
