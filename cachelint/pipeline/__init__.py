"""From a request to a cache decision: templates, extraction, fingerprint, models, policy."""
