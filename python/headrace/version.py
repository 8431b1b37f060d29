"""Headrace's version, and that of the DALI whose interfaces it offers."""

from . import _native

__all__ = ["DALI", "HEADRACE"]

HEADRACE: str = _native.version
DALI = "1.53.0"
