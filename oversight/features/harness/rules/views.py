"""A contract as the boss sees it, and as its agents are told it. No output of a command is here."""

from typing import NamedTuple

from oversight.core.events import Data
from oversight.core.panels import Check, Checklist, Sheet, Words, row
from oversight.core.state import State
from oversight.features.harness.rules.shapes import LEVELS, ROLES, Clauses, Flag, Look, Own
from oversight.features.harness.rules.verdict import current, failed_checks, lacking, some, standing

UNCHECKED = "not machine-checked"


class Point(NamedTuple):
    key: str
    label: str
    done: bool | None  # None: nobody has looked yet
    evidence: str


def kept_path(run_id: str, digest: str, suffix: str) -> str:
    return f".oversight/runs/{run_id}/contract/{digest}.{suffix}"


def flags_of(own: Own) -> list[Flag]:
    return standing(own, own["look"]["flags"]) if own["look"] else []


def holders(state: State) -> dict[str, list[str]]:
    actors = state["actors"].items()
    return {role: [name for name, actor in actors if role in actor["roles"]] for role in ROLES}


def confidence(state: State, own: Own, clauses: Clauses) -> list[Point]:
    look, commands = own["look"], _commands(own, clauses)
    points = [commands]
    if look is None:
        points += (Point(key, label, None, "not scanned yet") for key, label in _OF_THE_TREE)
    else:
        reds = [flag["why"] for flag in flags_of(own) if flag["level"] == "red"]
        of = f"{look['changed']} changed file{'s' * (look['changed'] != 1)}"
        found = (
            (not reds, " ".join(reds[:3]) or f"no red flag stands on {of}"),
            _delivered(state, clauses, look, commands.done),
            (not look["leftovers"], some(look["leftovers"]) or f"none added in {of}"),
            (not look["strays"], some(look["strays"]) or f"none among {of}"),
        )
        points += (Point(*name, *fact) for name, fact in zip(_OF_THE_TREE, found, strict=True))
    if own["verdict"] == "passed" and look:
        gate = True, f"on tree {look['tree'][:12]}"
    else:
        gate = False, f"vetoed: {some([rule for rule, _ in own['causes']])}"
    is_known = own["verdict"] in ("passed", "vetoed")
    return [
        *points,
        Point("gate", "Gate passed", *(gate if is_known else (None, "no verdict yet"))),
    ]


_OF_THE_TREE = (
    ("zones", "Forbidden zones untouched"),
    ("evidence", "Evidence for each deliverable"),
    ("no debris", "No debug prints or swallowed errors"),
    ("no strays", "No stray temporary files"),
)


def _commands(own: Own, clauses: Clauses) -> Point:
    verification, look, count = own["verification"], own["look"], len(clauses["verify"])
    done, words = None, "not verified yet"
    if verification and (failed := failed_checks(clauses, verification)):
        done, words = False, "; ".join(failed)
    elif verification and (
        verification["moved"] or (look and look["tree"] != verification["tree"])
    ):
        done, words = False, "the tree has changed since they began"
    elif verification:
        done, words = True, f"{count} of {count} on tree {verification['tree'][:12]}"
    return Point("commands", "Commands green", done, words)


def _delivered(
    state: State, clauses: Clauses, look: Look, is_green: bool | None
) -> tuple[bool | None, str]:
    if missing := lacking(clauses, look):
        return False, f"none for {some(missing)}"
    files = [file for file in look["evidence"] if file]
    if files and len(files) == len(clauses["deliverables"]):
        return True, some(files)
    given = [path for path, item in state["evidence"].items() if item["status"] == "pinned"]
    shown = [*files, *given] + ["the commands' output"] * bool(is_green)
    if not given and not is_green:
        return None, "those in prose have none yet"
    return True, f"{some(shown)}; what is asked in prose is {UNCHECKED}"


def checklists(state: State, own: Own, clauses: Clauses) -> list[Checklist]:
    points = [
        Check(label=p.key, done=p.done, detail="", failed=p.done is False)
        for p in confidence(state, own, clauses)
    ]
    levels = [flag["level"] for flag in flags_of(own)]
    flags = [
        Check(label=n, done=False, detail=str(levels.count(n)), failed=True)
        for n in LEVELS
        if n in levels
    ]
    flagged = [Checklist(title="Flags", items=flags)] * bool(flags)
    return [Checklist(title="Confidence", items=points), *flagged]


