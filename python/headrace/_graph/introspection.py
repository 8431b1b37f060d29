"""Operators' schemas and arguments, under the names that DALI's backend gives them."""

from __future__ import annotations

from typing import Any

from .. import _native
from .._base.enums import DALIDataType
from .._base.missing import suggestion
from ..errors import BadValueError, OutOfRangeError, UnknownNameError
from . import catalog
from .arguments import convert_arguments
from .op_node import Edge, native_edge

# By an argument's kind: the type of one value, and of a list of them.
_TYPES = {
    "bool": (DALIDataType.BOOL, DALIDataType._BOOL_VEC),
    "int": (DALIDataType.INT32, DALIDataType._INT32_VEC),
    "float": (DALIDataType.FLOAT, DALIDataType._FLOAT_VEC),
    "str": (DALIDataType.STRING, DALIDataType._STRING_VEC),
    "layout": (DALIDataType.TENSOR_LAYOUT, DALIDataType._TENSOR_LAYOUT_VEC),
    "dtype": (DALIDataType.DATA_TYPE, DALIDataType._DATA_TYPE_VEC),
    "image_type": (DALIDataType.IMAGE_TYPE, DALIDataType._INT32_VEC),
    "interpolation": (DALIDataType.INTERP_TYPE, DALIDataType._INT32_VEC),
}


class OpSchema:
    """What an operator declares. `device`, `name` and `preserve` are not among its arguments."""

    def __init__(self, name: str) -> None:
        self._schema = catalog.get_schema(name)
        self._arguments = {info.name: info for info in self._schema.arguments}

    def __repr__(self) -> str:
        return f"OpSchema({self.Name()!r})"

    def Name(self) -> str:
        return self._schema.name

    def OperatorName(self) -> str:
        return self.Name().split("__")[-1]

    def ModulePath(self) -> list[str]:
        return self.Name().split("__")[:-1]

    def Dox(self) -> str:
        return self._schema.doc

    def GetSupportedBackends(self) -> list[str]:
        return self._schema.backends

    def IsDocHidden(self) -> bool:
        return catalog.is_private(self._schema)

    def IsInternal(self) -> bool:
        """DALI's internal operators are its graph's own copies, which have no schema here."""
        return False

    def IsNoPrune(self) -> bool:
        return self._schema.never_pruned

    def IsDeprecated(self) -> bool:
        """Whether the name is an old one."""
        return bool(self._schema.alias_of)

    def DeprecatedInFavorOf(self) -> str:
        return self._schema.alias_of

    def IsStateful(self) -> bool:
        """Whether its results depend on earlier iterations, or may, as for a plugin's."""
        from_python = self.Name() in ("ExternalSource", "PythonFunction")
        return from_python or self._schema.is_random or not self._schema.is_built_in

    def HasRandomSeedArg(self) -> bool:
        return self._schema.is_random

    def MinNumInput(self) -> int:
        return self._schema.min_inputs

    def MaxNumInput(self) -> int:
        return self._schema.max_inputs

    def CalculateOutputs(self, spec: OpSpec) -> int:
        """The number of outputs, given arguments that include all the required ones."""
        name = f"ops.{catalog.class_path(self.Name())}"
        trial = _native.Spec(self.Name(), "", self.GetSupportedBackends()[0], name)
        for _ in range(self.MinNumInput()):
            trial.add_input(_native.Edge("input", False))
        for key, value in spec._arguments.items():
            if isinstance(value, Edge):
                trial.set_argument_input(key, native_edge(value))
            else:
                trial.set_argument(key, value)
        _native.Builder("").complete(trial, None)
        return len(trial.output_names)

    def _input(self, index: int) -> _native.Input:
        if not 0 <= index < self.MaxNumInput():
            raise OutOfRangeError(f"{self.Name()} has no input {index}")
        inputs = self._schema.inputs
        return inputs[min(index, len(inputs) - 1)]

    def HasInputDox(self) -> bool:
        return bool(self._schema.inputs)

    def GetInputName(self, index: int) -> str:
        return self._input(index).name

    def GetInputDox(self, index: int) -> str:
        return self._input(index).doc

    def GetInputDevice(
        self, index: int, actual_device: str | None = None, operator_device: str | None = None
    ) -> str | None:
        """Where an operator on `operator_device` reads an input that is on `actual_device`."""
        own = "cpu" if operator_device == "mixed" else operator_device
        return {"operator": own, "host": "cpu", "any": actual_device or own}[
            self._input(index).device
        ]

    def GetSupportedLayouts(self, index: int) -> list[str]:
        """Empty if the input may have any."""
        return self._input(index).layouts

    def _argument(self, name: str) -> _native.Argument:
        if name not in self._arguments:
            hint = suggestion(name, self._arguments)
            raise UnknownNameError(f"{self.Name()} has no argument `{name}`{hint}")
        return self._arguments[name]

    def GetArgumentNames(self, include_hidden: bool = False) -> list[str]:
        return sorted(name for name in self._arguments if include_hidden or name[0] != "_")

    def HasArgument(self, name: str) -> bool:
        return name in self._arguments

    def GetArgumentDox(self, name: str) -> str:
        return self._argument(name).doc

    def GetArgumentType(self, name: str) -> DALIDataType:
        info = self._argument(name)
        return _TYPES[info.kind][info.is_list]

    def IsArgumentOptional(self, name: str) -> bool:
        return not self._argument(name).required

    def HasArgumentDefaultValue(self, name: str) -> bool:
        return self._argument(name).default is not None

    def GetArgumentDefaultValueString(self, name: str) -> str:
        """As a Python literal. An enum is given by its number."""
        if not self.HasArgumentDefaultValue(name):
            raise BadValueError(f"argument `{name}` of {self.Name()} has no default")
        return repr(self._argument(name).default)

    def IsTensorArgument(self, name: str) -> bool:
        """Whether it may be a data node."""
        return self.HasArgument(name) and self._argument(name).per_sample

    def ArgSupportsPerFrameInput(self, name: str) -> bool:
        return self.HasArgument(name) and self._argument(name).per_frame

    def IsDeprecatedArg(self, name: str) -> bool:
        """Whether it is an old name of another argument."""
        return self.HasArgument(name) and bool(self._argument(name).renamed_to)

    def DeprecatedArgInfo(self, name: str) -> dict[str, Any]:
        info = self._argument(name)
        if not info.renamed_to:
            raise BadValueError(f"argument `{name}` of {self.Name()} is not an old name")
        return {"msg": info.doc, "removed": False, "renamed_to": info.renamed_to}


class OpSpec:
    """The arguments that an object of `ops` passes on to each of its calls."""

    def __init__(self, schema_name: str) -> None:
        self._schema_name = schema_name
        self._arguments: dict[str, list[Any] | Edge] = {}

    def AddArg(self, name: str, value: Any) -> OpSpec:
        schema = catalog.get_schema(self._schema_name)
        display_name = f"ops.{catalog.class_path(schema.name)}"
        if name in self._arguments:
            raise BadValueError(f"{display_name}: argument `{name}` is given twice")
        self._arguments.update(convert_arguments(schema, display_name, {name: value}))
        return self

    def copy(self) -> OpSpec:
        spec = OpSpec(self._schema_name)
        spec._arguments = dict(self._arguments)
        return spec

    def __repr__(self) -> str:
        shown = (
            f"{name}={value[0] if isinstance(value, list) and len(value) == 1 else value!r}"
            for name, value in self._arguments.items()
        )
        return f"OpSpec({', '.join([repr(self._schema_name), *shown])})"
