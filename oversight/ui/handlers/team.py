"""Starts a team, or takes up one whose `oversight run` has stopped."""

from functools import partial

from oversight.api.model import DeskView, OversightError, RunView, TeamPlan
from oversight.i18n.message import join, msg
from oversight.ui.actions import ACTIONS
from oversight.ui.board import Board
from oversight.ui.dialogs.team import LaunchPreview, TeamDialog
from oversight.ui.safety.screen_state import ScreenState
from oversight.ui.state.team_form import TeamForm


class Teams:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._form = TeamForm()  # kept, so that nothing is typed twice
        self._starting: set[tuple[str, str]] = set()

    async def perform(self, name: str, shown: ScreenState) -> None:
        board, run = self._board, shown.run
        if why := shown.unavailable(name):
            board.say(join(" ", (msg("Cannot {0}.", ACTIONS[name].label), why)), "warn")
        elif name == "start_team":
            await self._begin(shown)
        elif run:
            board.say(msg("Checking…"), "muted")
            board.jobs.start(partial(self._plan_again, run), self._offer, self._failed)

    async def _begin(self, shown: ScreenState) -> None:
        """Reads on this thread, since what is typed next must land in the form."""
        places, why = {}, ""
        for name in [part.name for part in shown.view.parts] or [""]:
            try:
                places[name] = self._board.desk.team_choices(name)
            except OversightError as error:
                why = str(error)
        if not places:
            self._failed(why)
            return
        self._form.places = places
        self._form.values.setdefault("workspace", shown.run.workspace if shown.run else "")
        selected = shown.run.workspace if shown.run else ""
        machine = next((part.machine for part in shown.view.parts if part.name == selected), "")
        there = msg(
            "This team would work here. For one on {0}, use `oversight run` there.", machine
        )
        await self._ask(there if machine else "")

    async def _ask(self, problem: str = "") -> None:
        await TeamDialog(self._form, problem).open(self._board, self._confirm)

    async def _confirm(self, plan: TeamPlan, *, is_new: bool = True) -> None:
        async def confirmed(_: str) -> None:
            self._start(plan, is_new=is_new)

        await LaunchPreview(plan, self._ask if is_new else None).open(self._board, confirmed)

    def _plan_again(self, run: RunView) -> TeamPlan:
        plan = self._board.desk.plan_team(run.workspace, run.team_words)
        if plan.run != run.id:
            raise OversightError(msg("Its command now names another run, {0}.", plan.run))
        return plan

    def _offer(self, plan: TeamPlan) -> None:
        board = self._board
        board.messages = []
        if board.app.screen is board and not board.replay:
            board.app.call_later(partial(self._confirm, plan, is_new=False))

    def _start(self, plan: TeamPlan, *, is_new: bool) -> None:
        board, key = self._board, (plan.workspace, plan.run)

        def start() -> DeskView:
            try:
                board.desk.start_team(plan)
            finally:
                self._starting.discard(key)
            return board.desk.view()

        def started(view: DeskView) -> None:
            board.show_view(view)
            run = next((r for r in view.runs if (r.workspace, r.id) == key), None)
            if run and not board.live.request:  # a request keeps its place on the card
                board.live.select(run.key)
            if is_new:
                self._form.values |= {"sentence": "", "id": ""}
            board.say(msg("The team of {0} has started.", plan.run), "good")

        def failed(why: str) -> None:
            self._failed(why)
            if is_new and board.app.screen is board and not board.replay:
                board.app.call_later(self._ask, why)

        board.say(msg("Starting the team of {0}…", plan.run), "muted")
        if key not in self._starting:
            self._starting.add(key)
            board.jobs.start(start, started, failed, outlives_quit=True)

    def _failed(self, why: str) -> None:
        self._board.say(why, "bad")
