"""A policy as files that production can load. They hold hashes and weights, and no log text."""

import dataclasses
from datetime import timedelta
from pathlib import Path
from typing import Any

import tomli_w

from cachelint.log.traffic import Traffic
from cachelint.pipeline.classifier import Classifier
from cachelint.pipeline.functions import Function
from cachelint.pipeline.message_text import MessageText
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import FORMAT_VERSION
from cachelint.request.canonical import digest
from cachelint.templates.stored import templates_table

# Written even at their defaults: a reader looks for them, and some defaults depend on the others.
_ALWAYS_WRITTEN = ("name", "embed", "embedder", "scope", "match", "check")
_OF_THE_WHOLE_POLICY = ("name", "required_scope", "workloads", "templates")


def borrows_templates(policy: Policy) -> bool:
    """Does a replay learn templates from the log that the policy would lack in production?"""
    splits_requests = any(
        each.embed == "payload" or each.match == "context" for each in policy.variants
    )
    return splits_requests and policy.templates is None


def as_replayed(policy: Policy, traffic: Traffic) -> Policy:
    """With what a replay takes from the log: its templates, and the scope fields that it has."""
    required = policy.required_scope
    if policy.scope == "all" and not required:
        required = tuple(name for name, column in traffic.scope.items() if column in traffic.logged)
    templates = policy.templates or traffic.templates
    return dataclasses.replace(policy, templates=templates, required_scope=required)


def policy_files(policy: Policy, path: Path) -> dict[Path, bytes]:
    """In the order to write them: the policy comes last, once all that it names is there."""
    files = {
        _weights_path(each.classifier, path): each.classifier.to_bytes()
        for each in policy.variants
        if each.classifier
    }
    content: dict[str, Any] = {"format_version": FORMAT_VERSION}
    content |= {name: _written(getattr(policy, name), path) for name in _ALWAYS_WRITTEN}
    content |= _changes(policy, Policy(policy.name), path)
    if policy.required_scope:
        content["required_scope"] = policy.required_scope
    if policy.workloads:
        content["workloads"] = {
            workload: _changes(variant, policy, path)
            for workload, variant in policy.workloads.items()
        }
    if policy.templates:
        content["templates"] = templates_table(policy.templates)
    return files | {path: tomli_w.dumps(content).encode()}


def _changes(policy: Policy, inherited: Policy, path: Path) -> dict[str, Any]:
    """The settings in which `policy` differs from what it would inherit."""
    names = (field.name for field in dataclasses.fields(policy))
    changes = {
        name: _written(getattr(policy, name), path)
        for name in names
        if name not in _OF_THE_WHOLE_POLICY and getattr(policy, name) != getattr(inherited, name)
    }
    if "threshold" in changes:
        changes["threshold"] = policy.in_own_unit(policy.threshold)
    return changes


def _written(value: Any, path: Path) -> Any:
    match value:
        case Function():
            return value.name
        case Classifier():
            return _weights_path(value, path).name
        case MessageText():
            return dataclasses.asdict(value)
        case timedelta():
            return f"{value.total_seconds():.3f}".rstrip("0").rstrip(".") + "s"
        case None:  # A workload that keeps its entries, under a policy with a ttl.
            return 0
        case _:
            return value


def _weights_path(classifier: Classifier, path: Path) -> Path:
    """Named by content, so that a policy never meets another run's weights."""
    content = digest([classifier.weights.tolist(), classifier.anchors.tolist()])
    return path.with_name(f"{path.stem}.{content[:8]}.npz")
