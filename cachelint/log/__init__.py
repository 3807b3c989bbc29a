"""Sources, their columns, and the link from each hit to its origin."""
