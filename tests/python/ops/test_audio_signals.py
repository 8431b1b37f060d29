"""preemphasis_filter, nonsilent_region and audio_resample, against their definitions in NumPy."""

import numpy as np
import pytest

from headrace import fn, types
from helpers import apply, run_graph, samples_of


def noise(shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


@pytest.mark.parametrize("border", ["zero", "clamp", "reflect"])
@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.float64])
def test_preemphasis(device, border, dtype):
    batch = [(noise(size) * 1000).astype(dtype) for size in (1, 0, 2, 18, 2500)]
    shares = list(np.float32([0.5, 1, 0, 0.97, 0.9]))
    outputs = apply(
        lambda x, share: fn.preemphasis_filter(x, preemph_coeff=share, border=border),
        batch,
        shares,
        device=device,
    )
    for output, data, share in zip(outputs, batch, shares, strict=True):
        mode = (
            {"zero": "constant", "clamp": "edge"}.get(border, border) if data.size else "constant"
        )
        before = np.pad(data.astype(np.float64), (1, 0), mode)[:-1]
        assert output.dtype == np.float32
        np.testing.assert_allclose(output, data - share * before, atol=2e-4)


def test_preemphasis_rounds_and_saturates(device):
    (output,) = apply(
        lambda x: fn.preemphasis_filter(x, preemph_coeff=0.5, dtype=types.INT8),
        [np.float32([3, 500, 0, 1, -2])],
        device=device,
    )
    np.testing.assert_array_equal(output, np.int8([2, 127, -128, 1, -3]), strict=True)


def loud_region(signal, window, cutoff, reference):
    if signal.size == 0:
        return 0, 0
    power = np.convolve(signal.astype(np.float64) ** 2, np.ones(window))[: signal.size] / window
    loud = np.flatnonzero(power >= (reference or power.max()) * 10 ** (cutoff / 10))
    if loud.size == 0:
        return 0, 0
    start = max(loud[0] - window + 1, 0)
    return start, loud[-1] + 1 - start


@pytest.mark.parametrize("window", [1, 7, 64, 100, 2048])
@pytest.mark.parametrize(
    ("cutoff", "reference", "dtype"),
    [(-60, None, np.float32), (-3, None, np.int16), (-20, 1e8, np.float32), (9, 1e9, np.int32)],
)
def test_nonsilent_region(device, window, cutoff, reference, dtype):
    envelopes = [np.exp(-(np.linspace(-6, 5, size) ** 2)) for size in (0, 1, 33, 3000, 40_001)]
    batch = [(3e4 * noise(e.size, window) * e).astype(dtype) for e in envelopes]
    options = {"window_length": window, "cutoff_db": cutoff, "reference_power": reference}
    outputs = run_graph(lambda x: fn.nonsilent_region(x, **options), batch, device=device)
    found = list(zip(*map(samples_of, outputs), strict=True))
    assert found == [loud_region(signal, window, cutoff, reference) for signal in batch]
    assert found[0][0].dtype == np.int32


def resampled(signal, ratio, length, lobes=16):
    cutoff = min(ratio, 1)
    distances = (np.arange(length)[:, None] / ratio - np.arange(len(signal))) * cutoff
    window = np.cos(np.pi / 2 * distances / lobes) ** 2 * (np.abs(distances) < lobes)
    return cutoff * np.sinc(distances) * window @ signal


@pytest.mark.parametrize(
    ("options", "lobes"),
    [
        ({"in_rate": 44100, "out_rate": 16000}, 16),
        ({"in_rate": 8000, "out_rate": 16000, "quality": 0}, 3),
        ({"scale": 1.0}, 16),
        ({"scale": 1.1, "quality": 100}, 64),
        ({"scale": 0.013}, 16),
        ({"out_length": 101}, 16),
    ],
)
@pytest.mark.parametrize("channels", [(), (3,)])
def test_resampling(device, options, lobes, channels):
    batch = [noise((size, *channels)) for size in (1, 9, 700)]
    outputs = apply(lambda x: fn.audio_resample(x, **options), batch, device=device)
    for output, signal in zip(outputs, batch, strict=True):
        ratio = options.get("out_rate", 1) / options.get("in_rate", 1)
        ratio *= float(np.float32(options.get("scale", 1)))
        length = options.get("out_length", int(np.ceil(len(signal) * ratio - 1e-9)))
        if "out_length" in options:
            ratio = length / len(signal)
        assert output.shape == (length, *channels)
        np.testing.assert_allclose(output, resampled(signal, ratio, length, lobes), atol=3e-5)


def test_resampling_each_sample_at_its_own_rate(device):
    batch, scales = [noise(50), noise(0), noise(50)], list(np.float32([0.5, 3, 2]))
    outputs = apply(
        lambda x, scale: fn.experimental.audio_resample(x, scale=scale),
        batch,
        scales,
        device=device,
    )
    assert [len(output) for output in outputs] == [25, 0, 100]
    np.testing.assert_allclose(outputs[2][::2], batch[2], atol=1e-5)


def test_resampling_removes_what_the_rate_cannot_hold(device):
    tone = np.sin(2 * np.pi * 15000 / 48000 * np.arange(900)).astype(np.float32)
    (output,) = apply(
        lambda x: fn.audio_resample(x, in_rate=48000, out_rate=16000), [tone], device=device
    )
    assert np.abs(output[20:-20]).max() < 1e-3


@pytest.mark.parametrize(
    ("data", "dtype", "expected"),
    [
        (np.int16([-32768, 0, 100, 32767]), None, np.int16([-32768, 0, 100, 32767])),
        (np.uint8([0, 127, 128, 255]), None, np.uint8([0, 127, 128, 255])),
        (np.uint8([0, 51, 255]), types.FLOAT, np.float32([-1, -0.6, 1])),
        (np.float32([-2, 0.25, 1]), types.INT16, np.int16([-32768, 8192, 32767])),
        (np.float32([-1, 0.5, 1]), types.UINT8, np.uint8([0, 191, 255])),
    ],
)
def test_resampling_scales_to_the_type(device, data, dtype, expected):
    (output,) = apply(lambda x: fn.audio_resample(x, scale=1, dtype=dtype), [data], device=device)
    assert output.dtype == expected.dtype
    np.testing.assert_allclose(output, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("operator", "options", "shape", "text"),
    [
        ("preemphasis_filter", {"border": "wrap"}, 9, "`border` must be"),
        ("nonsilent_region", {"window_length": 0}, 9, "`window_length` must be positive"),
        ("nonsilent_region", {}, (9, 2), "one channel, and has shape 9x2"),
        ("audio_resample", {}, 9, "give exactly one of"),
        ("audio_resample", {"in_rate": 1}, 9, "give exactly one of"),
        ("audio_resample", {"scale": np.nan}, 9, "`scale` must be positive and finite"),
        ("audio_resample", {"scale": 1e30}, 9, "would give"),
        ("audio_resample", {"out_length": 5}, 0, "which 0 frames cannot give"),
        ("audio_resample", {"scale": 2}, (2, 2, 2), "must be frames, or frames by channels"),
    ],
)
def test_errors(device, operator, options, shape, text):
    with pytest.raises((RuntimeError, ValueError), match=text):
        apply(lambda x: getattr(fn, operator)(x, **options), [noise(shape)], device=device)
