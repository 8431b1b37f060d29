import ctypes.util
import gzip
from pathlib import Path

import numpy as np
import pytest
from reading import assert_same, build, epoch

from headrace import _native, errors, fn, pipeline_def, types

pytestmark = pytest.mark.skipif(
    "included" not in dict(_native.codec_libraries())["FITS"]
    and not ctypes.util.find_library("cfitsio"),
    reason="needs CFITSIO",
)

read_fits = fn.experimental.readers.fits

# Astropy wrote them. The first extension of each is RAMP, compressed in several tiles. In
# "quantized" it is a quarter of that in float32, with a NaN as its first pixel.
SAMPLES = Path(__file__).parents[2] / "data/fits"
RAMP = (np.arange(6 * 11).reshape(6, 11) ** 2 % 251).astype(np.int16)
METHODS = ["rice", "gzip", "hcompress", "plio"]


def padded(data, filler):
    return data + filler * (-len(data) % 2880)


def hdu(array=None, primary=False, **keywords):
    """As the standard describes it. `array` has the stored values."""
    shape = () if array is None else array.shape[::-1]
    bits = 8 if array is None else array.itemsize * (-8 if array.dtype.kind == "f" else 8)
    cards = {"SIMPLE": "T"} if primary else {"XTENSION": "'IMAGE   '".ljust(20)}
    cards |= {"BITPIX": bits, "NAXIS": len(shape)}
    cards |= {f"NAXIS{i}": extent for i, extent in enumerate(shape, 1)}
    cards |= {"EXTEND": "T"} if primary else {"PCOUNT": 0, "GCOUNT": 1}
    text = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in (cards | keywords).items())
    data = b"" if array is None else array.astype(array.dtype.newbyteorder(">")).tobytes()
    return padded(f"{text}END".encode(), b" ") + padded(data, b"\0")


PRIMARY = hdu(primary=True)


@pytest.fixture
def read(tmp_path):
    def read(content, name="image.fits", **arguments):
        (tmp_path / name).write_bytes(content)
        (outputs,) = epoch(read_fits, files=[tmp_path / name], **arguments)
        return outputs if "hdu_indices" in arguments else outputs[0]

    return read


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "i8", "f4", "f8"])
def test_stored_types_and_shapes(read, device, dtype):
    for shape in [(5,), (3, 700), (2, 1, 3, 4), (0, 3)]:
        array = np.random.default_rng(0).uniform(0, 200, shape).astype(dtype)
        assert_same(read(PRIMARY + hdu(array), device=device), array)


@pytest.mark.parametrize(
    ("dtype", "stored"), [("i1", "u1"), ("u2", "i2"), ("u4", "i4"), ("u8", "i8")]
)
def test_an_offset_gives_the_other_integers(read, dtype, stored):
    wanted, held = np.iinfo(dtype), np.iinfo(stored)
    content = PRIMARY + hdu(np.array([held.min, held.max], stored), BZERO=wanted.min - held.min)
    assert_same(read(content), np.array([wanted.min, wanted.max], dtype))


def test_scaled_and_undefined_values(read):
    stored = np.int16([-4, 7, 99])
    assert_same(
        read(PRIMARY + hdu(stored, BSCALE=0.5, BZERO=3, BLANK=99)), np.float32([1, 6.5, np.nan])
    )
    assert_same(read(PRIMARY + hdu(stored, BLANK=99)), stored)
    odd = np.float32([np.nan, -np.inf, 1e-40])
    assert_same(read(PRIMARY + hdu(odd)), odd)


def test_each_output_has_an_hdu_and_a_type(read, device):
    content = hdu(np.uint8([1, 2]), primary=True) + hdu() + hdu(RAMP)
    wanted = [types.FLOAT, types.INT16, types.INT16]
    found = read(content, hdu_indices=[3, 1, 3], dtypes=wanted, device=device)
    for each, expected in zip(found, [np.float32(RAMP), np.int16([1, 2]), RAMP], strict=True):
        assert_same(each, expected)


@pytest.mark.parametrize("method", METHODS)
def test_tiles(read, method):
    assert_same(read((SAMPLES / method).read_bytes()), RAMP)


def test_quantized_tiles(read):
    expected = np.float32(RAMP / 4)
    expected[0, 0] = np.nan
    np.testing.assert_allclose(read((SAMPLES / "quantized").read_bytes()), expected, atol=0.01)


def test_files_as_programs_leave_them(read):
    content = PRIMARY + hdu(RAMP)
    assert_same(read(gzip.compress(content), "image.fits.gz"), RAMP)
    assert_same(read(gzip.compress(content[:99]) + gzip.compress(content[99:])), RAMP)
    assert_same(read(content[: 2 * 2880 + RAMP.nbytes]), RAMP)


