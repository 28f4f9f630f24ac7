"""Limits on what is read. They stop a wrong or damaged file, not a large one."""

import csv

MAX_TEXT_CHARACTERS = 10_000_000


def allow_long_cells() -> None:
    """Lift the csv module's limit of 131,072 characters, which is one for the whole process."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS))
