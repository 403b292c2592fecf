"""`hearing …`: the clerk's commands, and those of a role that speaks."""

import sys
from argparse import Namespace
from contextlib import suppress

from oversight.cli.act import act_json, advice
from oversight.cli.context import Caller, our_run, root_of, typed_path
from oversight.cli.output import Final, quoted, report, warn
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import LONGEST_TEXT
from oversight.core.pipeline import find_role
from oversight.core.pipeline_table import parse_pipeline
from oversight.engine.features import MECHANISMS
from oversight.engine.pipelines import load_pipeline
from oversight.engine.workspace import Workspace
from oversight.features.hearing import actions
from oversight.features.hearing.case_file import built_in_case, decoded, read_case, read_text
from oversight.features.hearing.packet import translated_lines
from oversight.features.hearing.record import (
    heading,
    issues_in,
    speeches_of,
    translated_text,
)
from oversight.features.hearing.rules import agenda, clerking, panels
from oversight.features.hearing.rules.docket import Docket
from oversight.features.hearing.rules.review import review_of
from oversight.i18n.language import tr

_LARGEST_SPEECH = 4 * LONGEST_TEXT + 4  # in bytes


class _Sitting:
    """The hearing that a command names, and who is acting in it."""

    def __init__(self, args: Namespace) -> None:
        self.args = args
        self.workspace = Workspace(root_of(args))
        self.run = our_run(self.workspace, args.run)
        Docket(self.run.ledger.state)
        self.caller = Caller(args, self.workspace)
        self.who = self.caller.acting(self.run)

    def settle(self) -> Docket:
        """After the action. The journal has it, so a transcript that fails only warns."""
        self.caller.join(self.run)
        try:
            actions.transcribe(self.run)
        except OversightError as error:
            warn(f"The journal has it, but the transcript could not be written. {error}")
        return Docket(self.run.ledger.state)

    def tell_the_clerk(self, done: str) -> int:
        docket = self.settle()
        turn = docket.open_turn()
        if turn is None:
            drill = [clerking.drill_advice(docket)] if clerking.due_drill(docket) else []
            return report(self.args, act_json(self.run), done, *drill, *advice(self.run))
        prompt = agenda.handover(docket, turn)
        about = {"turn": turn["id"], "role": turn["role"], "prompt": prompt}
        return report(
            self.args,
            act_json(self.run) | about,
            f"{done} {turn['id']} is with {agenda.Slot(turn['role'], turn['issue'])}.",
            "Start a new sub-agent with none of your context, tell it only this, and wait for it:",
            prompt,
            f"Then see what is due with: oversight brief {docket.run} --as clerk",
        )


def open_hearing(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    is_new = args.run.lower() not in map(str.lower, workspace.all_ids())
    table = load_pipeline("hearing") if is_new else None
    state = None if table else workspace.run(args.run).ledger.state
    pipeline = Docket(state).state["pipeline"] if state else parse_pipeline(table, MECHANISMS)
    earlier = our_run(workspace, args.drill) if args.drill else None
    path = built_in_case() if args.case is None else typed_path(args, workspace, args.case)
    # Before the run is started, so that a mistake in the case leaves none behind.
    case = actions.case_to_drill(earlier) if earlier else read_case(path, pipeline)
    if table:
        workspace.start(args.run, table)
    sitting = _Sitting(args)
    actions.convene(sitting.run, sitting.who, case, earlier.id if earlier else None)
    return sitting.tell_the_clerk(f"Opened the hearing {sitting.run.id}.")


def dispatch(args: Namespace) -> int:
    sitting, to = _Sitting(args), args.to
    with suppress(Refusal):
        to = to and find_role(sitting.run.ledger.state["pipeline"], to)
    about = {"answers": args.answers, "prompt": args.prompt}
    actions.dispatch(sitting.run, sitting.who, to, args.issue, about)
    return sitting.tell_the_clerk("Dispatched.")


def cancel(args: Namespace) -> int:
    sitting = _Sitting(args)
    sitting.caller.submit(sitting.run, "cancel", {"note": args.note})
    return sitting.tell_the_clerk("Cancelled; its dispatch stays spent.")


def resume(args: Namespace) -> int:
    sitting = _Sitting(args)
    sitting.caller.submit(sitting.run, "resume", {})
    return sitting.tell_the_clerk("Resumed.")


def packet(args: Namespace) -> int:
    sitting = _Sitting(args)
    number = 1 if args.part is None else args.part
    whole, parts = actions.hand_over(sitting.run, sitting.who, None if args.json else number)
    sitting.caller.join(sitting.run)
    if args.json:
        return report(args, whole)
    more = f"oversight hearing packet {whole['run']} --as {whole['role']} --part {number + 1}"
    return report(
        args,
        None,
        f"The packet of {whole['turn']}, for the {whole['role']} in {whole['run']}"
        + f" (part {number} of {len(parts)})" * (len(parts) > 1),
        *map(Final, translated_lines(parts[number - 1])),
        *([f"Read on, before you speak: {more}"] if number < len(parts) else []),
    )


def speak(args: Namespace) -> int:
    sitting, text = _Sitting(args), args.text
    if args.file == "-":
        content = sys.stdin.buffer.read(_LARGEST_SPEECH + 1)
        if len(content) > _LARGEST_SPEECH:
            raise OversightError(f"A speech has at most {LONGEST_TEXT:,} characters.")
        text = decoded(content, "standard input")
    elif args.file is not None:
        text = read_text(typed_path(args, sitting.workspace, args.file), _LARGEST_SPEECH)
    speech = {
        "text": text.replace("\r\n", "\n").strip(),
        "cites": args.cite,
        "issues": args.issue,
        "findings": args.finding,
        "strengthen": args.strengthen,
    }
    actions.speak(sitting.run, sitting.who, speech)
    turn = sitting.settle().spoken()[-1]["id"]
    done = f"Recorded {turn}. Your turn is over: tell the clerk only that it is done."
    return report(args, act_json(sitting.run) | {"turn": turn}, done)


def deliver(args: Namespace) -> int:
    sitting = _Sitting(args)
    run = sitting.run
    actions.deliver(run, sitting.who, incomplete=args.incomplete, note=args.note)
    sitting.caller.join(run)
    delivery = Docket(run.ledger.state).own["delivery"]
    assert delivery is not None
    about = {"files": delivery["files"], "request": delivery["request"]}
    ending = "The hearing has ended" + " incomplete" * args.incomplete + "."
    if delivery["request"]:
        ending = f"The boss now reviews it ({delivery['request']})."
    wrote = f"Wrote {', '.join(delivery['files'].values())}."
    return report(args, act_json(run) | about, wrote, f"{ending} Your work is done, so stop.")


def show(args: Namespace) -> int:
    from oversight.cli.run_text import sheet_lines

    run = our_run(Workspace(root_of(args)), args.run)
    docket = Docket(run.read())
    speeches, review = speeches_of(run), review_of(docket.state)
    keys = ("id", "stage", "role", "issue", "status", "replaces", "actor", "attested", "seqs")
    as_json = {
        "run": run.id,
        "issues": issues_in(speeches),
        "speeches": speeches,
        "calls": [{key: turn.get(key) for key in keys} for turn in docket.turns],
        "review": review,
    }
    lines = [f"{run.id}: {review['result']} ({review['status']})"]
    for speech in speeches:
        lines += ["", Final(tr(heading(speech), "list")), *quoted(translated_text(speech))]
    sheets = (panels.call_index(docket), panels.review_sheet(docket))
    return report(args, as_json, *lines, *(ln for sheet in sheets for ln in sheet_lines(sheet)))
