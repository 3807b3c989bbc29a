"""What the scripts in this folder share: reading the list, and saying what goes."""

import argparse
import ast
import csv
import json
import sys
from pathlib import Path


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("entries", type=Path, help="CSV from `audit --entries` or `collapse`")
    parser.add_argument("--delete", action="store_true", help="without it, only show what would go")
    return parser


def rows_to_evict(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, restval="")
        if missing := {"entry", "cache_key", "evict", "last_seen"} - set(reader.fieldnames or ()):
            sys.exit(f"{path} has no column {min(missing)}. Give the list as CSV, with commas.")
        rows = [row for row in reader if row["evict"].lower() == "true"]
    # cachelint puts an apostrophe before what a spreadsheet would take for a formula.
    return [
        row | {name: row[name].removeprefix("'") for name in ("entry", "cache_key")} for row in rows
    ]


def evict(rows, found, delete, is_told_to):
    """`found` maps each key in the store to the row that names it. `delete` takes those keys."""
    if found and is_told_to:
        delete(list(found))
    for key, row in found.items():
        print("deleted" if is_told_to else "would delete", repr(key), "for", repr(row["entry"]))
    entries_found = {row["entry"] for row in found.values()}
    missing = [row["entry"] for row in rows if row["entry"] not in entries_found]
    for entry in missing:
        print("not found:", repr(entry))
    print(f"{len(rows)} to evict, {len(missing)} of them not found (expired, or in another store).")
    if found and not is_told_to:
        print("Nothing was deleted. Run again with --delete.")


def litellm_entry(stored):
    """The id of the response in a value that LiteLLM stored, and when it was stored."""
    try:
        value = _decoded(stored)
        response = value["response"]
        response = _decoded(response) if isinstance(response, str) else response
        # The proxy encrypts a Responses id anew for each hit, so the list has its first item's.
        named = response["output"][0] if response.get("output") else response
        return named.get("id"), float(value["timestamp"])
    except (ValueError, SyntaxError, TypeError, KeyError, AttributeError):
        return None, None  # The store holds other things too.


def _decoded(text):
    """Its exact caches write JSON, and its semantic caches Python's own notation."""
    try:
        return json.loads(text)
    except ValueError:
        return ast.literal_eval(text)
