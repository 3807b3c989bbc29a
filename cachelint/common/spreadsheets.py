"""What a spreadsheet does with the text of a cell."""

FORMULA_START = r"^\s*[=+@-]"
"""A cell that starts so is run as a formula, unless an apostrophe stands before it."""
