"""Headrace's version, and that of the DALI whose interfaces it offers."""

from . import _native

__all__ = ["DALI", "HEADRACE"]

HEADRACE: str = _native.version
DALI = "1.53.0"  # whose defaults hold unless another is chosen


def _chosen_dali() -> str:
    return "2.4.0" if _native.follows_dali_2() else DALI
