"""The work behind a contract: pinning it, comparing the tree with its start, verifying, gating."""
