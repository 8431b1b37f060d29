"""Operators on nodes and the math module, against NumPy."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from headrace import fn, math, types
from headrace._graph.call import call_operator
from headrace._graph.catalog import get_schema
from helpers import apply, run_graph

DTYPES = [np.dtype(name) for name in "? u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8".split()]  # noqa: SIM905
quick = settings(max_examples=250, deadline=None, derandomize=True, database=None)


def common_type(a, b):
    """NumPy's rule, but any float beats any integer, and integers stay integers."""
    floats = [dtype for dtype in (a, b) if dtype.kind == "f"]
    result = np.result_type(*(floats or (a, b)))
    return np.dtype("i8") if result.kind == "f" and not floats else result


def truncating_divide(a, b):
    if a.dtype.kind == "f":
        return a / b
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0))).astype(a.dtype)


BINARY = {
    **{f: f for f in (operator.add, operator.sub, operator.mul, operator.mod, operator.truediv)},
    operator.floordiv: truncating_divide,
    math.min: np.minimum,
    math.max: np.maximum,
}
BITWISE = [operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift]
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def arrays(dtype, shape):
    return hnp.arrays(dtype, shape, elements=hnp.from_dtype(dtype, allow_nan=False))


@quick
@given(data=st.data())
def test_types_and_broadcasting(data, device_for_all):
    function = data.draw(st.sampled_from([*BINARY, *BITWISE, *COMPARISONS]))
    shapes = data.draw(hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_dims=4))
    a, b = (data.draw(arrays(data.draw(st.sampled_from(DTYPES)), s)) for s in shapes.input_shapes)
    common = common_type(a.dtype, b.dtype)
    takes_bool = [operator.mul, *BITWISE[:3], *COMPARISONS]
    if (common.kind == "b" and function not in takes_bool) or (
        common.kind == "f" and function in BITWISE
    ):
        with pytest.raises(TypeError, match=r"only bool|integers and bool"):
            apply(function, [a], [b], device=device_for_all)
        return

    if function is operator.truediv and common.kind != "f":
        common = np.dtype("f4")
    work = np.dtype("f4") if common == np.float16 else common
    if function in COMPARISONS and common.kind != "f":
        work = object  # exact, whatever the signs
    with np.errstate(all="ignore"):
        expected = np.asarray(BINARY.get(function, function)(a.astype(work), b.astype(work)))
        expected = expected.astype(bool if function in COMPARISONS else common)
    (result,) = apply(function, [a], [b], device=device_for_all)
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.fixture(scope="module", params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device_for_all(request):
    return request.param


@pytest.mark.parametrize("other", ["", "C", "HW1", "W1", "WC", "H1C", "H11", "HWC"])
@pytest.mark.parametrize("dtype", ["u1", "i8", "f4"])
def test_images_of_many_tiles(device, other, dtype):
    rng = np.random.default_rng(1)
    images = [rng.integers(0, 256, (h, w, 3), "u1") for h, w in [(37, 53), (1, 1), (9, 1501)]]
    extents = [dict(zip("HWC1", (*image.shape, 1), strict=True)) for image in images]
    others = [rng.integers(0, 9, [e[axis] for axis in other]).astype(dtype) for e in extents]
    results = apply(lambda x, y: y - x, images, others, device=device)
    for result, image, y in zip(results, images, others, strict=True):
        np.testing.assert_array_equal(result, y - image, strict=True)


REAL = "fabs floor ceil sqrt cbrt exp log log2 log10 sin cos tan sinh cosh tanh"
INVERSE = "asin acos atan asinh acosh atanh"


@pytest.mark.parametrize("dtype", ["i2", "f2", "f4", "f8"])
def test_real_functions(device, dtype):
    references = {name: getattr(np, name) for name in REAL.split()}
    references |= {name: getattr(np, "arc" + name[1:]) for name in INVERSE.split()}
    references["rsqrt"] = lambda x: 1 / np.sqrt(x)
    x = np.linspace(-4, 4, 65).astype(dtype)
    outputs = run_graph(
        lambda x: [getattr(math, n)(x) for n in references] + [math.atan2(x, -2), math.fpow(2, x)],
        [x],
        device=device,
    )
    wide = x.astype("f8")
    with np.errstate(all="ignore"):
        expected = [f(wide) for f in references.values()] + [np.arctan2(wide, -2), 2**wide]
    for output, values in zip(outputs, expected, strict=True):
        result = np.array(output.as_cpu()[0])
        assert result.dtype == ("f4" if dtype == "i2" else dtype)
        np.testing.assert_allclose(result, values, rtol=5 * np.finfo(result.dtype).eps)


def floats_of_every_kind():
    rng = np.random.default_rng(5)
    special = [0, 1, 2, 3, 0.5, np.inf, np.nan, 1e-45, 3.4e38, 88.7, 89, 104, 1 - 2**-24]
    parts = [
        np.nan_to_num(rng.integers(0, 2**32, 40_000, np.uint32).view("f4")),
        *(rng.uniform(-size, size, 20_000) for size in (1, 10, 110, 1100)),
        np.arange(-700, 700) * np.pi / 2,
        np.repeat([special, np.negative(special)], 500),
    ]
    return rng.permutation(np.concatenate(parts, axis=None, dtype="f4"))[1:]


@pytest.mark.parametrize("name", [*REAL.split(), *INVERSE.split(), "pow", "atan2"])
def test_float32_functions_are_accurate_everywhere(name):
    x = floats_of_every_kind()
    operands = [x, np.roll(x, 1)] if name in ("pow", "atan2") else [x]
    reference = getattr(np, {"pow": "power"}.get(name, name.replace("a", "arc", name[0] == "a")))
    function = getattr(math, name)
    result, shifted = apply(function, *([x, x[3:]] for x in operands))
    with np.errstate(all="ignore"):
        expected = reference(*(x.astype("f8") for x in operands)).astype("f4")
    np.testing.assert_allclose(result, expected, rtol=5 * 2**-23, atol=2**-149)
    is_number = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(result[is_number]), np.signbit(expected[is_number]))
    np.testing.assert_array_equal(shifted, result[3:])


