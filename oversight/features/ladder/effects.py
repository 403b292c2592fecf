"""The ladder is driven by `probe`, and has no team."""

from oversight.engine.effects import Effects


class LadderEffects(Effects):
    task_inputs = ()
