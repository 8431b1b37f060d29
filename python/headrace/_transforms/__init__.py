"""Translates the transforms of torchvision and timm into graphs."""

# Each of these adds its translations to the table.
from . import color, containers, conversions, geometry, policies  # noqa: F401
