"""The files of a tuned policy. They hold hashes and weights, and no text of the log."""

from pathlib import Path
from typing import Any

import tomli_w

from cachelint.pipeline.policy_file import FORMAT_VERSION
from cachelint.request.canonical import digest
from cachelint.templates.stored import templates_table
from cachelint.tune.tune import Tuning


def policy_files(tuning: Tuning, path: Path) -> dict[Path, bytes]:
    """In the order to write them: the policy comes last, once all that it names is there."""
    policy = tuning.policy
    names = {choice.workload: choice.name for choice in tuning.choices}
    files, workloads = {}, {}
    for workload, variant in policy.workloads.items():
        settings: dict[str, Any] = {
            "description": names.get(workload, workload),
            "cache": variant.cache,
        }
        if variant.cache:
            settings |= {
                "embed": variant.embed,
                "threshold": variant.threshold,
                "check": variant.check,
            }
        if variant.classifier:
            weights = variant.classifier.to_bytes()
            # Named by content, so that a policy never meets another run's weights.
            file = path.with_name(
                f"{path.stem}.{digest(variant.classifier.offsets.tolist())[:8]}.npz"
            )
            files[file] = weights
            settings |= {"classifier": file.name, "confidence": variant.confidence}
        workloads[workload] = settings
    assert policy.templates
    content = {
        "format_version": FORMAT_VERSION,
        "name": path.stem,
        "description": f"Tuned for a false-positive rate of at most {tuning.budget:g}.",
        "embed": policy.embed,
        "embedder": policy.embedder,
        **({"embedder_url": policy.embedder_url} if policy.embedder_url else {}),
        "scope": policy.scope,
        "required_scope": policy.required_scope,
        "match": policy.match,
        "check": policy.check,
        "store_unfit": policy.store_unfit,
        "honour_bypass": policy.honour_bypass,
        **({"workloads": workloads} if workloads else {}),
        "templates": templates_table(policy.templates),
    }
    return files | {path: tomli_w.dumps(content).encode()}
