"""Sets a gate's task, and judges all that is the same for every gate."""

import json
import os
import shlex
from collections.abc import Iterator
from typing import ClassVar

from oversight.engine.hook.calls import call_summary
from oversight.engine.run import Run
from oversight.features.ladder.calls import other_runtimes
from oversight.features.ladder.evidence import note, sentences
from oversight.features.ladder.rules.results import Binding, Note
from oversight.features.ladder.site import Site, keep
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg
from oversight.runtimes.headless import Agent, HeadlessTask, Session
from oversight.runtimes.launching.attempt import Attempt


class Trial:
    """One gate that needs a model."""

    gate: ClassVar[str]
    proves: ClassVar[str]  # its summary, when it passes
    attempts: ClassVar[int] = 1  # only one with no first action is followed by another
    is_public: ClassVar[bool] = True  # nothing that its agents say or do can be private

    site: Site  # from when it is held

    def __init__(self) -> None:
        self.works_in: Run | None = None
        self.inputs: list[Binding] = []
        self.mixed: list[str] = []
        self.pinned: list[str] = []
        self.notes: list[Note] = []  # on the attempts, whatever comes of them

    def prepare(self, task: HeadlessTask) -> HeadlessTask:
        """Fill the fresh folder, and give the task its prompt."""
        raise NotImplementedError

    def judge(self, session: Session, folder: str) -> list[Note]:
        raise NotImplementedError

    def clean_up(self) -> None:
        """After each attempt, however it ended."""

    def review(self, notes: list[Note]) -> str | None:
        """What the boss must sign before it passes."""
        return None

    def hold(self, site: Site) -> list[Note]:
        self.site = site
        for number in range(1, self.attempts + 1):
            try:
                attempt = self._attempt(self.gate if number == 1 else f"{self.gate}-{number}")
                notes = self._judge(attempt)
            finally:
                self.clean_up()
            if notes[0]["kind"] != "silence" or number == self.attempts:
                break
            self.notes.append(
                note("attempt", "finding", msg("Attempt {0}: {1}", number, notes[0]["text"]))
            )
            self.site.tell(msg("{0} Trying once more.", notes[0]["text"]))
        return notes

    def _attempt(self, name: str) -> Attempt:
        site = self.site
        site.wait_while_over_a_limit()
        task = self.prepare(site.task(name))
        for path, text in site.driver.hook_files(site.workspace.root).items():
            keep(os.path.join(task.folder, path), text)
        attempt = site.attempt(task, self.works_in)
        records = os.path.dirname(task.output)
        keep(f"{records}/command.txt", shlex.join(attempt.command) + "\n")
        try:
            attempt.make()
        finally:
            self.notes += self._keep_record(attempt, records)
        return attempt

    def _keep_record(self, attempt: Attempt, records: str) -> Iterator[Note]:
        site, session = self.site, attempt.session
        kept = msg("The command and all that it printed are in {0}.", site.relative(records))
        yield note("debugging", "info", kept)
        if not session:
            return
        agents = [self._described(agent) for agent in session.agents]
        about = {"session": session.id, "transcript": session.transcript, "agents": agents}
        keep(path := f"{records}/session.json", json.dumps(about, indent=2, ensure_ascii=False))
        self.pinned.append(path)
        models = ", ".join(sorted({m for agent in session.agents for m in agent.models})) or msg(
            "none"
        )
        if attempt.status is None:
            text = msg("{0} was ended. Model: {1}.", session.id, models)
        else:
            text = msg("{0} exited with {1}. Model: {2}.", session.id, attempt.status, models)
        yield note("session", "info", text, site.relative(path))
        if not attempt.is_guarded():
            unguarded = msg(
                "Our hooks did not run, so only the client's own permissions bound its calls."
            )
            yield note("guard", "info", unguarded)

    def _described(self, agent: Agent) -> dict[str, object]:
        calls = [
            {
                "at": use.at,
                "call": call_summary(use.call) if self.is_public else use.call.tool,
                "failed": use.failed,
            }
            for use in agent.uses.values()
        ]
        return {
            "id": agent.id,
            "began": agent.began,
            "ended": agent.ended,
            "finished": agent.is_finished,
            "inherited_history": agent.inherits,
            "calls": calls,
            **({"answer": agent.answer} if self.is_public else {}),
        }

    def _judge(self, attempt: Attempt) -> list[Note]:
        session, quiet = attempt.session, show_span(self.site.quiet())
        notes = []
        if trouble := attempt.trouble():
            notes.append(note(trouble.kind, "fault", trouble.text))
        elif attempt.is_stalled and not attempt.has_acted:
            notes.append(note("silence", "fault", msg("The model gave no output for {0}.", quiet)))
        elif attempt.is_stalled:
            notes.append(
                note("stall", "fault", msg("It began, then made no progress for {0}.", quiet))
            )
        elif attempt.status != 0:
            said = sentences(
                msg("The client exited with {0}.", attempt.status), attempt.last_output()
            )
            notes.append(note("exit" if attempt.has_acted else "client", "fault", said))
        elif not attempt.has_acted:
            text = msg("The client exited with 0, but its records hold no output of a model.")
            notes.append(note("records", "unknown", sentences(text, attempt.last_output())))
        if not session or not attempt.has_acted:
            return notes
        notes += self.judge(session, attempt.task.folder)
        self.mixed = other_runtimes(self.site, session, attempt.works_in.read())
        if self.mixed:
            text = msg(
                "{0} took part, so {1} did not do it alone.",
                ", ".join(self.mixed),
                self.site.runtime,
            )
            notes.insert(0, note("mixed", "finding", text))
        return notes
