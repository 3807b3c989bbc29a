"""Policies, their keys and their checks: what a gateway imports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cachelint.pipeline.keys import CacheKey
    from cachelint.pipeline.live import LivePolicy
    from cachelint.pipeline.policy import Policy
    from cachelint.pipeline.policy_file import load_policy

__all__ = ["CacheKey", "LivePolicy", "Policy", "load_policy"]
_MODULES = {
    "CacheKey": "keys",
    "LivePolicy": "live",
    "Policy": "policy",
    "load_policy": "policy_file",
}


def __getattr__(name: str) -> Any:
    """On demand, since triage imports this package and needs none of them."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
