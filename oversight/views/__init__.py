"""Reading: following live, what is shown of a run, replays and reports."""
