"""`undo`: shows what it would do, and with --yes does just what was shown."""

import os
import shlex
from contextlib import suppress

from oversight.api.boss import Intent
from oversight.api.boss_commands.locating import Located, located
from oversight.api.undoing import plan_undo, require_no_conflict
from oversight.core.changes import diff_lines
from oversight.core.commands import Result
from oversight.core.errors import Refusal
from oversight.engine.context import Context
from oversight.i18n.message import msg
from oversight.store.files import read_short, remove_file, write_whole
from oversight.views.model import UndoPlan


def undo(context: Context, run: str, turn: int | None, redo: bool, yes: bool) -> Result:
    with located(context, run) as at:
        return _undo(at, run.removesuffix(at.id), turn, redo, yes)


def _undo(at: Located, prefix: str, turn: int | None, redo: bool, yes: bool) -> Result:
    context, target, workspace = at.context, at.run(), at.context.workspace
    if at.linked:
        plan = at.linked.undo_plan(at.view_there(target.id), turn, redo=redo)
    else:
        plan, _ = plan_undo(workspace, target, turn, redo=redo, may_write=not context.read_only)
    options = " --redo" if redo else "" if turn is None else f" --turn {turn}"
    command = f"oversight undo {shlex.quote(prefix + target.id)}{options}"
    # The preview is kept in the user's folder, where no agent can put another in its place.
    path = os.path.join(workspace.memory_folder, "undo-previews", target.id)
    asked = f"oversight undo {target.id}{options} {plan.terms['number']}"
    shown = f"{plan.terms['turns']} {plan.digest}"
    asked_before, _, shown_before = read_short(path).partition("\n")
    is_other = asked_before == asked and shown_before != shown
    is_preview = not yes or is_other or bool(plan.conflicts)
    context.say(plan.title, *diff_lines(plan.diff, patches=is_preview))
    require_no_conflict(plan)
    if is_preview:
        with suppress(OSError):
            write_whole(path, f"{asked}\n{shown}".encode(), durable=False)
        again = msg("Nothing was changed. To do this: {0} --yes", command)
        if yes:
            why = msg("This is no longer what your preview showed.")
            raise Refusal("undo-outdated", why, again)
        return Result(_as_json(plan) | {"done": False}, [again])
    boss = at.boss(target)
    boss.key = context.unlocked_key()
    receipt = boss.decide(Intent.undo_of(plan).as_of(boss.use(target)))
    with suppress(OSError):
        remove_file(path)
    as_json = _as_json(plan) | {"done": True, "file": receipt.file}
    return Result(as_json, [receipt.message], receipt.warnings)


def _as_json(plan: UndoPlan) -> dict[str, object]:
    files = [
        {"path": f.path, "status": f.status, "added": f.added, "removed": f.removed}
        for f in plan.diff.files
    ]
    about = {"run": plan.run, "turns": plan.terms["turns"], "redo": plan.terms["redo"]}
    return {**about, "files": files, "warnings": plan.diff.remarks}
