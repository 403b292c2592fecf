"""Carries out the boss's decisions: checks, then any dialogs, then the desk."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

from oversight.core.short_ids import short_id
from oversight.core.units import show_span
from oversight.store.language import tr
from oversight.ui.arming import BURST_GAP, Press
from oversight.ui.background import Jobs
from oversight.ui.board import MOST_NOTICE_ROWS, Board
from oversight.ui.draw import bars, card, grants
from oversight.ui.draw.names import name_of
from oversight.ui.ink import Line, line, paragraphs
from oversight.ui.sight import NOT_ONE_PRESS, Sight
from oversight.ui.words import worded
from oversight.workspace.boss import Receipt
from oversight.workspace.desks import AnyDesk
from oversight.workspace.views import DeskView, RequestView, RunView

if TYPE_CHECKING:
    from oversight.ui.dialogs import Dialog

T = TypeVar("T")
Answer = Literal["approve", "deny"]
Work = Callable[[], Receipt]


class Decisions:
    """Dialogs are imported where they are opened, to keep them out of the first paint."""

    def __init__(self, desk: AnyDesk, board: Board, jobs: Jobs) -> None:
        self._desk = desk
        self._board = board
        self._jobs = jobs
        self._under_way: set[str] = set()

    async def decide(self, action: str, sight: Sight, press: Press) -> None:
        name = action.removesuffix("_noted")
        if why := sight.unavailable(name) or sight.too_soon(name, press):
            self._board.say(tr(f"Cannot {name.replace('_', ' ')}.") + f" {tr(why)}", "warn")
            return
        desk, run, request = self._desk, sight.run, sight.request
        if request and name in ("approve", "deny"):
            verb: Answer = "approve" if name == "approve" else "deny"
            if verb == "approve" and request.options:
                await self._pick(request, is_noted=action != name)
            elif action == name:
                await self._once(partial(self._answer, request, verb, ""))
            else:
                await self._ask_for_note(request, verb)
        elif request and name == "grant":
            await self._preview_grant(request)
        elif name == "revoke":
            await self._choose_grant(sight.view)
        elif run and name == "halt":
            self._send(f"Halting {name_of(run.id, run.workspace)}", partial(desk.halt, run))
        elif name == "halt_all":
            self._send("Halting every run", desk.halt_all)
        elif run and name == "reopen":
            if run.state == "done" and run.stages:
                await self._ask_for_stage(run)
            else:
                await self._once(partial(self._reopen, run, "", None))
        elif run and name == "override":
            await self._ask_for_reason(run)
        elif name == "reopen_all":
            lift = partial(desk.reopen_all, sight.view)
            await self._once(partial(self._sign, "Lifting the halt on every run", lift))
        elif run and name == "close":
            await self._confirm_close(run)
        elif name == "snooze":
            self._snooze(run if run and any(not a.snoozed for a in run.alarms) else None)
        elif name == "unlock":
            await self._unlock("Unlocking your key", lambda: self._report("Key unlocked."))

    async def _once(self, act: Callable[[], Awaitable[None]]) -> None:
        """Act, unless the key turns out to be the first character of pasted text."""
        if self._board.cursor.view.key == "locked":
            # The passphrase may follow at once, and must land in its dialog.
            await act()
            return
        keyboard = self._board.safety.keyboard
        press = keyboard.press

        async def act_if_alone() -> None:
            if keyboard.typed_on_after(press):
                self._board.say(NOT_ONE_PRESS, "warn")
            else:
                await act()

        self._jobs.after(BURST_GAP * 2, act_if_alone)

    async def _answer(
        self, request: RequestView, verb: Answer, note: str, choice: int | None = None
    ) -> None:
        doing = f"{'Approving' if verb == 'approve' else 'Denying'} {request.id}"
        await self._sign(doing, partial(self._desk.answer, request, verb, note, choice))

    async def _reopen(self, run: RunView, reason: str, stage: str | None) -> None:
        """A reason is given only for an override."""
        reopen = partial(self._desk.reopen, run, reason, stage, override=bool(reason))
        await self._sign(f"Reopening {run.id}", reopen)

    async def _ask_for_note(
        self, request: RequestView, verb: Answer, choice: int | None = None
    ) -> None:
        from oversight.ui.dialogs import Note

        doing = f"Pick {choice}" if choice else verb.capitalize()
        dialog = Note(f"{doing} with a note · {request.run}", partial(card.body, request), verb)
        await self._open(dialog, partial(self._answer, request, verb, choice=choice))

    async def _pick(self, request: RequestView, *, is_noted: bool) -> None:
        from oversight.ui.preview import NumberedPreview

        options = [f"{number}. {text}" for number, text in enumerate(request.options, 1)]
        title = f"Pick one · {short_id(request.run)}"
        dialog = NumberedPreview(title, partial(card.quoted, request), options, "pick")
        dialog.index = (request.recommended or 1) - 1

        async def chosen(option: str) -> None:
            choice = options.index(option) + 1
            if is_noted:
                await self._ask_for_note(request, "approve", choice)
            else:
                await self._answer(request, "approve", "", choice)

        await self._open(dialog, chosen)

    async def _ask_for_reason(self, run: RunView) -> None:
        from oversight.ui.dialogs import Reason

        def missing(width: int) -> list[Line]:
            lead = worded("Reopening now skips these steps, and the report will say so:")
            return paragraphs(lead, width) + card.missing_steps(run.before_reopening, width)

        async def given(reason: str) -> None:
            if run.state == "done":
                await self._ask_for_stage(run, reason)
            else:
                await self._reopen(run, reason, None)

        await self._open(Reason(f"Override · {run.id}", missing, "override"), given)

    async def _preview_grant(self, request: RequestView) -> None:
        from oversight.ui.preview import Preview

        seconds = self._desk.settings.grant_for
        spans = {
            worded(f"For {show_span(seconds)}"): seconds,
            worded("For as long as this run lasts"): None,
        }
        title = f"Grant · {short_id(request.run)}"

        async def chosen(span: str) -> None:
            await self._sign(
                f"Granting {request.id}", partial(self._desk.grant, request, spans[span])
            )

        await self._open(
            Preview(title, partial(grants.preview, request), [*spans], "grant"), chosen
        )

    async def _choose_grant(self, view: DeskView) -> None:
        from oversight.ui.dialogs import Choice, Picker

        standing = {
            f"{grant.workspace} {grant.id}": grant for run in view.runs for grant in run.grants
        }
        choices = [
            Choice(
                key,
                tr(g.covers),
                aside=f"{name_of(g.run, g.workspace)} · {grants.terms(g, view.now)}",
            )
            for key, g in standing.items()
        ]

        async def chosen(key: str) -> None:
            self._send(f"Revoking {standing[key].id}", partial(self._desk.revoke, standing[key]))

        await self._open(Picker("Grants in force", choices, "revoke"), chosen)

    async def _ask_for_stage(self, run: RunView, reason: str = "") -> None:
        from oversight.ui.dialogs import Choice, Picker

        stages = [Choice(stage.id, stage.label, stage.id) for stage in run.stages]
        picker = Picker(f"Reopen {run.id} at which stage?", stages, "reopen")
        await self._open(picker, partial(self._reopen, run, reason))

    async def _confirm_close(self, run: RunView) -> None:
        from oversight.ui.dialogs import Note

        text = "This ends the run: its agents can do no more work on it unless you reopen it."
        dialog = Note(
            f"Close {run.id}?",
            lambda width: [line(run.title, "bold"), *paragraphs(worded(text), width, "muted")],
            "close the run",
        )
        await self._open(
            dialog,
            lambda note: self._sign(f"Closing {run.id}", partial(self._desk.close, run, note)),
        )

    async def _sign(self, doing: str, work: Work) -> None:
        if self._board.cursor.view.key == "locked":
            await self._unlock(doing, lambda: self._send(doing, work))
        else:
            self._send(doing, work)

    async def _unlock(self, doing: str, then: Callable[[], None]) -> None:
        from oversight.ui.dialogs import Passphrase

        async def unlocked(_: bool) -> None:
            then()

        await self._open(Passphrase(doing, self._desk.unlock, self._jobs), unlocked)

    async def _open(self, dialog: "Dialog[T]", then: Callable[[T], Awaitable[None]]) -> None:
        await dialog.open(self._board, then)

    def _snooze(self, run: RunView | None) -> None:
        whose = f"the alarms of {run.id}" if run else "the workspace's alarms"
        self._jobs.start(
            partial(self._desk.snooze, run),
            lambda _: self._report(f"Snoozed {whose}."),
            lambda why: self._report(why, "bad"),
        )

    def _send(self, doing: str, work: Work) -> None:
        if doing in self._under_way:
            self._board.say(f"{doing}…", "muted")
            return

        def done(receipt: Receipt) -> None:
            self._under_way.discard(doing)
            self._report(receipt.message, "good", receipt.warnings)

        def failed(why: str) -> None:
            self._under_way.discard(doing)
            self._report(why, "bad")

        self._under_way.add(doing)
        self._jobs.start(work, done, failed, outlives_quit=True)
        self._board.say(f"{doing}…", "muted")

    def _report(self, text: str, colour: str = "good", warnings: tuple[str, ...] = ()) -> None:
        board = self._board
        board.say(text, colour, warnings)
        # An unlock or a snooze changes no file, so nothing else would prompt a new view.
        self._jobs.start(self._desk.view, board.show_view, board.show_failure)
        whole = partial(bars.notice, board.messages)
        if len(whole(board.app.size.width)) > MOST_NOTICE_ROWS:
            from oversight.ui.dialogs import Reader

            board.app.call_later(Reader("What happened", whole).open, board)
