"""The operators that are built in."""

from pathlib import Path

from headrace import _native
from headrace._graph import catalog

ROOT = Path(__file__).resolve().parents[2]


def built() -> list[_native.Schema]:
    """With their old names."""
    schemas = (schema for schema in catalog.public_schemas() if schema.is_built_in)
    return sorted(schemas, key=lambda schema: catalog.function_path(schema.name))
