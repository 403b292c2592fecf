"""The asker's side of a request: waiting for the boss, and picking the answer up once."""

import time
from typing import Literal, NamedTuple

from oversight.core.holds import holds_of, is_one_time
from oversight.core.requests import find_request, open_stop, require_asker
from oversight.engine.budget import Budget
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace

_POLL_SECONDS = 0.02


class Answer(NamedTuple):
    status: Literal["approved", "denied", "waiting"]
    note: str = ""
    choice: str | None = None  # the option that the boss picked
    trouble: str = ""  # why an answer may not be reaching this side


def wait_for_answer(run: Run, request_id: str, actor: str, patience: float) -> Answer:
    """Block until the boss answers, or for `patience` seconds. The request outlives the wait.

    Raises a Refusal if the run is halted, or the approval is void, used, or somebody else's.
    """
    deadline, budget = time.monotonic() + patience, Budget(Workspace(run.root))
    while True:
        state = run.poll()
        request = find_request(state, request_id)
        require_asker(request, actor)
        if run.ledger.doubted_key and (distrust := run.distrust()):
            return Answer("waiting", trouble=str(distrust))
        is_permission = request["status"] == "approved" and is_one_time(request)
        is_paused = is_permission and (open_stop(state) or budget.poll())
        if (request["status"] != "open" and not is_paused) or "halted" in holds_of(state):
            break
        if time.monotonic() >= deadline:
            run.distrust()
            key_trust = run.ledger.memory.key_trust
            return Answer("waiting", trouble=key_trust.why_ignored() if key_trust else "")
        time.sleep(_POLL_SECONDS)
    # The pickup is on disk before the asker hears yes, so a crash cannot make one yes two.
    run.submit(("pickup", {"actor": actor, "request": request_id}))
    request = find_request(run.ledger.state, request_id)
    choice = request["options"][request["choice"] - 1] if request["choice"] else None
    status: Literal["approved", "denied"] = (
        "denied" if request["status"] == "denied" else "approved"
    )
    return Answer(status, request["note"], choice)
