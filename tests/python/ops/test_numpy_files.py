"""readers.numpy and decoders.numpy, against NumPy."""

import json
import re

import numpy as np
import pytest
from reading import assert_same, build, epoch

from headrace import fn, tensors, types
from helpers import apply, pipeline_of, run_graph, samples_of

TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "b1"]
GRID = np.arange(35, dtype=np.int16).reshape(5, 7)


def save(path, array, version=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.lib.format.write_array(file, array, version)
    return path


def with_header(path, header, data=b""):
    path.write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + data)
    return path


def read(path, **arguments):
    return epoch(fn.readers.numpy, files=[str(path)], **arguments)[0][0]


def decode(path, **arguments):
    encoded = np.frombuffer(path.read_bytes(), np.uint8)
    return apply(lambda x: fn.decoders.numpy(x, **arguments), [encoded])[0]


def native(array):
    return array.astype(array.dtype.newbyteorder("="))


@pytest.mark.parametrize("code", TYPES)
def test_every_type_byte_order_memory_order_and_format(tmp_path, code, device):
    rng = np.random.default_rng(0)
    for order, layout, version in zip("<><>", "CCFF", [1, 2, 3, 1], strict=True):
        values = rng.integers(0, 2 if code == "b1" else 120, (3, 4, 5))
        array = np.array(values, order + code, order=layout)
        path = save(tmp_path / "a.npy", array, (version, 0))
        assert_same(read(path, device=device), native(array))
        assert_same(decode(path), native(array))


@pytest.mark.parametrize("shape", [(), (0,), (0, 4), (1,) * 8])
def test_scalars_and_empty_arrays(tmp_path, shape, device):
    array = np.full(shape, 2.5)
    assert_same(read(save(tmp_path / "a.npy", array), device=device), array)
    assert_same(decode(tmp_path / "a.npy"), array)


def test_the_gpu_reader_feeds_gpu_operators(tmp_path, device):
    files = [str(save(tmp_path / f"{i}.npy", GRID + i)) for i in range(2)]

    def graph():
        arrays = fn.readers.numpy(files=files, device=device)
        return arrays, fn.transpose(arrays, perm=[1, 0])

    arrays, transposed = pipeline_of(graph).run()
    assert isinstance(arrays, tensors.TensorListGPU) == (device == "gpu")
    assert_same(np.stack(samples_of(transposed)), np.stack([GRID.T, GRID.T + 1]))


def test_headers_of_other_writers(tmp_path):
    header = '{"shape":(2L,1L),"fortran_order":False,"descr":"<u2"}' + " " * 1000 + "\n"
    path = with_header(tmp_path / "a.npy", header, b"\1\0\2\1 and more")
    assert read(path).tolist() == decode(path).tolist() == [[1], [258]]


def test_the_decoder_converts_as_cast_does(tmp_path):
    path = save(tmp_path / "a.npy", np.array([[-3, 1.5], [2.4, 300]], ">f4", order="F"))
    assert_same(decode(path, dtype=types.UINT8), np.array([[0, 2], [2, 255]], np.uint8))


@pytest.mark.parametrize("seed", range(40))
def test_random_regions(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = [(9000,), (300, 1500), (40, 90, 70), (200, 700, 3), (3, 4, 5, 6)][seed % 5]
    array = np.array(rng.integers(0, 100, shape), rng.choice(["u1", ">i2", "f4", "f8"]))
    path = save(tmp_path / "a.npy", np.asfortranarray(array) if seed % 3 == 0 else array)
    margin = 2
    padded = np.pad(native(array), margin, constant_values=7)
    for _ in range(3):
        spans = [
            sorted(rng.integers(-margin, n + margin + 1, 2).tolist())
            if rng.random() < 0.7
            else [0, n]
            for n in shape
        ]
        region = dict(zip(["roi_start", "roi_end"], zip(*spans, strict=True), strict=True))
        assert_same(
            read(path, out_of_bounds_policy="pad", fill_value=7, **region),
            padded[tuple(slice(a + margin, b + margin) for a, b in spans)],
        )
        assert_same(
            read(path, out_of_bounds_policy="trim_to_shape", **region),
            native(array)[tuple(slice(max(a, 0), max(b, 0)) for a, b in spans)],
        )


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ({"rel_roi_start": [0.3, 0.5]}, GRID[2:, 4:]),
        ({"rel_roi_end": [0.3, 0.5]}, GRID[:2, :4]),
        ({"rel_roi_start": [0.1, 0.1], "rel_roi_shape": [0.5, 0.25]}, GRID[1:3, 1:2]),
        ({"roi_start": [1, 1], "rel_roi_shape": [0.5, 0.5]}, GRID[1:4, 1:5]),
        ({"rel_roi_start": [0.3, 0.5], "roi_shape": [1, 1]}, GRID[2:3, 4:5]),
        ({"roi_start": [1], "roi_axes": [-1]}, GRID[:, 1:]),
        ({"roi_start": [1]}, GRID[1:, 1:]),
    ],
)
def test_regions_as_recorded_from_dali(tmp_path, region, expected):
    assert_same(read(save(tmp_path / "a.npy", GRID), **region), expected)


