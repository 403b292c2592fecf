"""`hearing …`: the clerk's commands, and those of a role that speaks."""

from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.core.events import LONGEST_TEXT
from oversight.core.pipeline_table import parse_pipeline
from oversight.core.state import rules_version
from oversight.engine.caller import Caller
from oversight.engine.context import Context
from oversight.engine.features import MECHANISMS
from oversight.engine.pipelines import load_pipeline
from oversight.features.hearing import actions
from oversight.features.hearing.case_file import built_in_case, read_case
from oversight.features.hearing.packet import translated_lines
from oversight.features.hearing.record import (
    case_of,
    full_text,
    heading,
    issues_in,
    language_of,
    speeches_of,
)
from oversight.features.hearing.rules import agenda, clerking, panels
from oversight.features.hearing.rules.review import review_of
from oversight.features.hearing.rules.state import HearingState, status_term
from oversight.i18n.language import showing_in
from oversight.i18n.lines import quoted
from oversight.i18n.message import join, msg, term
from oversight.store.config.toml_file import decoded, read_text

_LARGEST_SPEECH = 4 * LONGEST_TEXT + 4  # in bytes


def _in_hearing(context: Context, run_id: str) -> Caller:
    run = context.run(run_id)
    HearingState(run.ledger.state)  # refuses any other kind of run
    return Caller(context, run)


def _transcribe(caller: Caller) -> HearingState:
    """After the action. The journal has it, so a transcript that fails only warns."""
    caller.join()
    try:
        actions.transcribe(caller.run)
    except OversightError as error:
        caller.context.warn(
            msg("The journal has it, but the transcript could not be written. {0}", error)
        )
    return HearingState(caller.run.ledger.state)


def _tell_the_clerk(caller: Caller, done: str) -> Result:
    hearing = _transcribe(caller)
    turn = hearing.open_turn()
    if turn is None:
        drill = [clerking.drill_advice(hearing)] if clerking.due_drill(hearing) else []
        return caller.result(done, *drill, *caller.advice())
    prompt = agenda.handover(hearing, turn)
    done = msg("{0} {1} is with {2}.", done, turn["id"], agenda.Slot(turn["role"], turn["issue"]))
    if hearing.has_team:
        then = caller.advice() if clerking.drill_command(hearing) else [clerking.STOP]
        return caller.result(done, *then, turn=turn["id"], role=turn["role"], prompt=prompt)
    return caller.result(
        done,
        msg("Start a new sub-agent with none of your context, tell it only this, and wait for it:"),
        prompt,
        msg("Then see what is due with: oversight brief {0} --as clerk", hearing.run),
        turn=turn["id"],
        role=turn["role"],
        prompt=prompt,
    )


def open_hearing(context: Context, *, run: str, case: str | None, drill: str | None) -> Result:
    workspace = context.workspace
    is_new = run.lower() not in map(str.lower, workspace.all_ids())
    new = load_pipeline("hearing") if is_new else None
    state = None if new else workspace.run(run).ledger.state
    pipeline = HearingState(state).state["pipeline"] if state else parse_pipeline(new, MECHANISMS)
    earlier = context.run(drill) if drill else None
    path = built_in_case() if case is None else context.path(case)
    # Before the run is started, so that a mistake in the case leaves none behind.
    chosen = actions.case_to_drill(earlier) if earlier else read_case(path, pipeline)
    filed = HearingState(state).own["case"] if state and rules_version(state) >= 2 else None
    if filed and case is None and not earlier:  # the boss has sent it back to the beginning
        chosen = case_of(workspace.run(run))
    if new:
        workspace.start(run, new)
    caller = _in_hearing(context, run)
    actions.convene(caller.run, caller.acting(), chosen, earlier.id if earlier else None)
    return _tell_the_clerk(caller, msg("Opened the hearing {0}.", caller.run.id))


def dispatch(
    context: Context,
    *,
    run: str,
    to: str | None,
    issue: str | None,
    answers: list[str],
    prompt: str,
) -> Result:
    caller = _in_hearing(context, run)
    about = {"answers": answers, "prompt": prompt}
    actions.dispatch(caller.run, caller.acting(), to and caller.role_id(to), issue, about)
    return _tell_the_clerk(caller, msg("Dispatched."))


