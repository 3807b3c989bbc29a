"""The one judge: a verdict and a cause for each pair of a hit and its origin."""