def test_a_region_for_each_sample(tmp_path, device):
    files = [str(save(tmp_path / "a.npy", GRID))]
    (output,) = run_graph(
        lambda start: fn.readers.numpy(
            files=files, roi_start=start, roi_shape=[2, 3], device=device
        ),
        [np.array([0, 1]), np.array([3, 2])],
    )
    assert_same(np.stack(samples_of(output)), np.stack([GRID[:2, 1:4], GRID[3:, 2:5]]))


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ({"roi_shape": [6, 1]}, r"a\.npy.*out of bounds"),
        ({"roi_start": [3, 3], "roi_end": [2, 4]}, "ends at 2, before its start"),
        ({"roi_start": [1, 1, 1]}, "`roi_start` has 3 values for 2 axes"),
        ({"roi_start": [1], "roi_axes": [2]}, "`roi_axes` has 2"),
        ({"roi_start": [1, 1], "roi_axes": [1, -1]}, "axis 1 twice"),
        ({"roi_end": [1], "rel_roi_shape": [0.5]}, "only one of"),
        ({"roi_shape": [1 << 20], "out_of_bounds_policy": "pad"}, "HEADRACE_MAX_RECORD_BYTES"),
    ],
)
def test_bad_regions(tmp_path, region, message):
    with pytest.raises(RuntimeError, match=message):
        read(save(tmp_path / "a.npy", GRID), **region)


def test_folders_and_lists(tmp_path):
    for name in ["z.npy", "a/y.npy", "a/X.NPY", "b/deep/c.npy", "b/k k.npy", "._z.npy"]:
        save(tmp_path / name, GRID)
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbfb/k k.npy \r\n\r\nz.npy")

    def names(**arguments):
        pipe = build(fn.numpy_reader, batch_size=4, **arguments)
        return [sample.source_info() for sample in pipe.run()[0]][: pipe.epoch_size("reader")]

    assert names(file_root=str(tmp_path)) == ["./z.npy", "a/y.npy", "b/k k.npy"]
    assert names(file_root=str(tmp_path), file_filter="*.NPY") == ["a/X.NPY"]
    assert names(file_list=str(tmp_path / "list")) == ["b/k k.npy", "z.npy"]
    with pytest.raises(RuntimeError, match=r"no files found.*\*\.npz"):
        names(file_root=str(tmp_path), file_filter="*.npz")


def shaped(shape):
    return f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}"


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_bytes(b"1,2,3\n"), "not a .npy file"),
        (lambda path: path.write_bytes(b"PK\3\4" * 9), "not a zip archive"),
        (lambda path: path.write_bytes(save(path, GRID).read_bytes()[:50]), "cut short"),
        (lambda path: path.write_bytes(save(path, GRID).read_bytes()[:-1]), "cut short"),
        (lambda path: path.write_bytes(b"\x93NUMPY\2\0" + b"\xff" * 9), "MAX_HEADER_BYTES"),
        (lambda path: path.write_bytes(b"\x93NUMPY\4\0" + bytes(9)), "format 4.0"),
        (lambda path: save(path, np.array(["abc"])), "`<U3` is not supported"),
        (lambda path: save(path, np.array([1j])), "`<c16` is not supported"),
        (lambda path: save(path, np.zeros(1, "i4,f4")), "structured"),
        (lambda path: save(path, np.zeros((1,) * 9)), "8"),
        (lambda path: with_header(path, shaped((1 << 40,))), "cut short"),
        (lambda path: with_header(path, shaped((-1,))), "expected an extent"),
        (lambda path: with_header(path, "{'descr': '<f4'}"), "lacks"),
    ],
)
def test_bad_files(tmp_path, write, cause):
    write(tmp_path / "a.npy")
    with pytest.raises(RuntimeError, match=rf"a\.npy.*{re.escape(cause)}"):
        read(tmp_path / "a.npy")
    with pytest.raises(RuntimeError, match=re.escape(cause)):
        decode(tmp_path / "a.npy")


def test_a_file_that_is_gone_is_named(tmp_path):
    with pytest.raises(RuntimeError, match=r"gone\.npy.*no such file"):
        read(tmp_path / "gone.npy")


def test_arrays_of_one_batch_must_agree(tmp_path, device):
    files = [str(save(tmp_path / f"{code}.npy", GRID.astype(code))) for code in ["i2", "f4"]]
    with pytest.raises(RuntimeError, match=r"f4\.npy"):
        build(fn.readers.numpy, batch_size=2, files=files, device=device).run()


def test_awkward_files(awkward, device):
    answers = json.loads((awkward / "answers.json").read_text())
    names = [name for name in answers if name.startswith("npy/")]
    assert names
    for name in names:
        if "error" in answers[name]:
            with pytest.raises(RuntimeError, match=name):
                read(awkward / name, device=device)
        else:
            expected = native(np.load(awkward / answers[name]["array"]))
            assert_same(read(awkward / name, device=device), expected)
            assert_same(decode(awkward / name), expected)
