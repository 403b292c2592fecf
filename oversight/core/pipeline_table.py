"""Turns the table of a pipeline file into a Pipeline, naming the key of any mistake."""

import posixpath

from oversight.core.mechanism import Mechanisms
from oversight.core.pipeline import Pipeline, Role, Stage, stage_ids
from oversight.core.state import BUDGETS
from oversight.core.tables import Table
from oversight.i18n.message import msg
from oversight.i18n.text import name_key

_KEYS = ("name", "roles", "stages", "separate", "limits", "raise_by", "scope", "requests", "fail")
_LONGEST_PARAGRAPH = 2000


def parse_pipeline(values: object, mechanisms: Mechanisms) -> Pipeline:
    table = Table(values)
    table.only(*_KEYS, *mechanisms)
    roles = _roles(table.table("roles"))
    pipeline = Pipeline(
        name=table.name("name"),
        roles=roles,
        stages=_stages(table.tables("stages"), roles),
        separate=[_separation(group, roles) for group in table.tables("separate")],
        limits=parse_budgets(table.table("limits")),
        raise_by=parse_budgets(table.table("raise_by")),
        scope=_scope(table),
        requests_pause=table.choice("requests", ("pause-run", "hold-call"), "pause-run")
        == "pause-run",
        failure_locks=table.choice("fail", ("locks", "ends"), "locks") == "locks",
        stop_losses=[],
        facts=[],
        mechanisms={},
    )
    pipeline["facts"] += ["stages", *(f"stage:{stage}" for stage in stage_ids(pipeline))]
    for name in mechanisms:
        if name in table.values:
            pipeline["mechanisms"][name] = mechanisms[name].parse(table.table(name), pipeline)
    return pipeline


def parse_budgets(table: Table, *others: str) -> dict[str, float]:
    if "time" in table.values and "seconds" not in table.values:  # as `--limit` spells it
        seconds = {"seconds": table.duration("time")}
        table = Table({k: v for k, v in table.values.items() if k != "time"} | seconds, table.path)
    table.only(*dict.fromkeys((*BUDGETS, *others)))
    amounts = {name: table.budget(name) for name in table.values}
    return {name: amount for name, amount in amounts.items() if amount is not None}


def _roles(table: Table) -> dict[str, Role]:
    roles = {}
    owners: dict[str, str] = {}
    for role_id in table.values:
        entry = table.table(role_id)
        entry.only("name", "aliases", "duty")
        role = roles[role_id] = Role(
            name=entry.name("name", role_id),
            aliases=entry.names("aliases"),
            duty=entry.name("duty") if "duty" in entry.values else "",
        )
        for name in (role_id, role["name"], *role["aliases"]):
            if owners.setdefault(name_key(name), role_id) != role_id:
                raise table.error(
                    role_id, msg("{0} already names {1}", repr(name), owners[name_key(name)])
                )
    return roles


def _stages(tables: list[Table], roles: dict[str, Role]) -> list[Stage]:
    stages: list[Stage] = []
    owners: dict[str, int] = {}
    ids = [table.name("id") for table in tables]
    for index, table in enumerate(tables):
        table.only("id", "label", "by", "evidence", "reject_to", "reject_locks", "quiet", "expects")
        stage_id = table.name("id")
        reachable = [*(stage["id"] for stage in stages), stage_id]
        stage = Stage(
            id=stage_id,
            label=table.name("label", stage_id.capitalize()),
            by=table.choices("by", roles),
            evidence=table.amount("evidence") or 0,
            reject_to=table.stage("reject_to", ids, reachable, msg("comes later"))
            if "reject_to" in table.values
            else None,
            reject_locks=table.flag("reject_locks"),
            quiet=table.duration("quiet"),
        )
        if not stage["by"]:
            raise table.error("by", msg("must name the role that completes this stage"))
        if "expects" in table.values:
            stage["expects"] = _expectations(table, stage["by"])
        if stage["reject_locks"] and not stage["reject_to"]:
            raise table.error("reject_locks", msg("needs reject_to"))
        for key, name in (("id", stage_id), ("label", stage["label"])):
            if owners.setdefault(name_key(name), index) != index:
                raise table.error(key, msg("{0} already names an earlier stage", repr(name)))
        stages.append(stage)
    return stages


def _expectations(stage: Table, signers: list[str]) -> dict[str, str]:
    """One text for all who sign the stage, or a table with one for each."""
    if not isinstance(stage.values["expects"], dict):
        return dict.fromkeys(signers, _paragraph(stage, "expects"))
    table = stage.table("expects")
    table.only(*signers)
    return {role: _paragraph(table, role) for role in table.values}


def _paragraph(table: Table, key: str) -> str:
    text = table.values[key]
    if not isinstance(text, str) or not 0 < len(text.strip()) <= _LONGEST_PARAGRAPH:
        raise table.error(key, msg("must be a text of 1 to {0} characters", _LONGEST_PARAGRAPH))
    return text.strip()


def _separation(table: Table, roles: dict[str, Role]) -> list[str]:
    table.only("roles")
    group = table.choices("roles", roles)
    if len(set(group)) < 2:
        raise table.error("roles", msg("must name at least two roles"))
    return group


def _scope(table: Table) -> list[str]:
    scope = table.names("scope") if "scope" in table.values else ["."]
    for path in scope:
        if path.startswith("/") or ".." in path.split("/") or "\0" in path:
            raise table.error("scope", msg("{0} must be a path inside the workspace", repr(path)))
        if {".oversight", ".git"} & {*path.casefold().split("/")}:
            raise table.error("scope", msg("{0} belongs to git or to oversight", repr(path)))
    if not scope:
        raise table.error("scope", msg("must name at least one folder"))
    return [posixpath.normpath(path) for path in scope]
