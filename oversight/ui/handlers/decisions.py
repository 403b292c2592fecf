"""Carries out the boss's decisions: checks, then any dialogs, then the desk."""

from collections.abc import Awaitable, Callable
from functools import partial
from math import inf
from typing import Literal

from oversight.api.boss import Intent, Receipt
from oversight.api.model import BUDGET_RUNS, DeskView, GrantView, RequestView, RunView, short_id
from oversight.i18n.message import capitalized, fill, join, msg, term
from oversight.ui.actions import ACTIONS
from oversight.ui.board import MOST_NOTICE_ROWS, Board
from oversight.ui.draw import bars, card, grants
from oversight.ui.draw.names import name_of
from oversight.ui.safety.field_input import Stakes
from oversight.ui.safety.keyboard import Press
from oversight.ui.safety.screen_state import AMID_TYPING, ScreenState
from oversight.ui.text.lines import Line, line, paragraphs

Answer = Literal["approve", "deny"]
Act = Callable[[], Awaitable[None]]
Refused = Callable[[str], None]

_OPEN_A_NOTE = ("approve_noted", "deny_noted", "override", "close", "say", "edit")
_DROPPED = msg("Another key followed at once, as in typing, so nothing was done.")


def stakes_of(action: str) -> Stakes:
    """For an action chosen in the palette. One that opens a dialog is guarded there."""
    if action in ("approve", "reopen", "reopen_all", "grant"):
        return "yes"
    return "other" if action in ("deny", "snooze", "bell", "quit") else ""


