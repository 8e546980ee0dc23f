"""Checks an export against recorded digests, and shows the cells behind a digest that differs.

A digest cannot say what changed, and the vendor's files may not be stored. So the cells come from
a second export, by a build that still has the recorded digest: NPUPROF_REFERENCE_BINARY names it.
"""

import json
import os
from collections import Counter
from unittest import mock

from helpers.digests import compared_rows, digest_rows

REFERENCE = "NPUPROF_REFERENCE_BINARY"
SHOWN_ROWS = 5
ABSENT = "(absent)"


def unmatched(rows, others):
    """The rows that `others` lacks, by their number from 1."""
    left = Counter(json.dumps(row, sort_keys=True) for row in others)
    found = {}
    for number, row in enumerate(rows, 1):
        text = json.dumps(row, sort_keys=True)
        left[text] -= 1
        if left[text] < 0:
            found[number] = row
    return found


def differing_columns(old, new):
    return [key for key in old | new if old.get(key, ABSENT) != new.get(key, ABSENT)]


def describe_changes(old_rows, new_rows):
    """Pairs each changed row with the old one that is most like it, since rows have no key."""
    gone, fresh = unmatched(old_rows, new_rows), unmatched(new_rows, old_rows)
    if not gone and not fresh:
        return ["the cells are the same, but rows or columns are in another order"]
    lines = [f"{len(gone)} old rows became {len(fresh)} new ones"]
    for number, new in list(fresh.items())[:SHOWN_ROWS]:
        if not gone:
            lines.append(f"row {number} is new: {new}")
            continue
        _, _, nearest = min(
            (len(differing_columns(old, new)), abs(place - number), place)
            for place, old in gone.items()
        )
        old = gone.pop(nearest)
        lines += [
            f"row {number}, {key}: {old.get(key, ABSENT)!r} became {new.get(key, ABSENT)!r}"
            for key in differing_columns(old, new)
        ]
    if len(fresh) <= SHOWN_ROWS:
        lines += [f"old row {n} is gone: {row}" for n, row in list(gone.items())[:SHOWN_ROWS]]
    return lines


def assert_digests(ours, recorded, vendor_is_wrong, export_again):
    """Returns our digests. `export_again()` repeats the export into a new folder."""
    tables = compared_rows(ours, vendor_is_wrong)
    digests = {name: digest_rows(*table) for name, table in tables.items()}
    changed = [name for name in recorded if digests.get(name) != recorded[name]]
    if not changed:
        return digests
    references = {}
    if binary := os.environ.get(REFERENCE):
        with mock.patch.dict(os.environ, NPUPROF_BINARY=binary):
            references = compared_rows(export_again(), vendor_is_wrong)
    lines = []
    for name in changed:
        lines.append(f"{name}: recorded {recorded[name]}; now {digests.get(name, ABSENT)}")
        if name not in references or digest_rows(*references[name]) != recorded[name]:
            lines.append(f"  to see the cells, set {REFERENCE} to a build that passes this test")
        elif name in tables:
            lines += [
                f"  {line}" for line in describe_changes(references[name][0], tables[name][0])
            ]
    raise AssertionError("\n".join(lines))
