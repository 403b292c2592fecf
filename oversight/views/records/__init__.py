"""Reads a whole journal: reports, checks, exports and what another policy would have done."""
