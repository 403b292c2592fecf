"""One role's turn: its session, from the launch to the verdict on what it did."""

import os
import shlex
import time
from collections.abc import Callable

from oversight.api.agent.brief import role_prompt
from oversight.api.commands import OPEN_TO_AGENTS
from oversight.api.team.plan import Plan
from oversight.core.actors import seat_of
from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.excerpts import cut, excerpt
from oversight.core.hashing import sha256
from oversight.core.holds import open_requests
from oversight.core.stages import current_stage
from oversight.core.state import Launch, State
from oversight.core.team import question_about
from oversight.engine.briefing import next_steps, obstacle
from oversight.engine.budget import Budget
from oversight.engine.features import owner_of
from oversight.engine.opening import Allowance
from oversight.engine.run import Run
from oversight.engine.sessions.seats import seat
from oversight.engine.sessions.turns import kept_message
from oversight.engine.workspace import Workspace
from oversight.i18n.formats import show_span
from oversight.i18n.lines import printable, quoted
from oversight.i18n.message import join, msg
from oversight.runtimes.headless import HeadlessTask
from oversight.runtimes.launching.attempt import Attempt
from oversight.store.files import make_folder, naming

QUIET_SECONDS = 600.0  # without progress, unless the run or its stage says otherwise
MOST_OUTPUTS = 1000  # things that one session's model says or calls
SPARE_OUTPUTS = 12  # once its turn is over
LAST_WORDS_SECONDS = 60.0  # once the run has ended or is locked

_HINDRANCE_SECONDS = 5.0  # between two looks for one
_REMINDER = msg(
    "Reminder: your last session ended without doing what is due. Only the commands above move "
    "the run on, so run them now. If you cannot, say exactly why, and the boss will be asked."
)


def waits_for_an_answer(state: State, role: str) -> bool:
    askers = (seat_of(state, r["actor"]) if r["actor"] else r["role"] for r in open_requests(state))
    return role in askers


def _due_mark(state: State, role: str) -> str:
    due = state["stage"], state["rewinds"], state["locks"], next_steps(state, role)
    return sha256(ascii(due).encode()).hexdigest()[:12]


def _prompt(plan: Plan, run: Run, role: str) -> str:
    state, more = run.read(), []
    if state["team"]["idle"].get(role):
        more += ["", _REMINDER]
    if (asked := question_about(state, role)) and asked["status"] == "approved":
        more += [
            "",
            msg("Your earlier sessions did not move the run on. The boss says: try again."),
        ]
        more += [msg("The boss's note:"), *quoted(asked["note"])] if asked["note"] else []
    return "\n".join([role_prompt(plan.workspace, run, role), *map(printable, more)])


def _task(run: Run, name: str) -> HeadlessTask:
    output = os.path.join(run.folder, "team", name, "output.txt")
    return HeadlessTask(name, "", run.root, run.root, output)


def _our_commands() -> list[str]:
    """Not `exec`, which would run anything."""
    acting = (each.name.split()[0] for each in OPEN_TO_AGENTS.values() if each.who == "agent")
    return [shlex.join(["oversight", word]) for word in dict.fromkeys((*acting, "status"))]


def recover(run: Run, launch: Launch, tell: Callable[[str], None]) -> None:
    """End what a killed `run` has left of a session, and count what that spent."""
    attempt = Attempt(run, launch["runtime"], _task(run, launch["id"]), tell=tell)
    attempt.recover()
    _record_end(run, launch, attempt, "stopped", "")


def _record_end(run: Run, launch: Launch, attempt: Attempt, ending: str, said: str) -> None:
    if attempt.key:  # if no hook has, so that its tokens count for its role
        seat(run, launch, attempt.key)
    with run.changing():
        run.record(("launch_end", {"launch": launch["id"], "ending": ending, "said": said}))


