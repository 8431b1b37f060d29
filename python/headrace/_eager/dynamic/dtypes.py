"""Element types, as objects that describe themselves."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar

from ..._base.enums import DALIDataType, to_dali_type
from ...errors import BadTypeError, BadValueError

if TYPE_CHECKING:
    from .data import Tensor

_FLOAT_FORMATS = {8: (4, 3), 16: (5, 10), 32: (8, 23), 64: (11, 52)}  # exponent, significand
_PREFIXES = {"signed": "i", "unsigned": "u", "float": "f"}
_SHORT_NAME = re.compile(r"([iuf])(\d+)(?:e(\d+)m(\d+))?")


def _float_format(bits: int, error_on_unknown: bool) -> tuple[int | None, int | None]:
    if error_on_unknown and bits not in _FLOAT_FORMATS:
        raise BadValueError(f"there is no usual floating-point format of {bits} bits")
    return _FLOAT_FORMATS.get(bits, (None, None))


class DType:
    """An element type. Calling it makes a tensor of that type."""

    _make_tensor: ClassVar[Callable[..., Tensor]]  # given by data.py, which builds on this class

    class Kind(Enum):
        signed = 1
        unsigned = 2
        float = 3
        bool = 4
        enum = 5

    def __init__(
        self,
        kind: Kind,
        bits: int,
        exponent_bits: int | None = None,
        significand_bits: int | None = None,
        bytes: int | None = None,
        type_id: DALIDataType | None = None,
        name: str | None = None,
        docs: str | None = None,
    ) -> None:
        self.__doc__ = docs or self.__doc__
        if kind is DType.Kind.float:
            exponent_bits = exponent_bits or self.default_exponent_bits(bits, True)
            significand_bits = significand_bits or self.default_significand_bits(bits, True)
        self.kind, self.bits = kind, bits
        self.exponent_bits, self.significand_bits = exponent_bits, significand_bits
        self.bytes = bytes or (bits + 7) // 8
        self.name = name or self.make_name(kind, bits, exponent_bits, significand_bits)
        self.type_id = _IDS.get(self.name) if type_id is None else type_id

    @staticmethod
    def default_exponent_bits(bits: int, error_on_unknown: bool = False) -> int | None:
        return _float_format(bits, error_on_unknown)[0]

    @staticmethod
    def default_significand_bits(bits: int, error_on_unknown: bool = False) -> int | None:
        return _float_format(bits, error_on_unknown)[1]

    @staticmethod
    def make_name(
        kind: Kind, bits: int, exponent_bits: int | None, significand_bits: int | None
    ) -> str:
        """Such as "u8", "f32" or "f16e4m11"."""
        if kind.name not in _PREFIXES:
            return kind.name
        name, parts = f"{_PREFIXES[kind.name]}{bits}", (exponent_bits, significand_bits)
        if kind is not DType.Kind.float or parts == _FLOAT_FORMATS.get(bits):
            return name
        return "bfloat16" if parts == (8, 7) else f"{name}e{exponent_bits}m{significand_bits}"

    @staticmethod
    def parse(name: str) -> DType:
        """From a name that `make_name` gives, or one of NumPy's."""
        if name == "bool":
            return DType(DType.Kind.bool, 8)
        if name in _ENUM_IDS:
            return DType(DType.Kind.enum, 32, name=name)
        match = _SHORT_NAME.fullmatch("f16e8m7" if name == "bfloat16" else name)
        if match is None:
            return DType.from_fw_type(name)
        kind = next(DType.Kind[key] for key, prefix in _PREFIXES.items() if prefix == match[1])
        exponent, significand = (None if part is None else int(part) for part in match.group(3, 4))
        return DType(kind, int(match[2]), exponent, significand)

    @staticmethod
    def from_type_id(type_id: int) -> DType:
        if type_id not in _BY_ID:
            raise BadTypeError(f"tensors cannot hold {type_id}")
        return _BY_ID[type_id]

    @staticmethod
    def from_fw_type(numpy_type: Any) -> DType:
        """From a dtype of NumPy, PyTorch or JAX."""
        return DType.from_type_id(to_dali_type(numpy_type))

    def __call__(self, data: Any, device: Any = None, layout: str | None = None) -> Tensor:
        return DType._make_tensor(data, self, device, layout)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DALIDataType):
            return self.type_id == other
        return isinstance(other, DType) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name if self.type_id is None else self.type_id)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"dtype({self.name!r})"


_ENUM_IDS = {
    "DataType": DALIDataType.DATA_TYPE,
    "ImageType": DALIDataType.IMAGE_TYPE,
    "InterpType": DALIDataType.INTERP_TYPE,
}
_IDS = {
    **{f"i{bits}": DALIDataType[f"INT{bits}"] for bits in (8, 16, 32, 64)},
    **{f"u{bits}": DALIDataType[f"UINT{bits}"] for bits in (8, 16, 32, 64)},
    **{f"f{bits}": to_dali_type(f"float{bits}") for bits in (16, 32, 64)},
    "bool": DALIDataType.BOOL,
    **_ENUM_IDS,
}
_BY_ID: dict[int, DType] = {number: DType.parse(name) for name, number in _IDS.items()}
_BY_NAME = {each.name: each for each in (*_BY_ID.values(), DType.parse("bfloat16"))}  # for `is`


def dtype(*args: Any) -> DType:
    """From a name, a member of `types` or another library's dtype, or as `DType(*args)`."""
    if len(args) != 1:
        return DType(*args)
    (given,) = args
    if isinstance(given, DType):
        return given
    if isinstance(given, DALIDataType):
        return DType.from_type_id(given)
    if not isinstance(given, str):
        return DType.from_fw_type(given)
    parsed = DType.parse(given)
    return _BY_NAME.get(parsed.name, parsed)


_to_dtype = dtype


def type_id(dtype: Any) -> DALIDataType:
    """The member of `types` for an element type."""
    found = _to_dtype(dtype).type_id
    if found is None:
        raise BadTypeError(f"tensors cannot hold {dtype}")
    return found