def test_whole_results_are_exact():
    n = np.arange(11, dtype="f4")
    cases = [(math.log2, 2**n), (math.log10, 10**n), (math.cbrt, n**3), (lambda x: x**0.5, n**2)]
    for function, x in cases:
        np.testing.assert_array_equal(apply(function, [x])[0], n)
    np.testing.assert_array_equal(apply(lambda x: x**3, [-n])[0], -(n**3))


LOWEST = -(2**31)


@pytest.mark.parametrize(
    ("graph", "values", "dtype", "expected", "expected_dtype"),
    [
        (lambda x: x + 200, [200], "u1", [400], "i4"),
        (lambda x: np.uint8(200) + x, [200], "u1", [144], "u1"),
        (lambda x: x * types.Constant(2).int8(), [200], "u1", [400], "i2"),
        (lambda x: np.float64(0.5) * x, [3], "i8", [1.5], "f4"),
        (lambda x: np.array([1, 2]) - x, [5], "u1", [-4, -3], "i4"),
        (lambda x: types.Constant([1.0, 2.0]) < x, [2], "u1", [True, False], "?"),
        (lambda x: x + 2**40, [1], "i4", [2**40 + 1], "i8"),
        (lambda x: x ^ True, [True, False], "?", [False, True], "?"),
        (lambda x: ~x, [True, False], "?", [False, True], "?"),
        (lambda x: ~x, [0, 5], "i1", [-1, -6], "i1"),
        (lambda x: -x, [1, 0], "u1", [255, 0], "u1"),
        (abs, [-128, -3, 3], "i1", [-128, 3, 3], "i1"),
        (lambda x: x // 2, [-7, 7], "i4", [-3, 3], "i4"),
        (lambda x: x // 2, [-7], "f4", [-3.5], "f4"),
        (lambda x: LOWEST // x, [0, -1], "i4", [0, LOWEST], "i4"),
        (lambda x: LOWEST % x, [0, -1, 3], "i4", [0, 0, 1], "i4"),
        (lambda x: x**3, [-2, 2000], "i4", [-8, 8_000_000_000 - 2**33], "i4"),
        (lambda x: x**-3, [2, 1, -1, 0], "i4", [0, 1, -1, 0], "i4"),
        (lambda x: 4**x, [0.5], "f4", [2], "f4"),
        (lambda x: math.clamp(x, 2, 5.5), [1, 3, 9], "u1", [2, 3, 5.5], "f4"),
        (lambda x: x > -1, [2**63 + 5], "u8", [True], "?"),
        (lambda x: x * math.max(1, 2), [3], "u1", [6], "i4"),
    ],
)
def test_constants_and_corner_cases(device, graph, values, dtype, expected, expected_dtype):
    (result,) = apply(graph, [np.array(values, dtype)], device=device)
    np.testing.assert_array_equal(result, np.array(expected, expected_dtype), strict=True)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "and_", "or_", "xor", "min", "max"])
@pytest.mark.parametrize("other", ["whole", "scalar", "bool"])
def test_bytes_at_every_alignment(device, name, other):
    rng = np.random.default_rng(3)
    left = [rng.integers(0, 256, n, np.uint8) for n in (0, 1, 15, 16, 17, 4099, 33, 20_001)]
    right = [rng.integers(0, 256, a.shape if other == "whole" else (), np.uint8) for a in left]
    right = [np.asarray(b > 127) if other == "bool" else b for b in right]
    ours = getattr(operator, name, None) or getattr(math, name)
    numpys = {"min": np.minimum, "max": np.maximum}.get(name, ours)
    for found, a, b in zip(apply(ours, left, right, device=device), left, right, strict=True):
        np.testing.assert_array_equal(found, numpys(a, b), strict=True)


def test_layouts(device):
    def layout_with(shape, layout):
        other = types.Constant(np.ones(shape, "u1"), layout=layout)
        image = np.ones((2, 2, 3), "u1")
        return run_graph(lambda x: other + x, [image], layout="HWC", device=device)[0].layout()

    assert layout_with([3], "C") == layout_with([2, 1], "") == "HWC"
    assert layout_with([1, 1, 1, 1], "") == ""
    with pytest.raises(RuntimeError, match='layouts "W" and "HWC"'):
        layout_with([3], "W")
    with pytest.raises(RuntimeError, match="cannot broadcast shapes 2 and 2x2x3"):
        layout_with([2], "")


def test_what_is_no_operand_or_condition():
    node = fn.random.coin_flip()
    with pytest.raises(TypeError, match=r"operator `\+`: operands must be"):
        node + "1"
    with pytest.raises(TypeError, match="enable_conditionals=True"):
        bool(node)


@pytest.mark.parametrize(
    "text",
    [
        *("", "add", "add(", "add(&0", "add(&0)", "add(&0 &1)", "add(&0 &-1)", "add(&0 &0) x"),
        *("add(&0 $1:int32)", "add(&0 $0:float32)", "add(&0 $0:text)", "add(&0 $0)", "nope(&0)"),
        *("add(&0 &99999999999999999999999)", "add(&0 &0 &0 &0)"),
        pytest.param("minus(" * 10000, id="nested"),
    ],
)
def test_malformed_expressions(text):
    arguments = {"expression_desc": [text], "integer_constants": [1]}
    schema = get_schema("ArithmeticGenericOp")
    with pytest.raises(ValueError, match="cannot read the expression"):
        apply(lambda x: call_operator(schema, "op", [x], arguments, device="cpu"), [np.int32(1)])
