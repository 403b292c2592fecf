"""Puts a client's own prompt on the card, and waits for the boss where that locks nobody out."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

from oversight.core.client_prompts import open_prompts, worded
from oversight.core.errors import Refusal
from oversight.core.events import LONGEST_NAME, LONGEST_TEXT
from oversight.core.requests import find_request, request_id
from oversight.core.state import Request, State
from oversight.engine.hook.gate import stop_for
from oversight.engine.hook.recorder import SignalRecorder, noted
from oversight.engine.hook.signals import Reply
from oversight.engine.sessions.turns import prompt_ending, turn_change
from oversight.i18n.message import join, msg
from oversight.store.masking import mask
from oversight.store.processes import hook_callers, hook_pid, process_name
from oversight.store.user_state.presence import is_attended, is_watched

# How long a client's own dialog may be held back. Earlier releases gave this hook a minute.
LONGEST_HIDDEN = 30.0
_POLL_SECONDS, _POLLS_A_LOOK = 0.05, 10
_NEWS_SECONDS = 0.5


class Option(NamedTuple):
    label: str
    description: str


class Asked(NamedTuple):
    question: str
    options: list[Option]
    multiple: bool


class Prompt(NamedTuple):
    """What a client asks its user, in no runtime's own terms."""

    client: str
    text: str = ""  # all that a yes would allow
    questions: tuple[Asked, ...] = ()
    # Where its own dialog is while a hook waits: `shown` too, or `hidden` until the hook ends.
    # None if no hook can answer.
    dialog: Literal["shown", "hidden"] | None = None
    remark: str = ""  # what the boss must know besides, such as that it leaves the sandbox
    # The call's new input, from the answer to each question and the boss's note.
    input_for: Callable[[list[str], str], dict[str, Any]] | None = None


def _question_text(asked: Asked) -> str:
    """An option stays on its line, so that its words cannot pass for another."""
    options = (" ".join(" — ".join(filter(None, option)).split()) for option in asked.options)
    return "\n".join([asked.question, *(f"  {n}. {o}" for n, o in enumerate(options, 1))])


