"""Reads a contract's file: ours in TOML or JSON, or the existing engine's."""

import os
import re
from hashlib import sha256
from typing import Any

from oversight.core.errors import OversightError
from oversight.core.events import LONGEST_WORDS
from oversight.core.tables import Table
from oversight.features.harness.rules.shapes import Clauses, Deliverable, Hidden
from oversight.i18n.message import msg
from oversight.sources.files import json_of, text_of
from oversight.sources.harness.contract import MOST_BYTES, parse_contract
from oversight.store.config.toml_file import blaming, read_toml
from oversight.store.files import naming, read_bytes
from oversight.store.folders import is_within

MOST_COMMANDS = 50
LONGEST_TIMEOUT = 4 * 3600

_KEYS = (
    *("name", "intent", "deliverables", "verify", "hidden", "report", "timeout"),
    *("write", "forbidden", "ignore", "strict"),
)


def read_contract(root: str, path: str) -> tuple[str, Clauses]:
    """A run's id made from its name, and its terms."""
    values, folder = _values(path), "."
    if "verify_commands" in values and path.lower().endswith(".json"):
        # The engine keeps claims beside the terms, and runs commands where the file lies.
        with naming(path, "read"):
            theirs = parse_contract(read_bytes(path, MOST_BYTES), path)
        values = {key: values[key] for key in _KEYS if key in values} | {
            "intent": " ".join(theirs.terms.intent),
            "verify": theirs.terms.verify_commands,
            "forbidden": theirs.terms.forbidden,
        }
        values.setdefault("deliverables", [{"what": text} for text in theirs.terms.acceptance])
        folder = os.path.relpath(os.path.realpath(os.path.dirname(path) or "."), root)
        if folder.split("/")[0] == "..":
            raise OversightError(
                msg("{0} is outside the workspace, and its commands run beside it", path)
            )
    with blaming(path):
        table = Table(values)
        table.only(*_KEYS)
        stem = os.path.splitext(os.path.basename(path))[0].removesuffix("-contract")
        name = table.name("name") if values.get("name") else stem
        return _run_id(name), _clauses(root, table, folder)


def _values(path: str) -> dict[str, Any]:
    if path.lower().endswith(".toml"):
        return read_toml(path)
    if not path.lower().endswith(".json"):
        raise OversightError(msg("{0}: a contract is a .toml or a .json file", path))
    with naming(path, "read"):
        values = json_of(text_of(read_bytes(path, MOST_BYTES), path), path)
    if not isinstance(values, dict):
        raise OversightError(msg("{0}: a contract is one JSON object", path))
    return values


def _run_id(name: str) -> str:
    plain = "-".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9_-]*", name))[:50]
    if plain and name.isascii():
        return plain
    return f"{plain or 'contract'}-{sha256(name.encode(errors='replace')).hexdigest()[:6]}"


def _clauses(root: str, table: Table, folder: str) -> Clauses:
    intent, verify = _texts(table, "intent"), _texts(table, "verify")
    if not intent:
        raise table.error("intent", msg("is missing. Say what the task is for."))
    if not 0 < len(verify) <= MOST_COMMANDS:
        raise table.error("verify", msg("needs from 1 to {0} commands", MOST_COMMANDS))
    timeout = table.duration("timeout")
    if timeout is not None and not 0 < timeout <= LONGEST_TIMEOUT:
        raise table.error("timeout", msg("must be above 0, and at most 4h"))
    zones = {text: _pattern(root, table, "forbidden", text) for text in _texts(table, "forbidden")}
    write = _patterns(root, table, "write")
    if "write" in table.values and not write:
        raise table.error("write", msg("is empty. Leave it out to allow the whole workspace."))
    clauses = Clauses(
        intent=" ".join(intent)[:LONGEST_WORDS],
        deliverables=[_deliverable(root, table, item) for item in _items(table, "deliverables")],
        verify=verify,
        folder=folder,
        timeout=timeout or 120,
        write=write,
        forbidden=[zone for zone in zones.values() if zone],
        prose=[text for text, zone in zones.items() if not zone],
        ignore=_patterns(root, table, "ignore"),
        strict=table.flag("strict"),
    )
    if reports := [pattern.lstrip("/") for pattern in _patterns(root, table, "report")]:
        if not all(pattern.lower().endswith(".xml") and pattern[0] != "!" for pattern in reports):
            raise table.error("report", msg("must name .xml files, such as build/junit.xml"))
        clauses["reports"] = reports
        clauses["ignore"] += (f"/{pattern}" for pattern in reports)
    if hidden := [_hidden(root, table, item) for item in _items(table, "hidden")]:
        if len(hidden) + len(verify) > MOST_COMMANDS:
            raise table.error("hidden", msg("a contract has at most {0} checks", MOST_COMMANDS))
        clauses["hidden"] = hidden
    return clauses


