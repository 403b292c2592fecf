"""What `Desk.spend` returns, and its wording. Apart from `model`, which the first paint loads."""

# mypy: implicit-reexport
# ruff: noqa: F401

from oversight.engine.spending import Amounts
from oversight.views.records.spend import (
    RunSpend,
    SpendReport,
    SpendRow,
    caveats,
    cost_text,
    key_text,
    midnight,
    tokens_text,
)