class PromptRelay:
    def __init__(self, recorder: SignalRecorder, prompt: Prompt) -> None:
        self.recorder, self.prompt = recorder, prompt
        self._began, self._callers = time.time(), hook_callers()
        self._longest = recorder.runtime.longest_hold  # beside the client's dialog, at no cost
        if prompt.dialog == "hidden":
            self._longest = min(self._longest, recorder.settings.current.hold, LONGEST_HIDDEN)
        self._deadline = time.monotonic() + self._longest
        self._is_killed = False
        self._id: str | None = None
        self._words = self._for_the_journal()

    def _for_the_journal(self) -> dict[str, Any]:
        prompt, call = self.prompt, self.recorder.signal.call
        texts = [_question_text(asked) for asked in prompt.questions]
        whole = "\n\n".join(texts) or prompt.text
        self._is_long = len(whole) > LONGEST_TEXT
        whole, remark = whole[:LONGEST_TEXT], prompt.remark
        # A command is judged by its exact words, which the journal holds already.
        text = whole if call and call.kind == "shell" else mask(whole)
        if text != whole:
            remark = join(" ", filter(None, (remark, msg("A likely secret in it is masked."))))
        self._is_long |= len(text) > LONGEST_TEXT
        questions = [
            {
                "text": mask(shown[:LONGEST_TEXT])[: 1000 if self._is_long else LONGEST_TEXT],
                "labels": [mask(o.label).strip()[:LONGEST_NAME] or "?" for o in asked.options],
                "multiple": asked.multiple,
            }
            for shown, asked in zip(texts, prompt.questions, strict=True)
        ]
        about = {
            "remark": remark,
            "questions": questions,
            "said": self.recorder.words_before_call(),
        }
        return {"text": text[:LONGEST_TEXT], **about}

    def _why_not_wait(self) -> str | None:
        place = self.recorder.workspace.place
        if self.prompt.dialog is None:
            return "cannot"
        if self._is_long:
            return "long"
        if self._is_killed or hook_callers() != self._callers:
            return "gone"
        if not is_watched(place):
            return "unwatched"
        if self.prompt.dialog == "hidden" and not is_attended(place, since=self._began):
            return "away"
        return "late" if time.monotonic() >= self._deadline else None

    def relay(self) -> Reply | None:
        """The boss's answer. None leaves the prompt to the client's own user."""
        with self._noticing_a_kill():
            with self.recorder.changing() as state:
                self._record(state)
            return self._wait(self._id) if self._id else None

    def _record(self, state: State) -> None:
        recorder, unheard = self.recorder, self._why_not_wait()
        call = recorder.call_in_flight(state["actors"].get(recorder.actor))
        recorder.set_status(state, "prompting", call=call)
        cwd = recorder.signal.call.cwd if recorder.signal.call else recorder.signal.cwd
        about = {
            "actor": recorder.actor,
            "client": self.prompt.client,
            "call": call,
            "folder": os.path.relpath(cwd, recorder.workspace.root),
            "listener": None if unheard else process_name(hook_pid()),
            "until": self._began + self._longest if self.prompt.dialog == "hidden" else None,
            "unheard": unheard,
        }
        with suppress(Refusal):  # the client's own dialog remains
            event = recorder.run.record(("client_prompt", about | self._words))
            self._id = None if unheard else request_id(state["id"], event)

    def _wait(self, asked: str) -> Reply | None:
        from oversight.store.signing.sshsig import warm_up

        warm_up()
        run, polls = self.recorder.run, 0
        while not self._is_settled(run.poll(), look_at_client=polls % _POLLS_A_LOOK == 0):
            time.sleep(_POLL_SECONDS)
            polls += 1
        if self._is_killed:  # if by Esc, that is about to be told, and is no cause for alarm
            time.sleep(_NEWS_SECONDS)
        with run.changing() as state, suppress(Refusal):
            return self._conclude(state, find_request(state, asked))
        return None

    @contextmanager
    def _noticing_a_kill(self) -> Iterator[None]:
        """A desk in another namespace cannot see that this process has gone."""
        try:
            before = signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_is_killed", True))
        except ValueError:  # not the main thread
            yield
            return
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, before)

    def _is_settled(self, state: State, *, look_at_client: bool) -> bool:
        if self._why_not_wait() or isinstance(stop_for(state), Reply):
            return True
        request = next((r for r in open_prompts(state) if r["id"] == self._id), None)
        return request is None or (look_at_client and self._ending_there(state, request) != "")

    def _ending_there(self, state: State, request: Request) -> str:
        """A client may leave the hook running after its user has answered."""
        recorder, transcript = self.recorder, self.recorder.signal.own_transcript
        read = recorder.runtime.read_turn
        mark = read(recorder.runtime.name, transcript, False) if transcript else None
        if mark and request["prompt"]["call"] in mark.calls:
            return "there"
        return "interrupted" if recorder.has_turn_ended(state) else ""

    def _conclude(self, state: State, request: Request) -> Reply | None:
        recorder, run = self.recorder, self.recorder.run
        if change := turn_change(state, recorder.actor, recorder.runtime.read_turn, run.now):
            run.record_noticed([change])
        if not request["prompt"]["listener"]:
            return None
        stop, unheard = stop_for(state), self._why_not_wait()
        reply = None
        if ending := self._ending_there(state, request):
            how = ending
        elif unheard == "gone":
            how = unheard
        elif isinstance(stop, Reply):
            how, reply = "halted", stop
        elif request["status"] == "open":
            how = unheard or "away"
        else:
            how, reply = "taken", self._reply(request)
        run.record(prompt_ending(request, how))
        if how == "halted":
            recorder.set_status(state, "stopped")
        elif how in ("taken", "there"):
            others = [r for r in open_prompts(state) if r["actor"] == recorder.actor]
            if others:
                recorder.set_status(state, "prompting", call=others[0]["prompt"]["call"])
            else:
                recorder.set_status(state, "working")
        return reply

    def _reply(self, request: Request) -> Reply:
        prompt, note = self.prompt, request["note"]
        if request["status"] == "denied":
            no = (
                msg("The boss declined to answer.")
                if prompt.questions
                else msg("The boss said no.")
            )
            return Reply("deny", no + noted(note))
        answers = [
            worded(pick, [option.label for option in asked.options])
            for pick, asked in zip(request["prompt"]["picks"], prompt.questions, strict=True)
        ]
        return Reply("allow", input=prompt.input_for(answers, note) if prompt.input_for else None)
