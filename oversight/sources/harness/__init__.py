"""Workspaces of the Harness engine: contracts in `temp/`, and the user's ledger."""
