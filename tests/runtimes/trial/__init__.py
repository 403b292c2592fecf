"""A made-up runtime with only the required parts, which `test_extending.py` adds to a copy."""

from oversight.guard.runtime_facts import RuntimeFacts
from oversight.runtimes import Runtime

RUNTIME = Runtime(
    name="trial",
    title="Trial",
    halt="A halt refuses every call.",
    facts=RuntimeFacts(
        programs=("trial",),
        folder=".trial",
        hook_settings=("hooks.json",),
        folder_variables={},
        unhooking_arguments="--no-hooks",
    ),
)
