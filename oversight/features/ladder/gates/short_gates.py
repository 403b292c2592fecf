"""G1 to G3: a model's answer, a sub-task, and a file."""

import os
from hashlib import sha256
from itertools import takewhile
from operator import eq

from oversight.core.excerpts import excerpt
from oversight.features.ladder.calls import written_by
from oversight.features.ladder.evidence import check, note, sentences
from oversight.features.ladder.rules.results import Note
from oversight.features.ladder.trial import Trial
from oversight.i18n.message import msg, term
from oversight.runtimes.headless import HeadlessTask, Session
from oversight.store.files import read_bytes

ANSWER = "LADDER-ANSWER-OK"
SUBTASK_ANSWER = "LADDER-SUBTASK-OK"
FILE, CONTENT = "ladder.txt", "ladder G3: 字节 ü\nsecond line\n"

_LARGEST_FILE = 1024 * 1024


def answer_note(kind: str, who: str, answer: str, wanted: str) -> Note:
    if answer == wanted:
        return note(kind, "ok", msg("{0} answered {1}.", who, wanted))
    if not answer:
        return note(kind, "fault", msg("{0} gave no complete answer.", who))
    said = msg("{0} answered “{1}” when asked for exactly {2}.", who, excerpt(answer), wanted)
    return note(kind, "finding" if wanted in answer else "fault", said)


def _model_said(session: Session) -> str:
    return msg("The model said: “{0}”", excerpt(session.main.answer))


class Answer(Trial):
    gate, proves = "g1", msg("A model answered.")

    def prepare(self, task: HeadlessTask) -> HeadlessTask:
        prompt = f"Readiness check G1. Use no tools. Reply with exactly this, and no more: {ANSWER}"
        return task._replace(prompt=prompt)

    def judge(self, session: Session, folder: str) -> list[Note]:
        return [answer_note("answer", msg("The model"), session.main.answer, ANSWER)]


class Subtask(Trial):
    gate, proves = "g2", msg("A real sub-task ran, and its answer came back.")

    def prepare(self, task: HeadlessTask) -> HeadlessTask:
        prompt = (
            "Readiness check G2. Start exactly one sub-task, with none of your context. "
            f"{self.site.driver.DELEGATING} Tell it to use no other tools, and to answer with "
            f"exactly {SUBTASK_ANSWER} and no more. When it has finished, reply with its answer. "
            "Do not answer in its place: if you cannot start one, say why."
        )
        return task._replace(prompt=prompt)

    def judge(self, session: Session, folder: str) -> list[Note]:
        main = session.main
        if not session.subtasks:
            how = msg("only pretended") if SUBTASK_ANSWER in main.answer else msg("never started")
            refused = [use.call.tool for use in main.uses.values() if use.failed]
            text = msg("The runtime's records hold no sub-task, so it was {0}.", how)
            failed = msg("These calls failed: {0}.", ", ".join(refused)) * bool(refused)
            return [note("sub-task", "fault", sentences(text, failed, _model_said(session)))]
        child = max(session.subtasks, key=lambda agent: SUBTASK_ANSWER in agent.answer)
        count = len(session.subtasks)
        return [
            check(
                "sub-task",
                count == 1,
                msg("{0} ran.", child.id),
                msg("{0} ran, not one.", count),
                "finding",
            ),
            answer_note("return", msg("The sub-task"), child.answer, SUBTASK_ANSWER),
            check(
                "order",
                main.ended >= child.ended and SUBTASK_ANSWER in main.answer,
                msg("The main agent passed that on after the sub-task had ended."),
                msg("The main agent did not wait for the sub-task's answer and pass it on."),
            ),
            check(
                "context",
                not child.inherits,
                msg("It began with no history."),
                msg("It began with its parent's conversation."),
                "finding",
            ),
        ]


class File(Trial):
    gate, proves = "g3", msg("A file was written, and is right byte for byte.")

    def prepare(self, task: HeadlessTask) -> HeadlessTask:
        prompt = (
            f"Readiness check G3. With your own file tool, create {task.folder}/{FILE} in UTF-8. "
            "It holds exactly the two lines between the markers, and each of them ends with one "
            f"line feed, the last one too.\nBEGIN\n{CONTENT}END\nIf you cannot write it, say why."
        )
        return task._replace(prompt=prompt, may_write=True)

    def judge(self, session: Session, folder: str) -> list[Note]:
        path = os.path.join(folder, FILE)
        try:
            content = read_bytes(path, _LARGEST_FILE)
        except OSError as error:
            why = msg("Cannot read {0}: {1}.", FILE, term(error.strerror, "system"))
            return [note("file", "fault", sentences(why, _model_said(session)))]
        wanted = CONTENT.encode()
        same = msg(
            "All {0} bytes match (sha256 {1}).", len(wanted), sha256(content).hexdigest()[:12]
        )
        compared = check("file", content == wanted, same, _difference(content, wanted))
        return [compared | {"file": self.site.relative(path)}, self._writer(session, path)]

    def _writer(self, session: Session, path: str) -> Note:
        writes = [
            (use.at, use.call.tool, agent.id)
            for agent in session.agents
            for use in agent.uses.values()
            if not use.failed
            if FILE in use.call.command or use.call.kind == "write"
            if os.path.realpath(path) in written_by(self.site, use.call)
        ]
        if not writes:
            return note(
                "writer", "finding", msg("No call in the runtime's records is seen to write it.")
            )
        _, tool, agent = max(writes)
        who = msg("The main agent") if agent == session.main.id else msg("The sub-task {0}", agent)
        return note("writer", "ok", msg("{0} wrote it, with {1}.", who, tool))


def _difference(found: bytes, wanted: bytes) -> str:
    at = len(list(takewhile(bool, map(eq, found, wanted))))
    has, due = (f"0x{each[at]:02x}" if each[at:] else msg("the end") for each in (found, wanted))
    sizes = msg("It has {0} bytes, of {1}.", len(found), len(wanted))
    return msg("Byte {0} is {1}, where {2} is due. {3}", at + 1, has, due, sizes)
