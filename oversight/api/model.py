"""The types that the API returns and raises, and the pure functions that go with them."""

from oversight.core.errors import OversightError
from oversight.core.evidence import LOST
from oversight.core.panels import MARKS, Check, Checklist, Row, Sheet
from oversight.core.short_ids import SESSION_ID, short_id
from oversight.core.tables import suggest
from oversight.store.config.settings import Settings
from oversight.views.absence import Absence, Change, Look, absence, look_at, used
from oversight.views.model import (
    AgentView,
    Alarm,
    DecisionView,
    DeskView,
    EvidenceView,
    Gauge,
    GrantView,
    RequestView,
    RunView,
    StageView,
    TimelineRow,
    UsageView,
)
from oversight.views.translating import translated_row, translated_run, translated_view

__all__ = [
    "LOST",
    "MARKS",
    "SESSION_ID",
    "Absence",
    "AgentView",
    "Alarm",
    "Change",
    "Check",
    "Checklist",
    "DecisionView",
    "DeskView",
    "EvidenceView",
    "Gauge",
    "GrantView",
    "Look",
    "OversightError",
    "RequestView",
    "Row",
    "RunView",
    "Settings",
    "Sheet",
    "StageView",
    "TimelineRow",
    "UsageView",
    "absence",
    "look_at",
    "short_id",
    "suggest",
    "translated_row",
    "translated_run",
    "translated_view",
    "used",
]
