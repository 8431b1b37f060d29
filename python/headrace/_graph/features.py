"""The TFRecord reader takes a dict and gives one; its operator has lists in their place."""

from collections.abc import Mapping
from typing import Any

from .. import _native
from ..errors import BadTypeError
from ..tfrecord import Feature

NAMES = "feature_names"


def are_taken_by(schema: _native.Schema) -> bool:
    return (schema.alias_of or schema.name) == "readers__TFRecord"


def _as_text(feature: Feature) -> str:
    """The form that src/io/formats/tf_feature.h describes."""
    dtype = ("int64", "string", "float32")[feature.dtype]
    length = "fixed" if feature.is_fixed else "variable"
    shape = "".join(f"{extent}," for extent in feature.shape)
    return f"{dtype};{length};{shape};{feature.default_value}"


def as_lists(display_name: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
    features = given.get("features")
    if features is None:
        return given
    if not isinstance(features, Mapping) or not all(
        isinstance(feature, Feature) for feature in features.values()
    ):
        raise BadTypeError(
            f"{display_name}: argument `features` must be a dict of tfrecord.FixedLenFeature and "
            f"tfrecord.VarLenFeature, not {features!r:.80}"
        )
    return {**given, NAMES: list(features), "features": list(map(_as_text, features.values()))}