class Decisions:
    """Dialogs are imported where they are opened, to keep them out of the first paint."""

    def __init__(self, board: Board) -> None:
        self._board, self._desk, self._jobs = board, board.desk, board.jobs
        self._under_way: set[str] = set()
        self._drafts: dict[tuple[str, str], str] = {}
        # The request last answered, until a view made after that is on screen.
        self._answered: tuple[str, str] | None = None

    async def decide(self, action: str, shown: ScreenState, press: Press) -> None:
        name, run, request = action.removesuffix("_noted"), shown.run, shown.request
        if action == "deny_noted" and request and request.key == self._answered:
            # Its successor has not been seen, so the note's Enter waits for that.
            request = self._next_after(request)
            shown = shown._replace(request=request, ready_at={"deny": inf})
        # A note shows the request itself, and so can be where it is read to its end.
        judged = shown._replace(read_to_end=True) if action == "approve_noted" else shown
        if why := judged.unavailable(name):
            await self._refuse(action, why, shown, press)
        elif request and action == "approve_noted" and _is_a_choice(request):
            await self._note_then_pick(request)
        elif request and action in ("approve_noted", "deny_noted"):
            verb: Answer = "approve" if name == "approve" else "deny"
            await self._ask_for_note(request, verb, is_seen=press.at >= shown.ready_at[name])
        elif request and name == "edit":
            from oversight.ui.handlers.steering import edit_command

            is_seen = press.at >= shown.ready_at["approve"]
            await edit_command(self._board, request, self._drafts, self._sign, is_seen=is_seen)
        elif run and name == "say":
            from oversight.ui.handlers.steering import write_message

            await write_message(self._board, run, self._drafts, self._sign)
        elif run and name == "reopen" and run.state == "done" and run.stages:
            await self._ask_for_stage(run)
        elif name in shown.ready_at:
            await self._by_one_key(name, shown, press)
        elif name == "revoke":
            await self._choose_grant(shown.view)
        elif run and name == "halt":
            self._send(msg("Halting {0}", name_of(run.id, run.workspace)), Intent.halt(run))
        elif name == "halt_all":
            self._send(msg("Halting every run"), Intent.halt_all())
        elif run and name == "override":
            await self._ask_for_reason(run)
        elif run and name == "close":
            await self._confirm_close(run)
        elif run and name == "undo":
            await self._preview_undo(run)
        elif name == "snooze":
            alarmed = run if run and any(not a.snoozed for a in run.alarms) else None
            await self.unless_typing(press, partial(self._snooze, alarmed))
        elif name == "unlock":
            await self._only_unlock()

    async def _refuse(self, action: str, why: str, shown: ScreenState, press: Press) -> None:
        name = action.removesuffix("_noted")
        text = join(" ", (msg("Cannot {0}.", ACTIONS[name].label), why))
        could_decide = not (shown.view.is_past or shown.view.read_only)
        if action in _OPEN_A_NOTE and could_decide and not press.is_typing:
            from oversight.ui.dialogs.fields import Note

            # The note is on its way, and must not run as keys.
            body = partial(paragraphs, text, style="warn")
            dialog = Note(ACTIONS[action].help, body, "", "")
            dialog.input.placeholder = ""
            await dialog.open(self._board)
        else:
            self._board.say(text, "warn")

    async def _by_one_key(self, name: str, shown: ScreenState, press: Press) -> None:
        run, request, why = shown.run, shown.request, shown.too_soon(name, press)
        has_preview = name == "grant" or (name == "approve" and request and _is_a_choice(request))
        # The passphrase may follow at once, and must land in its dialog. No prose can give it.
        asks_passphrase = shown.view.key == "locked" and not has_preview
        if asks_passphrase and why == AMID_TYPING and not press.in_prose:
            why = ""
        if why:
            await self._refuse(name, why, shown, press)
            if asks_passphrase:
                await self._only_unlock()
            return
        act: Act
        if request and has_preview:
            await (self._preview_grant(request) if name == "grant" else self._pick(request))
            return
        if request and name in ("approve", "deny"):
            verb: Answer = "approve" if name == "approve" else "deny"
            doing, act = _answering(request, verb), partial(self._answer, request, verb, "")
        elif run and name == "reopen":
            doing, act = msg("Reopening {0}", run.id), partial(self._reopen, run, "", None)
        else:
            doing = msg("Lifting the halt on every run")
            act = partial(self._sign, doing, Intent.reopen_all(shown.view))
        if asks_passphrase:
            await act()
        else:
            self._board.say(msg("{0}… Any key stops that.", doing), "muted")
            await self.unless_typing(press, act)

    async def unless_typing(self, press: Press, act: Act) -> None:
        """Act after a moment's quiet, unless the key is part of some text."""
        board = self._board

        async def meant() -> None:
            board.safety.keyboard.forget()
            await act()

        if press.in_prose:
            board.say(AMID_TYPING, "warn")
        else:
            await board.safety.debouncer.then(press, meant, partial(board.say, _DROPPED, "warn"))

    def _next_after(self, request: RequestView) -> RequestView | None:
        cursor = self._board.cursor
        waiting = (*(cursor.run.requests if cursor.run else ()), *cursor.inbox)
        return next((other for other in waiting if other.key != request.key), None)

    async def _answer(
        self, request: RequestView, verb: Answer, note: str, choice: int | None = None
    ) -> None:
        if self._board.cursor.view.key != "locked":
            self._answered = request.key
            self._board.safety.expect(self._next_after(request))
        done = fill(
            msg("Approved {0}") if verb == "approve" else msg("Denied {0}"), _named(request)
        )
        intent = Intent.answer(request, verb, note, choice)
        said = "" if request.run in BUDGET_RUNS.values() else done  # its receipt has the figure
        await self._sign(_answering(request, verb), intent, said=said)

    async def _reopen(self, run: RunView, reason: str, stage: str | None) -> None:
        """A reason is given only for an override."""
        reopen = Intent.reopen(run, reason, stage, override=bool(reason))
        await self._sign(msg("Reopening {0}", run.id), reopen)

    async def _ask_for_note(self, request: RequestView, verb: Answer, *, is_seen: bool) -> None:
        from oversight.ui.dialogs.fields import Note

        title = msg("{0} with a note · {1}", capitalized(term(verb)), request.run)
        stakes: Stakes = "yes" if verb == "approve" else "other"
        dialog = Note(title, partial(card.body, request), verb, stakes)
        dialog.is_new = not is_seen
        dialog.is_read = is_seen or verb == "deny"
        await dialog.open(self._board, partial(self._answer, request, verb))

    async def _note_then_pick(self, request: RequestView) -> None:
        from oversight.ui.dialogs.fields import Note

        title = msg("Approve with a note · {0}", request.run)
        dialog = Note(title, partial(card.body, request), "pick", "yes")
        await dialog.open(self._board, partial(self._pick, request))

    async def _pick(self, request: RequestView, note: str = "") -> None:
        from oversight.ui.dialogs import questions
        from oversight.ui.dialogs.preview import NumberedPreview

        async def answered(picks: questions.Picks) -> None:
            intent = Intent.answer(request, "approve", note)._replace(picks=picks)
            done = msg("Answered: {0}", _brief(questions.in_words(request, picks), 160))
            await self._sign(_answering(request, "approve"), intent, said=done)

        if request.prompt:
            await questions.ask(self._board, request, answered)
            return
        options = [f"{number}. {text}" for number, text in enumerate(request.options, 1)]
        title = msg("Pick one · {0}", short_id(request.run))
        dialog = NumberedPreview(title, partial(card.quoted, request), options, "pick")
        dialog.index = (request.recommended or 1) - 1
        await dialog.open(
            self._board,
            lambda option: self._answer(request, "approve", note, options.index(option) + 1),
        )

    async def _ask_for_reason(self, run: RunView) -> None:
        from oversight.ui.dialogs.fields import Reason

        def missing(width: int) -> list[Line]:
            lead = msg("Reopening now skips these steps, and the report will say so:")
            return paragraphs(lead, width) + card.missing_steps(run.before_reopening, width)

        async def given(reason: str) -> None:
            if run.state == "done":
                await self._ask_for_stage(run, reason)
            else:
                await self._reopen(run, reason, None)

        await Reason(msg("Override · {0}", run.id), missing, "override", "yes").open(
            self._board, given
        )

    async def _preview_grant(self, request: RequestView) -> None:
        from oversight.ui.dialogs.grant import GrantPreview

        dialog = GrantPreview(request, self._desk.settings.grant_for)
        doing = msg("Granting {0}", request.id)
        await dialog.open(self._board, lambda span: self._sign(doing, dialog.intent(span)))

    async def _choose_grant(self, view: DeskView) -> None:
        from oversight.ui.dialogs.picker import Choice, Picker

        standing = {f"{g.workspace} {g.id}": g for g in view.all_grants}

        def choice(key: str, grant: GrantView) -> Choice:
            whose = grant.workspace if grant.always else name_of(grant.run, grant.workspace)
            aside = " · ".join(filter(None, (whose, grants.terms(grant, view.now))))
            return Choice(key, grant.covers, aside=aside)

        async def chosen(key: str) -> None:
            self._send(msg("Revoking {0}", standing[key].id), Intent.revoke(standing[key]))

        choices = [choice(*each) for each in standing.items()]
        picker = Picker(msg("Grants in force"), choices, "revoke", lambda _: "other")
        await picker.open(self._board, chosen)

    async def _ask_for_stage(self, run: RunView, reason: str = "") -> None:
        from oversight.ui.dialogs.picker import Choice, Picker

        stages = [Choice(stage.id, stage.label, stage.id) for stage in run.stages]
        picker = Picker(
            msg("Reopen {0} at which stage?", run.id), stages, "reopen", lambda _: "yes"
        )
        await picker.open(self._board, partial(self._reopen, run, reason))

    async def _confirm_close(self, run: RunView) -> None:
        from oversight.ui.dialogs.fields import Note

        text = msg("This ends the run: its agents can do no more work on it unless you reopen it.")
        dialog = Note(
            msg("Close {0}?", run.id),
            lambda width: [line(run.title, "bold"), *paragraphs(text, width, "muted")],
            msg("close the run"),
            "other",
        )
        await dialog.open(
            self._board,
            lambda note: self._sign(msg("Closing {0}", run.id), Intent.close(run, note)),
        )

    async def _preview_undo(self, run: RunView, refusal: str = "", index: int = 0) -> None:
        from oversight.ui.dialogs.undo import UndoPreview

        board = self._board
        dialog = UndoPreview(run, board.tabs.turn_on_show(run), refusal)
        dialog.index = index

        def show_again(why: str) -> None:
            if len(board.app.screen_stack) == 1:
                board.app.call_later(self._preview_undo, run, why, dialog.index)

        async def chosen(_: str) -> None:
            if dialog.shown:
                plan = dialog.shown.plan
                done = msg("{0}: done. {1} can take that back.", plan.title, ACTIONS["undo"].key)
                await self._sign(plan.title, Intent.undo_of(plan), show_again, done)

        await dialog.open(board, chosen)

    async def _sign(
        self, doing: str, intent: Intent, refused: Refused | None = None, said: str = ""
    ) -> None:
        if self._board.cursor.view.key == "locked":
            await self._unlock(doing, lambda: self._send(doing, intent, refused, said))
        else:
            self._send(doing, intent, refused, said)

    async def _only_unlock(self) -> None:
        await self._unlock(msg("Unlocking your key"), lambda: self._report(msg("Key unlocked.")))

    async def _unlock(self, doing: str, then: Callable[[], None]) -> None:
        from oversight.ui.dialogs.fields import Passphrase

        async def unlocked(is_meant: bool) -> None:
            if is_meant:
                then()
            else:
                self._report(msg("Key unlocked. Nothing was decided, as typing had asked for it."))

        await Passphrase(doing, self._desk.unlock, self._jobs).open(self._board, unlocked)

    async def _snooze(self, run: RunView | None) -> None:
        done = msg("Snoozed the workspace's alarms.")
        done = msg("Snoozed the alarms of {0}.", run.id) if run else done
        self._jobs.start(
            partial(self._desk.snooze, run),
            lambda _: self._report(done),
            lambda why: self._report(why, "bad"),
        )

    def _send(
        self, doing: str, intent: Intent, refused: Refused | None = None, said: str = ""
    ) -> None:
        """`said` replaces the receipt's words, which are meant for a shell."""
        if doing in self._under_way:
            self._board.say(doing + "…", "muted")
            return

        def done(receipt: Receipt) -> None:
            self._under_way.discard(doing)
            colour = "warn" if receipt.missed else "good"
            self._report(said or receipt.message, colour, receipt.warnings)

        def failed(why: str) -> None:
            self._under_way.discard(doing)
            self._report(why, "bad")
            if refused:
                refused(why)

        self._under_way.add(doing)
        self._jobs.start(partial(self._desk.decide, intent), done, failed, outlives_quit=True)
        self._board.say(doing + "…", "muted")

    def _report(self, text: str, colour: str = "good", warnings: tuple[str, ...] = ()) -> None:
        board = self._board

        def show(view: DeskView) -> None:
            self._answered = None
            board.show_view(view)

        board.say(text, colour, warnings)
        # An unlock or a snooze changes no file, so nothing else would prompt a new view.
        self._jobs.start(self._desk.view, show, board.show_failure)
        whole = partial(bars.notice, board.messages)
        if len(whole(board.app.size.width)) > MOST_NOTICE_ROWS:
            from oversight.ui.dialogs.reader import Reader

            board.app.call_later(Reader(msg("What happened"), whole).open, board)


def _answering(request: RequestView, verb: Answer) -> str:
    return fill(msg("Approving {0}") if verb == "approve" else msg("Denying {0}"), _named(request))


def _named(request: RequestView) -> str:
    """A session's request has an id that nobody has seen."""
    if not (request.is_call or request.prompt):
        return request.id
    return f"“{_brief(request.summary, 40)}” · {short_id(request.run)}"


def _brief(text: str, longest: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def _is_a_choice(request: RequestView) -> bool:
    return bool(request.options) or request.reason == "question"