def _hidden(root: str, table: Table, item: object) -> Hidden:
    entry = Table(item if isinstance(item, dict) else {"file": item}, "hidden")
    entry.only("file", "run")
    files, run = _texts(entry, "file"), _texts(entry, "run")
    if len(files) != 1 or len(run) > 1:
        raise table.error("hidden", msg("each needs one `file`, and at most one `run`"))
    path = os.path.realpath(os.path.join(root, os.path.expanduser(files[0])))
    inside = os.path.relpath(path, root)
    if is_within(root, path) or inside.split("/")[0].lower() in (".git", ".oversight"):
        raise table.error("hidden", msg("{0} cannot be a check", repr(files[0])))
    return Hidden(file=inside if is_within(path, root) else path, run="".join(run), digest="")


def _items(table: Table, key: str) -> list[Any]:
    value = table.values.get(key)
    items = value if isinstance(value, list) else [] if value is None else [value]
    if len(items) > 200:
        raise table.error(key, msg("must have at most 200 entries"))
    return [item for item in items if not isinstance(item, str) or item.strip()]


def _texts(table: Table, key: str) -> list[str]:
    items = _items(table, key)
    if not all(isinstance(i, str) and len(i) <= LONGEST_WORDS and "\0" not in i for i in items):
        raise table.error(
            key, msg("must be text of at most {0} characters, in quotes", f"{LONGEST_WORDS:,}")
        )
    return [item.strip().replace("\r\n", "\n") for item in items]


def _patterns(root: str, table: Table, key: str) -> list[str]:
    return [_pattern(root, table, key, text) or text for text in _texts(table, key)]


def _pattern(root: str, table: Table, key: str, text: str) -> str | None:
    """None for prose: words or Chinese that begin neither with / nor with a name that is there."""
    sign, body = "!" * text.startswith("!"), text.removeprefix("!")
    body = "*" if body in (".", "./", "/") else re.sub(r"^\./", "/", body)
    body = body.removeprefix(root) if body.startswith(f"{root}/") else body
    first = body.lstrip("/").partition("/")[0]
    if not re.fullmatch(r"(?:[!-~]|\\ )+", body):
        is_there = bool(first) and os.path.lexists(os.path.join(root, first))
        is_worded = re.search(r"[\s，。、；]", body.removeprefix(first) if is_there else body)
        is_path = body.startswith("/") or ((is_there or body.startswith("*")) and not is_worded)
        if not is_path and not os.path.lexists(os.path.join(root, body)):
            return None
    if ".." in body.split("/") or body.startswith("~/"):
        raise table.error(
            key, msg("{0} must be relative to the workspace, and inside it", repr(text))
        )
    if re.search(r"\\(?:\w|$)", body):
        raise table.error(key, msg("{0} must have / between its folders", repr(text)))
    return sign + body


def _deliverable(root: str, table: Table, item: object) -> Deliverable:
    entry = Table(item if isinstance(item, dict) else {"what": item}, "deliverables")
    entry.only("what", "evidence")
    what, evidence = " ".join(_texts(entry, "what")), _patterns(root, entry, "evidence")
    if not what or len(evidence) > 1:
        raise table.error("deliverables", msg("each needs a `what`, and at most one `evidence`"))
    is_path = isinstance(item, str) and re.search(r"/|\*|\.\w", what)
    proof = _pattern(root, table, "deliverables", what) if is_path else None
    return Deliverable(what=what, evidence=evidence[0] if evidence else proof)
