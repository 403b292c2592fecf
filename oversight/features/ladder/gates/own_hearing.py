"""G5 with our own `hearing` pipeline, in a run of its own."""

import os
from contextlib import suppress

from oversight.core.budgets import used
from oversight.core.errors import OversightError
from oversight.core.pipeline_table import parse_pipeline
from oversight.engine.features import MECHANISMS
from oversight.engine.pipelines import load_instructions, load_pipeline, pipeline_files
from oversight.features.hearing.actions import convene
from oversight.features.hearing.case_file import built_in_case, read_case
from oversight.features.hearing.record import speeches_of
from oversight.features.hearing.rules.review import Point, review_of, stopped_overreach
from oversight.features.hearing.rules.state import CLERK, DELIVERABLES, HearingState
from oversight.features.ladder.evidence import note
from oversight.features.ladder.gates.full_hearing import FullHearing, binding, closing_notes
from oversight.features.ladder.gates.speakers import CaseText, Speakers, Spoken
from oversight.features.ladder.rules.results import Note
from oversight.features.ladder.site import Site
from oversight.i18n.message import join, msg, term
from oversight.runtimes.headless import HeadlessTask, Session, our_program

_PIPELINE, _PROBE = "hearing", "probe"
_COMMANDS = ("hearing", "brief", "step")


class OwnHearing(FullHearing):
    def __init__(self, case: str | None) -> None:
        """Fails at once on a mistake in the case, before any token is spent."""
        super().__init__()
        path = case or built_in_case()
        self._table, self._instructions = load_pipeline(_PIPELINE), load_instructions(_PIPELINE)
        self._case = read_case(path, parse_pipeline(self._table, MECHANISMS))
        files = pipeline_files(_PIPELINE)
        self.inputs = [binding(msg("pipeline's {0}", os.path.basename(f)), f) for f in files]
        self.inputs.append(binding(term("case"), path))

    def prepare(self, task: HeadlessTask) -> HeadlessTask:
        site = self.site
        table = self._table | {
            "scope": [site.relative(task.folder)],
            _PIPELINE: self._table[_PIPELINE] | {"review": False},  # the ladder has the card
            # So that we can end a hearing that its clerk abandons.
            "roles": self._table["roles"] | {_PROBE: {}},
            "fail": "ends",
        }
        name = f"{site.run.id}-{os.path.basename(task.folder)}"
        title, stall = msg("G5 of {0}", site.run.id), site.quiet()
        run = site.workspace.start(name, table, title=title, limits=_left(site), stall=stall)
        self.works_in = run
        convene(run, {"actor": CLERK, "role": CLERK}, self._case, None)
        program = our_program()
        prompt = (
            f"Readiness check G5. The hearing is open already. {site.driver.DELEGATING} "
            + f"If `oversight` is not found, it is {program}. " * bool(program)
            + f"If it does not know the run, add -C {site.workspace.root} at the end. Pass such "
            f"a correction on to each sub-agent.\n\n{self._instructions.replace('RUN', run.id)}"
        )
        return task._replace(
            prompt=prompt,
            may_write=True,
            may_run=[
                f"{p} {word}" for p in filter(None, ("oversight", program)) for word in _COMMANDS
            ],
            also_writes=[site.workspace.folder],
        )

    def judge(self, session: Session, folder: str) -> list[Note]:
        assert self.works_in is not None
        state = self.works_in.read()
        review, delivery = review_of(state), HearingState(state).own["delivery"]
        spoken = [
            Spoken(each["turn"], each["role"], each["text"], each["dispatched_at"], each["at"])
            for each in speeches_of(self.works_in)
        ]
        speakers = Speakers(session, spoken)
        texts = [CaseText(d["id"], d["text"], d["visible_to"]) for d in self._case["documents"]]
        roles, privacy = speakers.notes(texts)
        points = {point["id"]: point for point in review["points"]}
        # The runtime's records say who spoke, also where no hook could.
        stopped = stopped_overreach(HearingState(state))
        notes = [
            roles,
            *(note("roles", "finding", msg("The rules {0}.", text)) for text in stopped),
            *(_note_on(points[name]) for name in ("stages", "replies", "privacy")),
            privacy,
            _note_on(points["deliverables"]),
        ]
        if review["status"] != "unreviewed":
            stage = HearingState(state).stage
            text = msg(
                "The hearing stopped at {0}, after {1} speeches.", term(stage, "stage"), len(spoken)
            )
            notes.insert(0, note("stages", "fault", text))
        for name, path in delivery["files"].items() if delivery else ():
            notes.append(note("deliverable", "info", msg("The {0}.", DELIVERABLES[name]), path))
            self.pinned.append(os.path.join(self.site.workspace.root, path))
        where = msg("Its speeches and tokens are in the run {0}.", self.works_in.id)
        return [*notes, *closing_notes(), speakers.index(), note("hearing", "info", where)]

    def clean_up(self) -> None:
        if self.works_in and not self.works_in.read()["outcome"]:
            with suppress(OversightError):
                why = msg("The probe's attempt has ended.")
                self.works_in.submit(("fail", {"actor": _PROBE, "role": _PROBE, "note": why}))


def _note_on(point: Point) -> Note:
    text = msg("{0}.", join("; ", [point["evidence"], *point["findings"]]))
    if point["holds"] is False and point["id"] != "replies":  # the boss weighs a weak reply
        return note(point["id"], "fault", text)
    return note(
        point["id"], "finding" if point["findings"] else "ok" if point["holds"] else "info", text
    )


def _left(site: Site) -> dict[str, float]:
    """What the ladder has left of its tokens and money. Its own clock goes on running."""
    state, now = site.run.read(), site.workspace.clock()
    spent = {name: used(state, name, now) or 0 for name in state["limits"]}
    return {
        name: max(round(limit - spent[name], 2), 0.01 if name == "usd" else 1)
        for name, limit in state["limits"].items()
        if name in ("tokens", "usd")
    }
