"""All of a workspace's contracts, and the one Markdown record that is rendered from them."""

import os
from collections.abc import Iterator

from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.core.holds import shown_state
from oversight.core.panels import Sheet, row
from oversight.core.state import State
from oversight.engine.evidence import inside
from oversight.engine.features import MECHANISMS
from oversight.engine.workspace import Workspace
from oversight.features.harness.rules import MOST_LOGGED, Contract, views
from oversight.features.harness.rules.shapes import LEVELS
from oversight.i18n.message import join, msg, term
from oversight.i18n.translation import tr, translated
from oversight.store.files import locked
from oversight.store.generated_files import write_rendered
from oversight.store.masking import mask
from oversight.views.records.markdown import sheet_lines

OWNER = "contracts"
_MOST_FINISHED = 20


def contract_of(state: State) -> Contract:
    if "contract" not in state["slices"]:
        pipeline = state["pipeline"]["name"]
        raise OversightError(
            msg("{0} follows the pipeline {1}, which has no contract", state["id"], pipeline)
        )
    return Contract("contract", state, MECHANISMS)


def contracts_in(workspace: Workspace) -> Iterator[Contract]:
    """Oldest first."""
    listed = set(workspace.run_ids())
    for run_id, pipeline in list(workspace.own.ledger.state["runs"].items()):
        if pipeline != "session" and run_id in listed:
            state = workspace.open(run_id).read()
            if "contract" in state["slices"]:
                yield contract_of(state)


def summary(contract: Contract) -> Data:
    state, own = contract.state, contract.own
    levels = [flag["level"] for flag in views.flags_of(own)]
    used, limit = contract.counters()["vetoes"]
    return {
        "run": state["id"],
        "title": state["title"],
        "state": shown_state(state),
        "outcome": state["outcome"],
        "stage": None if contract.stage == "done" else contract.stage,
        "verdict": own["verdict"],
        "vetoes": {"used": used, "limit": limit},
        "violations": own["violations"],
        "flags": {level: levels.count(level) for level in LEVELS} if own["look"] else None,
    }


def overview(contracts: list[Contract]) -> Sheet:
    rows = []
    for each in map(summary, contracts):
        levels = (each["flags"] or {}).items()
        flags = join(", ", (f"{n} " + term(level) for level, n in levels if n))
        cells = (
            each["run"],
            term(each["outcome"] or each["state"]),
            term(each["stage"] or "", "stage", "harness"),
            "{used} / {limit}".format(**each["vetoes"]),
            str(each["violations"]),
            flags or (msg("none") if each["flags"] else msg("not scanned")),
        )
        rows.append(row(*cells))
    columns = [msg("Contract"), msg("State"), msg("Stage")]
    columns += msg("Vetoes"), msg("Violations"), msg("Flags")
    return Sheet(title=msg("Contracts"), columns=columns, rows=rows)


def record_paths(record: str) -> list[str]:
    """The second is for when the first is somebody else's file."""
    return [record, record.removesuffix(".md") + ".oversight.md"]


def render_contracts(root: str, newest: State) -> None:
    """`newest` is the state of the run whose lock the caller holds."""
    workspace, record = Workspace(root), contract_of(newest).terms["record"]
    with locked(os.path.join(workspace.folder, "record.lock"), 2):
        found = {c.state["id"]: c for c in contracts_in(workspace) if c.terms["record"] == record}
        contracts = list((found | {newest["id"]: contract_of(newest)}).values())
        old = [c for c in contracts if c.state["outcome"]][:-_MOST_FINISHED]
        logs = [_log(contract) for contract in reversed(contracts) if contract not in old]
        sheets = (translated(sheet, mask) for sheet in (overview(contracts), *logs))
        lines = [tr(msg("# Task contracts")), *sheet_lines(sheets, None), ""]
        folder = inside(root, os.path.join(root, os.path.dirname(record)))
        names = [os.path.basename(path) for path in record_paths(record)]
        if write_rendered(folder, names, OWNER, "\n".join(lines)) is None:
            raise OversightError(
                msg("{0}/{1} are somebody else's files", folder, join(" and ", names))
            )


def _log(contract: Contract) -> Sheet:
    run_id, own = contract.state["id"], contract.own
    rows = [row(*cells, tr(mask(detail))[:300]) for *cells, detail in own["log"]]
    if len(rows) == MOST_LOGGED:
        rows.insert(0, row(msg("earlier"), "", "", msg("see: oversight log {0}", run_id)))
    title = msg("{0} ({1} tool calls scanned)", run_id, own["calls"])
    columns = [msg("Time", context="heading"), msg("Who"), msg("What"), msg("Detail")]
    return Sheet(title=title, columns=columns, rows=rows)
