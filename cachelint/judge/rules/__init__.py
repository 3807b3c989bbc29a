"""One file a rule. Add a file that defines `RULE`, and a section in docs/rules.md."""
