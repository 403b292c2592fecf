"""What an agent can do in a run of any pipeline."""

import os
from collections.abc import Sequence
from contextlib import suppress

from oversight.core.commands import DONE, REFUSED, STILL_WAITING, USAGE, Result
from oversight.core.due import is_launched
from oversight.core.errors import OversightError, Refusal
from oversight.core.pipeline import find_stage
from oversight.core.requests import find_request, request_id
from oversight.core.stages import current_stage
from oversight.core.state import role_term, stage_term
from oversight.engine.answers import wait_for_answer
from oversight.engine.briefing import next_steps, standing_evidence, wait_command
from oversight.engine.caller import Caller
from oversight.engine.context import Context
from oversight.engine.effects import before_step
from oversight.engine.evidence import inside, pin
from oversight.engine.pipelines import load_instructions, load_pipeline, pipeline_files
from oversight.engine.run import Run
from oversight.i18n.language import translated_file
from oversight.i18n.lines import quoted
from oversight.i18n.message import join, msg, term
from oversight.i18n.translation import tr
from oversight.store.files import naming, read_bytes

_STATUS_OF_ANSWER = {"approved": DONE, "denied": REFUSED, "waiting": STILL_WAITING}
# `exec` exits as its command does, so our own troubles use the shell's high numbers.
_REFUSED_OR_HALTED, _CANNOT_RUN, _NOT_FOUND = 125, 126, 127


