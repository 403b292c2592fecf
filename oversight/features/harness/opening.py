"""Opens a contract's run for `oversight run`, from a contract's file or from a sentence."""

import re

from oversight.engine.opening import Allowance, Opening
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.features.harness import define
from oversight.features.harness.contract_file import read_contract
from oversight.features.harness.record import contract_of
from oversight.features.harness.rules.powers import REVIEWERS
from oversight.features.harness.rules.shapes import Clauses
from oversight.i18n.message import msg

_PLAIN_COMMAND = r"[\w./=:@+-]+(?: [\w./=:@+-]+)*"


def plan(workspace: Workspace, opening: Opening) -> None:
    opening.allowances |= {role: Allowance() for role in REVIEWERS}
    opening.sessions = ["executor", *REVIEWERS]
    if (file := opening.files.pop("contract", None)) is None:
        if not _is_pinned(workspace, opening.id):
            opening.sessions.insert(0, "definer")
            opening.warnings.append(
                msg(
                    "The definer will choose the checks, and the executor's client may refuse to "
                    "run them. Let it try its work with --allow COMMAND."
                )
            )
        return
    name, clauses = read_contract(workspace.root, file)
    opening.id, opening.title = opening.id or name, opening.title or clauses["intent"][:200]
    opening.needs_input, opening.allowances["definer"] = False, Allowance()
    opening.allowances["executor"].runs += _plain_commands(clauses)
    if not _is_pinned(workspace, opening.id):
        pins = define.pins_of(workspace.root, file, clauses)
        define.require_unused(workspace, pins)
        define.require_hidden_checks(workspace, opening.id, clauses)
        opening.kept["harness"] = clauses, pins


def finish(workspace: Workspace, run: Run, opening: Opening) -> None:
    if "harness" in opening.kept and not contract_of(run.read()).own["clauses"]:
        data, warnings = define.definition(workspace, run, *opening.kept["harness"])
        run.submit(("contract-new", {"actor": "oversight", "role": "definer", **data}))
        opening.warnings += warnings
    own = contract_of(run.read()).own
    if own["clauses"] and not own["neighbours"]:
        define.register_neighbours(workspace, run)


def _is_pinned(workspace: Workspace, run_id: str | None) -> bool:
    if not run_id or run_id not in workspace.run_ids():
        return False
    own = workspace.open(run_id).read()["slices"].get("contract")
    return bool(own and own["clauses"])


def _plain_commands(clauses: Clauses) -> list[str]:
    """Those of the checks that a client's list of permitted commands can hold."""
    parts = (part.strip() for command in clauses["verify"] for part in command.split("&&"))
    return list(dict.fromkeys(part for part in parts if re.fullmatch(_PLAIN_COMMAND, part)))
