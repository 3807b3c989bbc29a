"""May this change ship? Budgets, golden sets and baselines."""
