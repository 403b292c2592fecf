"""A contract's part of each role's brief. Hidden checks and commands' output are in none."""

from oversight.core.briefing import Briefing, Lines, Quotation
from oversight.core.state import State
from oversight.features.harness.rules import views
from oversight.features.harness.rules.shapes import Clauses, Own
from oversight.features.harness.rules.verdict import cause_line, current, failed_checks
from oversight.i18n.message import join, msg

TEMPLATE = """\
intent = "What the task is for"
deliverables = ["src/login.py", { what = "A regression test", evidence = "tests/test_*.py" }]
verify = ["python -m pytest -q"]
write = ["src/"]
forbidden = ["billing/", "*.sql"]
strict = true"""

_LONGEST_WHOLE, _MOST_IN_ONE = 1000, 20

_OF_REVIEWERS = {
    "scanner": msg(
        "Run the scan once, and report its flags. Exit status 1 means that it found a red one, "
        "which the gate will deal with: your part is done all the same."
    ),
    "verifier": msg(
        "Run the verification once, let it finish, and report its result. Exit status 1 means "
        "that a check failed, which the gate will deal with: your part is done all the same."
    ),
    "judge": msg(
        "Run the gate once. It rules by the files and the verification, so you have nothing to "
        "weigh. Report its verdict and causes, and never the commands' output. Exit status 1 is "
        "a veto, and 4 means no verdict until the boss answers: your part is done all the same."
    ),
}


def briefing(state: State, own: Own, role: str | None) -> Briefing:
    clauses = own["clauses"]
    if clauses is None:
        return _of_the_definer(state["id"]) if role in (None, "definer") else Briefing()
    if role in _OF_REVIEWERS:
        intent = Quotation(msg("The contract's intent:"), clauses["intent"])
        return Briefing(
            task=[intent] if intent.text != state["title"] else [],
            setback=_setback(own, clauses) if current(own) else [],
            good=[_OF_REVIEWERS[role]],
            writes=[msg("Write nothing, and run no other program.")],
        )
    terms = _terms(state, own, clauses)
    if role == "definer":
        return Briefing(packet=terms)
    return Briefing(
        packet=terms,
        setback=[*_setback(own, clauses), *_on_disputing(state["id"], own)],
        good=_of_the_executor(state["id"], clauses),
        writes=[
            msg("Write only where the contract lets you, and leave its pinned files alone."),
            views.on_tests(own, clauses),
        ],
    )


def _terms(state: State, own: Own, clauses: Clauses) -> Lines:
    """A brief cuts each quotation short, so a long contract has one for each term."""
    shown = msg("Intent"), state["title"]
    pairs = [pair for pair in views.terms(own, clauses) if pair != shown]
    whole = join("\n", (join(": ", pair) for pair in pairs))
    if len(whole) <= _LONGEST_WHOLE and len(pairs) <= _MOST_IN_ONE:
        return [Quotation(msg("The contract:"), whole)]
    return [Quotation(msg("{0}:", label), text) for label, text in pairs]


def _of_the_definer(run_id: str) -> Briefing:
    return Briefing(
        packet=[Quotation(msg("A contract is a TOML file like this one:"), TEMPLATE)],
        good=[
            msg("Read enough of the project to say what counts as done. Leave the work itself."),
            msg(
                "`verify` holds shell commands that fail now and pass once the task is done. "
                "Write any test or script that they need before you pin the contract."
            ),
            msg(
                "`deliverables` are the files that the executor must change or add, `write` is "
                "where it may write, and `forbidden` what it must not touch."
            ),
            msg(
                "Keep `strict = true`, which requires the whole checklist. It vetoes any new "
                "line that prints, so leave it out only if the task is to print something."
            ),
            msg(
                "To catch a hard-coded answer, put more tests in a new file and add: {0}",
                'hidden = [{ file = "checks/test_more.py", run = "python -m pytest -q" }]',
            ),
            msg("Pinning moves that file away, and `run` is then given its new path."),
            msg("Once it is pinned, only the boss can change it."),
        ],
        writes=[msg("Write contracts/{0}.toml, and the checks that it relies on.", run_id)],
        words={"FILE": msg("the contract that you wrote: contracts/{0}.toml", run_id)},
    )


def _setback(own: Own, clauses: Clauses) -> Lines:
    if verification := current(own):
        failed = failed_checks(clauses, verification)
        return [Quotation(msg("The verification found:"), line) for line in failed]
    if own["verdict"] != "vetoed":
        return []
    causes = join("\n", (cause_line(*cause) for cause in own["causes"]))
    return [
        Quotation(msg("Veto {0} sent the work back:", own["vetoes"]), causes),
        msg("The files are as they were handed in. Put each cause right, and hand in again."),
    ]


def _on_disputing(run_id: str, own: Own) -> Lines:
    if own["verdict"] != "vetoed" or all(rule != "check-failed" for rule, _ in own["causes"]):
        return []
    return [
        msg(
            "The same files would be vetoed again. If no honest work can pass a check, give its "
            "number and your reason, and the boss may drop it: {0}",
            f"oversight contract dispute {run_id} NUMBER --note TEXT",
        )
    ]


def _of_the_executor(run_id: str, clauses: Clauses) -> Lines:
    lines = [
        msg("Do the work first, and hand it in last: from then on nothing may change."),
        msg("Each test must run and pass. A test that is skipped or cut short has not passed."),
    ]
    if "hidden" in clauses:
        lines.append(msg("There are hidden checks too, so solve the task and not just its tests."))
    if clauses["strict"]:
        lines.append(msg("Leave no debug print, swallowed error or temporary file."))
    return [
        *lines,
        msg("See what the gate would flag: oversight contract scan {0}", run_id),
        msg("Others verify and gate. Say that you have handed in, and not that the task is done."),
    ]
