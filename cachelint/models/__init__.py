"""Embedders, entailment, the verifier and endpoints, with the store of their results."""