@pytest.mark.parametrize("name", ["a.fits[1]", "a.fits+1", "a.fits(b.fits)", "!a", "-", "mem:"])
def test_a_name_is_only_a_name(read, tmp_path, name):
    assert_same(read(PRIMARY + hdu(RAMP), name), RAMP)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_folders_lists_and_skipping(tmp_path):
    (tmp_path / "sub").mkdir()
    for number, name in enumerate(["a.fits", "sub/b.fits", "c.fit"]):
        (tmp_path / name).write_bytes(PRIMARY + hdu(np.int32([number])))
    (tmp_path / "list").write_text("c.fit\nsub/b.fits\n")

    def numbers(**arguments):
        return [array.item() for (array,) in epoch(read_fits, **arguments)]

    assert numbers(file_root=tmp_path) == [0, 1]
    assert numbers(file_root=tmp_path, file_filter="*.fit") == [2]
    assert numbers(file_list=tmp_path / "list") == [2, 1]
    assert build(read_fits, file_list=tmp_path / "list").run()[0][0].source_info() == "c.fit"

    (tmp_path / "a.fits").write_bytes(PRIMARY)
    graph = pipeline_def(lambda: read_fits(file_root=tmp_path))
    with pytest.warns(RuntimeWarning, match="a.fits"):
        (batch,) = graph(batch_size=2, num_threads=1, on_error="skip").run()
    assert batch.as_array().tolist() == [[1], [1]]


def with_keyword(method, key, value):
    content = (SAMPLES / method).read_bytes()
    at = content.index(f"{key:8}= ".encode(), 2880) + 10
    return content[:at] + f"{value:>20}".encode() + content[at + 20 :]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"", {}, "is not FITS"),
        (PRIMARY[:200], {}, "cut short inside a header"),
        (hdu(RAMP, primary=True), {}, "ends in or after HDU 1; `hdu_indices` counts"),
        (PRIMARY + hdu(RAMP), {"hdu_indices": [1]}, "HDU 1: it holds no data"),
        ((PRIMARY + hdu(RAMP))[: 2 * 2880 + 131], {}, "followed by 131 of its 132 bytes"),
        (gzip.compress(PRIMARY + hdu(RAMP))[:-9], {}, "the gzip stream is cut short"),
        (PRIMARY + hdu(RAMP, NAXIS1=2**40), {}, "the file is cut short"),
        (hdu(RAMP, True, NAXIS1=2**30) + hdu(RAMP), {}, "the file is cut short"),
        (with_keyword("rice", "ZNAXIS", 3), {}, "the header of HDU 2 cannot be read"),
        (PRIMARY + hdu(np.zeros([1] * 9)), {}, "it has 9 axes"),
        (PRIMARY + hdu(RAMP), {"dtypes": [types.UINT8]}, "is int16, but `dtypes` asks for uint8"),
        (with_keyword("rice", "ZIMAGE", "F"), {}, "it is a table"),
        (with_keyword("rice", "ZTILE1", 0), {}, 'ZTILE1 is "0"'),
        (with_keyword("rice", "ZVAL1", 0), {}, 'ZVAL1 is "0"'),
        (with_keyword("rice", "NAXIS2", "six"), {}, 'NAXIS2 is "SIX"'),
        (with_keyword("hcompress", "ZTILE1", 7), {}, "tile 1 does not fit the header"),
        ((SAMPLES / "rice").read_bytes()[: 2 * 2880 + 70], {}, "the file is cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(read, content, arguments, message):
    with pytest.raises(errors.Error, match=f"image.fits.*{message}"):
        read(content, **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hdu_indices": []}, "`hdu_indices` is empty"),
        ({"hdu_indices": [0]}, "counted from 1"),
        ({"dtypes": [types.FLOAT] * 2}, "`dtypes` has 2 value"),
    ],
)
def test_bad_arguments(read, arguments, message):
    with pytest.raises(errors.Error, match=message):
        read(PRIMARY, **arguments)


@pytest.mark.parametrize("method", ["RICE_1", "GZIP_1", "GZIP_2", "HCOMPRESS_1"])
@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "i4", "u4", "f4", "f8"])
def test_what_astropy_compresses_reads_as_it_does_there(tmp_path, method, dtype):
    fits = pytest.importorskip("astropy.io.fits")
    array = np.random.default_rng(0).uniform(0, 120, (2, 37, 50)).astype(dtype)
    array[0, :20] = 3  # floats that are all alike are not quantized
    path = tmp_path / "image.fits"
    fits.CompImageHDU(array, compression_type=method).writeto(path)
    ((found,),) = epoch(read_fits, files=[path])
    assert found.dtype == dtype
    np.testing.assert_allclose(found, fits.getdata(path, 1), rtol=1e-6)
