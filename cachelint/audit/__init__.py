"""A verdict and a cause for every hit, and the findings that they add up to."""
