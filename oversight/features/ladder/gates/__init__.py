"""The task and the judgement of each gate."""
