"""Audit and diagnostics for the logs of LLM semantic caches."""