def cancel(context: Context, *, run: str, note: str) -> Result:
    caller = _in_hearing(context, run)
    caller.submit("cancel", {"note": note})
    return _tell_the_clerk(caller, msg("Cancelled; its dispatch stays spent."))


def resume(context: Context, *, run: str) -> Result:
    caller = _in_hearing(context, run)
    caller.submit("resume", {})
    return _tell_the_clerk(caller, msg("Resumed."))


def packet(context: Context, *, run: str, part: int | None) -> Result:
    caller = _in_hearing(context, run)
    number = 1 if part is None else part
    whole, parts = actions.hand_over(caller.run, caller.acting(), None if context.json else number)
    caller.join()
    if context.json:
        return Result(whole)
    more = f"oversight hearing packet {whole['run']} --as {whole['role']} --part {number + 1}"
    role = term(whole["role"], "role")
    title = msg("The packet of {0}, for the {1} in {2}", whole["turn"], role, whole["run"])
    title += msg(" (part {0} of {1})", number, len(parts)) * (len(parts) > 1)
    read_on = [msg("Read on, before you speak: {0}", more)] * (number < len(parts))
    with showing_in(language_of(caller.run)):
        lines = translated_lines([title, *parts[number - 1]])
    return Result(lines=[*lines, *read_on])


def speak(
    context: Context,
    *,
    run: str,
    text: str | None,
    file: str | None,
    cite: list[str],
    issue: list[str],
    strengthen: list[str],
    finding: list[tuple[str, str]],
) -> Result:
    caller = _in_hearing(context, run)
    if file == "-":
        content = context.console.read_input(_LARGEST_SPEECH + 1)
        if len(content) > _LARGEST_SPEECH:
            raise OversightError(msg("A speech has at most {0} characters.", f"{LONGEST_TEXT:,}"))
        text = decoded(content, msg("standard input"))
    elif file is not None:
        text = read_text(context.path(file), _LARGEST_SPEECH)
    speech = {
        "text": (text or "").replace("\r\n", "\n").strip(),
        "cites": cite,
        "issues": issue,
        "findings": finding,
        "strengthen": strengthen,
    }
    actions.speak(caller.run, caller.acting(), speech)
    hearing = _transcribe(caller)
    turn = hearing.spoken()[-1]["id"]
    done = msg("Recorded {0}. Your turn is over: tell the clerk only that it is done.", turn)
    if hearing.has_team:
        done = msg("Recorded {0}. Your turn is over: reply only that it is done, and stop.", turn)
    return caller.result(done, turn=turn)


def deliver(context: Context, *, run: str, incomplete: bool, note: str) -> Result:
    caller = _in_hearing(context, run)
    actions.deliver(caller.run, caller.acting(), incomplete=incomplete, note=note)
    caller.join()
    delivery = HearingState(caller.run.ledger.state).own["delivery"]
    assert delivery is not None
    ending = (
        msg("The hearing has ended incomplete.") if incomplete else msg("The hearing has ended.")
    )
    if delivery["request"]:
        ending = msg("The boss now reviews it ({0}).", delivery["request"])
    wrote = msg("Wrote {0}.", ", ".join(delivery["files"].values()))
    stop = join(" ", (ending, msg("Your work is done, so stop.")))
    return caller.result(wrote, stop, files=delivery["files"], request=delivery["request"])


def show(context: Context, *, run: str) -> Result:
    from oversight.views.run_text import sheet_lines

    found = context.run(run)
    hearing = HearingState(found.read())
    speeches, review = speeches_of(found), review_of(hearing.state)
    keys = ("id", "stage", "role", "issue", "status", "replaces", "actor", "attested", "seqs")
    as_json = {
        "run": found.id,
        "issues": issues_in(speeches),
        "speeches": speeches,
        "calls": [{key: turn.get(key) for key in keys} for turn in hearing.turns],
        "review": review,
    }
    lines = [
        msg("{0}: {1}", found.id, msg("{0} ({1})", review["result"], status_term(review["status"])))
    ]
    for speech in speeches:
        lines += ["", heading(speech), *quoted(full_text(speech))]
    sheets = (panels.call_index(hearing), panels.review_sheet(hearing))
    return Result(as_json, [*lines, *(ln for sheet in sheets for ln in sheet_lines(sheet))])
