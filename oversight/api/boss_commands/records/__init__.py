"""Looking back on runs: checking, exporting, reporting, replaying, importing and pruning."""
