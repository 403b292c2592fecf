"""Readers of other tools' files. They never write those files or take their locks."""

from oversight.sources import edict, harness, moot_court, task_order
from oversight.views.observed.observation import Source

SOURCES: tuple[Source, ...] = (edict, task_order, harness, moot_court)
