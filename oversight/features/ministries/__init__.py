"""The ministries: dual signature, packets, records, rollback and the failure loop."""
