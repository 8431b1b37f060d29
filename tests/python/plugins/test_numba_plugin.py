"""`plugin.numba`, against a Numba that is not among the project's requirements."""

import numpy as np
import pytest

from headrace import fn, pipeline_def, types
from headrace._base.cores import default_threads
from headrace.errors import Error
from helpers import apply, pipeline_of, run_graph, samples_of, values_of

numba = pytest.importorskip("numba")
cuda = pytest.importorskip("numba.cuda")
plugin = pytest.importorskip("headrace.plugin.numba")
numba_function = plugin.fn.numba_function

GRID = {"blocks": [2, 1, 1], "threads_per_block": [32, 1, 1]}
ROWS = {"out_types": [types.INT32], "in_types": [types.INT32], "outs_ndim": [1], "ins_ndim": [1]}
ROW = np.int32([1, 2])


def transposed_and_row_sums(outs, ins):
    for i in range(len(ins[0])):
        outs[0][i][0], outs[0][i][1] = ins[0][i][1], ins[0][i][0]
        outs[1][i][0] = ins[0][i][0]


def on_sample(transposed, sums, matrix, scale):
    transposed[:] = matrix.T
    sums[:] = matrix.sum(axis=1) * scale[0]


def on_batch(all_transposed, all_sums, matrices, scales):
    for i, matrix in enumerate(matrices):
        all_transposed[i][:] = matrix.T
        all_sums[i][:] = matrix.sum(axis=1) * scales[i][0]


def on_gpu(transposed, sums, matrix, scale):
    for row in range(cuda.grid(1), matrix.shape[0], cuda.gridsize(1)):
        total = 0
        for column in range(matrix.shape[1]):
            transposed[column, row] = matrix[row, column]
            total += matrix[row, column]
        sums[row] = total * scale[0]


def double(out, row):
    out[:] = 2 * row


@pytest.mark.parametrize(
    "device, options",
    [
        ("cpu", {"run_fn": on_sample}),
        ("cpu", {"run_fn": on_batch, "batch_processing": True}),
        pytest.param("gpu", {"run_fn": on_gpu, **GRID}, marks=pytest.mark.gpu),
    ],
)
def test_several_inputs_and_outputs_of_their_own_shapes(device, options):
    rng = np.random.default_rng(0)
    shapes = [(0, 3), (1, 1), (200, 70), *rng.integers(1, 9, (6, 2))]
    matrices = [rng.integers(0, 256, shape, np.uint8) for shape in shapes]
    scales = list(rng.random((len(shapes), 1)))

    def graph(matrix, scale):
        return numba_function(
            matrix,
            scale.gpu() if device == "gpu" else scale,
            setup_fn=transposed_and_row_sums,
            in_types=[types.UINT8, types.FLOAT64],
            ins_ndim=[2, 1],
            out_types=[types.UINT8, types.FLOAT64],
            outs_ndim=[2, 1],
            **options,
        )

    transposed, sums = map(samples_of, run_graph(graph, matrices, scales, device=device))
    for i, matrix in enumerate(matrices):
        np.testing.assert_array_equal(transposed[i], matrix.T, strict=True)
        np.testing.assert_array_equal(sums[i], matrix.sum(axis=1) * scales[i], strict=True)


@pytest.mark.gpu
def test_a_kernel_sees_each_batch_and_a_bad_launch_is_an_error():
    def add_one(out, row):
        for i in range(cuda.grid(1), len(row), cuda.gridsize(1)):
            out[i] = row[i] + 1

    def graph(grid):
        rows = fn.external_source(lambda n: np.full((2, 50_000), n, np.int32)).gpu()
        return fn.reductions.sum(numba_function(rows, run_fn=add_one, **ROWS, **grid))

    pipe = pipeline_of(lambda: graph(GRID))
    for n in range(30):
        assert values_of(pipe.run()) == [[50_000 * (n + 1)] * 2]
    with pytest.raises(Error, match="the function failed"):
        pipeline_of(lambda: graph({**GRID, "threads_per_block": [4096, 1, 1]})).run()


def test_the_class_the_older_names_scalars_and_a_compiled_function():
    def halve(out, number):
        out[()] = number[()] / 2

    assert plugin.fn.experimental.numba_function is numba_function
    op = plugin.experimental.NumbaFunction(
        numba.njit(halve), [types.FLOAT], [types.INT32], [0], [0]
    )
    assert [each.tolist() for each in apply(op, list(ROW))] == [0.5, 1]


@pytest.mark.parametrize("debug", [False, True])
def test_in_a_branch_it_sees_only_that_branch_s_samples(debug):
    @pipeline_def(batch_size=2, num_threads=2, enable_conditionals=True, debug=debug)
    def pipe():
        rows = fn.external_source(lambda: [ROW, ROW + 2])
        if rows[0] > 1:
            rows = numba_function(rows, run_fn=double, **ROWS)
        return rows

    assert values_of(pipe().run()) == [[[1, 2], [6, 8]]]


def test_an_exception_names_the_first_file_that_it_came_from(tmp_path):
    def refuse_long(out, data):
        if len(data) > 1:
            raise ValueError("too long")

    files = [tmp_path / f"{size}.bin" for size in (1, 2, 3)]
    for size, file in enumerate(files, 1):
        file.write_bytes(bytes(size))
    options = {**ROWS, "in_types": [types.UINT8], "run_fn": refuse_long}
    with pytest.raises(Error, match=r"too long.* on .*2\.bin"):
        run_graph(lambda: numba_function(fn.readers.file(files=files)[0], **options))


def negative(outs, ins):
    outs[0][1][0] = -3


@pytest.mark.parametrize(
    "options, message",
    [
        ({"in_types": [types.INT64]}, "input 0 as 1-D INT64, but it is 1-D INT32"),
        ({"ins_ndim": [2], "outs_ndim": [2]}, "input 0 as 2-D"),
        ({"ins_ndim": [1, 1]}, "an entry for each input"),
        ({"in_types": [types.INT32] * 2, "ins_ndim": [1, 1]}, r"2 type\(s\) for 1 input"),
        ({"outs_ndim": [2]}, "without a `setup_fn`"),
        ({"setup_fn": negative}, "output 0 an extent of -3"),
        ({"device": "gpu"}, "`blocks` must be three numbers"),
        ({"device": "gpu", **GRID, "batch_processing": True}, "only for the CPU"),
        ({"bloks": 1}, "bloks"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(Error, match=message):
        run_graph(lambda x: numba_function(x, **{"run_fn": double, **ROWS, **options}), [ROW, ROW])


@pytest.mark.parametrize("given", [None, 3])
def test_the_samples_get_as_many_threads_as_the_pipeline_has(given):
    def graph():
        return numba_function(fn.external_source(lambda: [ROW] * 2), run_fn=double, **ROWS)

    pipe = pipeline_of(graph, num_threads=given)
    (function,) = pipe._headrace.graph.functions.values()
    assert function.arrays._num_threads == (given or default_threads())
    assert values_of(pipe.run()) == [[[2, 4]] * 2]
