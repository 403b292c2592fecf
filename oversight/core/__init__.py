"""Pure rules: no files, no clock, no cryptography. Those enter as data."""