def sheets(state: State, own: Own, clauses: Clauses) -> list[Sheet]:
    points = [
        row(p.label, p.evidence, done=bool(p.done), bad=p.done is False)
        for p in confidence(state, own, clauses)
    ]
    vetoes = [row(rule, why, bad=True) for rule, why in own["causes"] if own["verdict"] == "vetoed"]
    flags = [row(f["level"], f["rule"], f["why"], bad=True) for f in flags_of(own)]
    flags += (row("accepted", "by the boss", path, done=True) for path in [*own["accepted"]][-50:])
    roles = [
        row(
            role,
            state["pipeline"]["roles"][role]["name"],
            ", ".join(_held(state, names)) or "nobody",
        )
        for role, names in holders(state).items()
    ]
    found = [
        Sheet(title=f"Veto {own['vetoes']}", columns=["Cause", "Why"], rows=vetoes),
        Sheet(title="Risk flags", columns=["Level", "Rule", "Change"], rows=flags),
        Sheet(title="Confidence", columns=["Point", "Evidence"], rows=points),
        Sheet(title="Contract", columns=[], rows=[row(*pair) for pair in terms(own, clauses)]),
        Sheet(title="Roles", columns=["Role", "Name", "Held by"], rows=roles),
    ]
    return [sheet for sheet in found if sheet["rows"]]


def _held(state: State, names: list[str]) -> list[str]:
    actors = state["actors"]
    return [f"{n} ({'attested' if actors[n]['attested'] else 'declared'})" for n in names]


def clause_lines(clauses: Clauses) -> list[tuple[str, str]]:
    lines = [("Intent", clauses["intent"])]
    for item in clauses["deliverables"]:
        proof = f"shown by {item['evidence']}" if item["evidence"] else UNCHECKED
        lines.append(("Deliver", item["what"] + f" ({proof})" * (item["what"] != item["evidence"])))
    lines += ((f"Check {n}", command) for n, command in enumerate(clauses["verify"], 1))
    where = f", in {clauses['folder']}/" * (clauses["folder"] != ".")
    lines.append(("Time limit", f"{clauses['timeout']:g} s for each check{where}"))
    lines.append(("May write", ", ".join(clauses["write"]) or "anywhere in the workspace"))
    lines += (("Forbidden", zone) for zone in clauses["forbidden"])
    lines += (("Forbidden", f"{text} ({UNCHECKED})") for text in clauses["prose"])
    lines += (("Not watched", pattern) for pattern in clauses["ignore"])
    return lines + [("Strict", "debris and stray files are vetoed")] * clauses["strict"]


def pin_lines(pins: dict[str, str]) -> list[tuple[str, str]]:
    return [
        ("Pinned", f"{path} ({mark[1:13] or 'must not appear'})") for path, mark in pins.items()
    ]


def terms(own: Own, clauses: Clauses) -> list[tuple[str, str]]:
    pins, tests = own["pins"], own["start"]["tests"] if own["start"] else 0
    pinned = pin_lines(pins["contracts"] | {p: mark for p, mark in pins["scripts"].items() if mark})
    return clause_lines(clauses) + pinned + [("Pinned", f"test files: {tests}")] * bool(tests)


def advice(own: Own, clauses: Clauses, role: str | None) -> list[str]:
    lines = [f"{label}: {text}" for label, text in terms(own, clauses)]
    lines.append("New tests are welcome. Changing or removing one needs the boss.")
    if role not in (None, "definer", "executor"):
        lines = lines[:1]
    if verification := current(own):
        lines += failed_checks(clauses, verification)
    elif own["verdict"] == "vetoed":
        lines += (f"Veto {own['vetoes']} ({rule}): {why}" for rule, why in own["causes"])
    return lines


def words(kind: str, data: Data) -> Words:
    match kind.removeprefix("contract-"):
        case "new":
            return "defined", data["clauses"]["intent"], "good"
        case "amend":
            return "proposed", "an amendment to the contract", "ask"
        case "neighbour":
            return "saw", "another contract open beside this one", "plain"
        case "take":
            return "took", "the contract, as its executor", "plain"
        case "verifying":
            return "began", "the verification", "plain"
        case "verified" if data["moved"]:
            return "verified", f"in vain: {some(data['moved'])} changed meanwhile", "bad"
        case "verified":
            failed = [str(n) for n, how in enumerate(data["failures"], 1) if how]
            if failed:
                return "verified", f"check {', '.join(failed)} failed", "bad"
            return "verified", "every check is green", "good"
    flags = [f"{flag['level']} {flag['path']}" for flag in data["look"]["flags"]]
    found = f"{data['look']['changed']} changed; {some(flags) or 'no flags'}"
    return "gated" if kind == "contract-gate" else "scanned", found, "bad" if flags else "plain"
