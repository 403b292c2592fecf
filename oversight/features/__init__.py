"""The registry of features. `engine/features.py` says what a feature's folder holds."""

from oversight.i18n.message import msg

# These sum up the facts of all others, so they are parsed, asked and shown last.
LAST = ("spend", "report", "records", "milestones", "acceptance", "risks")

# Each feature's folder, and the pipeline tables that switch its mechanisms on. A mechanism may
# rely on those before it.
FEATURES = {
    "ministries": ("dual_signature", "boundary", "packets", "rollback", "failure_loop", *LAST),
    "harness": ("contract",),
    "hearing": ("hearing",),
    "ladder": ("ladder",),
}

# The flags of `run` by which a feature takes its task from a file.
TASK_FILES = {"contract": msg("a contract"), "case": msg("a case")}