class Agent:
    """Acts under the context's role and actor. What the rules forbid raises a Refusal."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def start(
        self,
        pipeline: str,
        *,
        id: str | None = None,
        order: str | None = None,
        scope: Sequence[str] | None = None,
        pilot: bool = False,
        title: str = "",
        limit: Sequence[tuple[str, float]] = (),
    ) -> Result:
        from oversight.api.agent.task_order import apply_order, shape_pipeline

        context, workspace = self._context, self._context.workspace
        table, limits, order_path = load_pipeline(pipeline), dict(limit), None
        stall = limits.pop("stall", 0)
        if order:
            adopted = apply_order(context, order, table, limits)
            id, title = id or adopted.id, title or adopted.title
            with suppress(OversightError):
                order_path = self._from_root(order)
        if not id:
            mistake = msg("oversight start: error: name the run with --id RUN")
            return Result(warnings=[mistake], status=USAGE)
        shape_pipeline(table, pipeline, [*map(self._from_root, scope or ())], is_pilot=pilot)
        run = workspace.start(id, table, title=title, limits=limits, stall=stall, order=order_path)
        caller = Caller(context, run)
        caller.join()
        if not order:
            return caller.result(msg("Started {0}.", run.id), *caller.advice())
        task = msg(
            "Carry out the task order {0} as the oversight run {1}.", order_path or order, run.id
        )
        prompt = f"{task}\n\n{load_instructions(pipeline).replace('RUN', run.id)}"
        shown = f"{tr(task)}\n\n{_translated_instructions(pipeline).replace('RUN', run.id)}"
        started = msg("Started {0}. Give this prompt to your agent:", run.id)
        return caller.result(*shown.splitlines(), prompt=prompt)._replace(warnings=[started, ""])

    def instructions(self, pipeline: str) -> Result:
        as_json = {"instructions": load_instructions(pipeline)}
        return Result(as_json, _translated_instructions(pipeline).splitlines())

    def brief(self, run: str) -> Result:
        from oversight.api.agent.brief import brief

        return brief(self._context, self._context.run(run))

    def step(
        self,
        run: str,
        stage: str,
        *,
        evidence: Sequence[str] = (),
        note: str = "",
        **report: object,
    ) -> Result:
        """`report` is the final one: `conclusion`, `risks`, `options` and `recommend`."""
        caller = Caller(self._context, run)
        state, root = caller.run.ledger.state, caller.workspace.root
        with suppress(Refusal):
            stage = find_stage(state["pipeline"], stage)["id"]
        pins = caller.pinned(evidence)
        pins += (pin(root, f"{root}/{path}") for path in standing_evidence(state, stage))
        data = {**caller.acting(), "stage": stage, "evidence": pins, "note": note}
        if any(report.values()):
            data["report"] = report
        data = before_step(caller.workspace, caller.run, data)
        said = msg("{0} signed {1}.", role_term(state, data["role"]), stage_term(state, stage))
        signed_at = state["stage"]
        caller.submit("step", data)
        state, role = caller.run.ledger.state, data["role"]
        # A launched session was briefed once, on the stage at which it began.
        opened = current_stage(state) if state["stage"] != signed_at else None
        if is_launched(state) and opened and opened.get("expects") and next_steps(state, role):
            again = f"oversight brief {state['id']} --as {role}"
            said = join(" ", (said, msg("Before your next command, see what it needs: {0}", again)))
        return caller.told(said)

    def reject(self, run: str, *, note: str) -> Result:
        return Caller(self._context, run).act("reject", {"note": note}, msg("Sent back."))

    def fail(self, run: str, *, note: str) -> Result:
        return Caller(self._context, run).act("fail", {"note": note}, msg("Recorded the failure."))

    def spend(self, run: str, *, tokens: int) -> Result:
        caller = Caller(self._context, run)
        caller.submit("spend", {"tokens": tokens})
        state = caller.run.ledger.state
        total = state["counters"].get("tokens", 0) + state["recovered"]
        return caller.told(msg("Recorded; {0} tokens so far.", f"{total:,}"), with_next=False)

    def note(self, run: str, text: str) -> Result:
        caller = Caller(self._context, run)
        caller.submit("note", {"text": text})
        return caller.told(msg("Noted."), with_next=False)

    def ask(self, run: str, text: str, *, reason: str, wait: float | None = None) -> Result:
        context, caller = self._context, Caller(self._context, run)
        folder = "." if context.folder else os.path.relpath(os.getcwd(), caller.workspace.root)
        event = caller.submit("ask", {"reason": reason, "text": text, "folder": folder})
        asked = request_id(caller.run.id, event)
        context.say(asked)
        if wait is not None:
            return _answer(caller.run, asked, event["data"]["actor"], wait)
        command = wait_command(find_request(caller.run.ledger.state, asked))
        return Result(
            {"id": asked, "run": caller.run.id, "status": "waiting", "note": None},
            warnings=[msg("Asked the boss. Do not go ahead until this exits with 0: {0}", command)],
        )

    def wait(self, request: str, *, wait: float) -> Result:
        """`request` may be a run's id, to wait until nothing holds that run."""
        if "." not in request:
            from oversight.api.agent.waiting import wait_until_free

            return wait_until_free(self._context, request, wait)
        run = self._context.run_of_request(request)
        role = find_request(run.read(), request)["role"]
        actor = Caller(self._context, run).acting(default=role or "agent")["actor"]
        return _answer(run, request, actor, wait)

    def exec(self, run: str, command: list[str], *, team: bool = False) -> Result:
        from oversight.api.agent.supervision import supervise

        try:
            return Result(status=supervise(self._context, run, command, is_team=team))
        except OversightError as error:
            return Result(warnings=[msg("oversight: {0}", error)], status=_REFUSED_OR_HALTED)
        except OSError as error:
            cause = term(error.strerror, "system")
            complaint = msg("oversight: Cannot run {0}: {1}", command[0], cause)
            status = _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
            return Result(warnings=[complaint], status=status)

    def _from_root(self, typed: str) -> str:
        root = self._context.workspace.root
        return os.path.relpath(inside(root, self._context.path(typed)), root)


def _translated_instructions(pipeline: str) -> str:
    for path in pipeline_files(pipeline)[1:]:
        with naming(path := translated_file(path), "read"):
            return read_bytes(path, 256 * 1024).decode("utf-8-sig", "replace")
    return tr(load_instructions(pipeline))


def _answer(run: Run, asked: str, actor: str, patience: float) -> Result:
    answer, warnings = wait_for_answer(run, asked, actor, patience), []
    as_json = {"id": asked, "run": run.id, "status": answer.status, "note": answer.note or None}
    if answer.status == "waiting":
        command = wait_command(find_request(run.read(), asked))
        if patience >= 60:  # one who waits that long and no longer has a client that times out
            command += f" --wait {patience:.0f}"
        lines = [msg("Still waiting, which is not a yes. Wait again with: {0}", command)]
        warnings = [answer.trouble] if answer.trouble else []
    elif answer.status == "approved":
        lines = [msg("Approved: go ahead.")]
    else:
        lines = [msg("Denied: do not do it.")]
    if answer.choice:
        lines, as_json["choice"] = [msg("The boss picked:"), *quoted(answer.choice)], answer.choice
    if answer.note:
        lines += [msg("The boss's note:"), *quoted(answer.note)]
    return Result(as_json, lines, warnings, _STATUS_OF_ANSWER[answer.status])
