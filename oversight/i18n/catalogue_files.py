"""Reads a language's catalogue: the TOML files in `languages/CODE/`, with their tables merged."""

import os
from typing import Any
from zlib import crc32

from oversight.store.folders import bundled, state_folder
from oversight.store.journals.checkpoints import load_checkpoint, save_checkpoint

Tables = dict[str, dict[str, Any]]


def catalogue_paths(code: str) -> list[str]:
    folder = os.path.join(bundled("languages"), code)
    return [os.path.join(folder, n) for n in sorted(os.listdir(folder)) if n.endswith(".toml")]


def load_tables(code: str) -> Tables:
    """Through a cache, because parsing this much TOML takes longer than a whole hook."""
    paths = catalogue_paths(code)
    versions = [(path, (status := os.stat(path)).st_size, status.st_ctime_ns) for path in paths]
    cache = os.path.join(state_folder(), f"catalogue-{code}")
    basis = f"{crc32(ascii(versions).encode()):x}"
    tables: Tables = load_checkpoint(cache, basis) or {}
    if not tables:
        from oversight.store.config.toml_file import read_toml

        for path in paths:
            for place, entries in read_toml(path).items():
                tables.setdefault(place, {}).update(entries)
        save_checkpoint(cache, basis, tables)
    return tables
