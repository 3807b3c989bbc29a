"""Labels: reading and writing them, drawing a sample, and what a sample shows."""