class Turn:
    def __init__(self, plan: Plan, run: Run, role: str, tell: Callable[[str], None]) -> None:
        """Records the launch. The first `poll` starts the client."""
        self.run, self.role = run, role
        client, allowance = plan.cast[role], plan.opening.allowances.get(role, Allowance())
        state, name = run.read(), f"turn-{os.urandom(6).hex()}"
        task = _task(run, name)._replace(
            prompt=_prompt(plan, run, role),
            model=client.model,
            may_write=bool(allowance.writes),
            writes=[os.path.normpath(os.path.join(run.root, path)) for path in allowance.writes],
            may_run=[*_our_commands(), *allowance.runs],
            also_writes=[plan.workspace.folder],
        )
        with naming(records := os.path.dirname(task.output), "create"):
            make_folder(records)
        stage = current_stage(state)
        self._quiet = state["stall_after"] or (stage and stage["quiet"]) or QUIET_SECONDS
        self._attempt = Attempt(run, client.runtime, task, quiet=self._quiet, tell=tell)
        names = {"launch": name, "role": role, "supervisor": self._attempt.name}
        with run.changing() as locked:
            run.record(("launch", names | client._asdict() | {"due": _due_mark(state, role)}))
            self._launch = locked["team"]["launches"][-1].copy()
        self._has_acted = self._was_held = False
        self._why_ended = ""  # by us
        self._outputs_when_due = 0
        self._welcome_at = self._hindrance_sought_at = time.monotonic()
        self._hindrance = ""  # the kind that was last told

    def follow(self, event: Event, state: State) -> None:
        """Each event of the run since the launch."""
        kind, actor = event["kind"], event["data"].get("actor")
        if isinstance(actor, str) and seat_of(state, actor) == self.role:
            self._has_acted |= kind in ("step", "reject", "fail") or kind in owner_of(kind).shapes
            self._was_held |= kind == "ask"

    def poll(self, state: State, due: set[str], *, is_paused: bool) -> bool:
        """Whether it is still at work. If not, `conclude`."""
        self._was_held |= is_paused or obstacle(state, to_recover=True) is not None
        try:
            is_at_work = self._attempt.poll()
        except Refusal as refusal:
            # With no hold in force, the limit is one on the client itself, such as on its output.
            is_held = obstacle(self.run.read()) or Budget(Workspace(self.run.root)).check()
            self._was_held |= refusal.rule != "limit" or bool(is_held)
            self._why_ended = refusal.why
            return False
        if is_at_work and (why := self._reason_to_end(state, due)):
            self._why_ended = why
            self._attempt.end()
            return False
        return is_at_work

    def record_retries(self) -> None:
        """A client may retry for minutes, and print nothing that the boss would see."""
        if time.monotonic() - self._hindrance_sought_at < _HINDRANCE_SECONDS:
            return
        self._hindrance_sought_at = time.monotonic()
        kind, said = self._attempt.hindrance() or ("", "")
        if kind != self._hindrance:
            with self.run.changing():
                self.run.record(("launch_retry", {"launch": self._attempt.task.name, "said": said}))
            self._hindrance = kind

    def _reason_to_end(self, state: State, due: set[str]) -> str:
        session = self._attempt.session
        outputs = sum(agent.outputs for agent in session.agents) if session else 0
        is_needed = self.role in due or waits_for_an_answer(state, self.role)
        if is_needed:
            self._outputs_when_due = outputs
        if is_needed or not (state["outcome"] or state["lock"] is not None):
            self._welcome_at = time.monotonic()
        is_late = time.monotonic() - self._welcome_at > LAST_WORDS_SECONDS
        if is_late or outputs > self._outputs_when_due + SPARE_OUTPUTS:
            return msg("It went on after its turn, and was ended.")
        if outputs > MOST_OUTPUTS:
            return msg("It was ended after {0} steps.", f"{MOST_OUTPUTS:,}")
        return self._unguarded()

    def _unguarded(self) -> str:
        """A client calls a hook before it asks its model anything."""
        attempt = self._attempt
        if not attempt.has_acted or attempt.key in self.run.ledger.state["team"]["seats"]:
            return ""
        if attempt.key in self.run.read()["team"]["seats"]:
            return ""
        causes = attempt.runtime.unguarded_causes
        return join(" ", filter(None, (msg("Its client ran without our hooks."), causes)))

    def stop(self) -> None:
        self._attempt.end()

    def conclude(self, *, is_stopped: bool = False) -> None:
        state = self.run.read()
        ending = "stopped" if is_stopped else self._ending(state)
        said = self._last_words() if ending == "idle" else ""
        _record_end(self.run, self._launch, self._attempt, ending, said)

    def _ending(self, state: State) -> str:
        is_due = bool(next_steps(state, self.role))
        if self._has_acted and not (is_due and self._repeats(state)):
            return "acted"
        return "idle" if is_due and not self._was_held else "held"

    def _repeats(self, state: State) -> bool:
        """Whether the last session that did anything was this role's, with the same task."""
        earlier = [each for each in state["team"]["launches"] if each["ending"] == "acted"]
        return any((e["role"], e["due"]) == (self.role, self._launch["due"]) for e in earlier[-1:])

    def _last_words(self) -> str:
        attempt = self._attempt
        said = [self._why_ended or self._unguarded()]
        if attempt.is_stalled:
            said.append(msg("It made no progress for {0}, and was ended.", show_span(self._quiet)))
        if denied := attempt.denied():
            said.append(
                msg(
                    "The client's own permissions denied: {0}. Allow it there, or with --allow.",
                    join("; ", denied[:3]),
                )
            )
        answer = attempt.session.main.answer if attempt.session else ""
        if trouble := attempt.trouble():
            said.append(trouble.text)
        elif answer:
            said.append(msg("Its last words: “{0}”", excerpt(kept_message(answer), 600)))
        elif attempt.status:
            said += msg("Its client exited with status {0}.", attempt.status), attempt.last_output()
        return cut(join(" ", filter(None, said)), 4000) or msg("It said nothing.")
