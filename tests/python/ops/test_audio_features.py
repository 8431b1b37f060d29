"""Spectra, mel bands, cepstra and decibels, against NumPy, SciPy and the textbook formulas."""

import numpy as np
import pytest
import scipy.fft

from headrace import fn
from helpers import apply


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def assert_close(found, expected, share=3e-6):
    assert (found.shape, found.dtype) == (expected.shape, np.float32)
    np.testing.assert_allclose(found, expected, 0, share * np.abs(expected).max(initial=0))


def stft(signal, window, step, nfft=None, padding="reflect"):
    """Magnitudes, a row for each frame."""
    size, signal = len(window), signal.astype(np.float64)
    if padding:
        signal = np.pad(signal, (size // 2, size - size // 2), padding)
    frames = np.lib.stride_tricks.sliding_window_view(signal, size)[::step]
    return np.abs(np.fft.rfft(frames * window, nfft))


def hann(size):
    return np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2


def test_default_spectrogram(device):
    batch = [noise(size) for size in (1, 2, 100, 256, 5000)]
    for output, signal in zip(apply(fn.spectrogram, batch, device=device), batch, strict=True):
        assert_close(output, stft(signal, hann(512), 256).T ** 2)


# Every radix, odd and even, primes, and sizes beyond the GPU's shared memory.
@pytest.mark.parametrize(
    "nfft", [1, 2, 3, 4, 6, 11, 22, 32, 64, 105, 400, 441, 551, 882, 2048, 2206, 4099, 8192]
)
def test_any_length_of_transform(device, nfft):
    signal, step = noise(2 * nfft + 20), nfft // 4 + 1
    options = {"window_length": nfft, "window_step": step, "power": 1}
    (output,) = apply(lambda x: fn.spectrogram(x, **options), [signal], device=device)
    assert_close(output, stft(signal, hann(nfft), step).T)


@pytest.mark.parametrize("padding", ["reflect", "constant", None])
@pytest.mark.parametrize("layout", ["ft", "tf"])
@pytest.mark.parametrize(("size", "nfft"), [(25, 32), (20, 45), (13, 38)])
def test_spectrogram_windows(device, padding, layout, size, nfft):
    signal, window = noise(333), noise(size, 1)
    options = {"center_windows": padding is not None, "reflect_padding": padding == "reflect"}
    options |= {"window_length": size, "window_step": 7, "nfft": nfft, "layout": layout}
    (output,) = apply(
        lambda x: fn.spectrogram(x, window_fn=window.tolist(), **options),
        [signal[:, None]],
        device=device,
    )
    expected = stft(signal, window, 7, nfft, padding) ** 2
    assert_close(output, expected if layout == "tf" else expected.T)


def test_silent_frames_stay_zero_beside_loud_ones(device):
    signal = np.concatenate([noise(1024) * 1e4, np.zeros(1024, np.float32)])
    (output,) = apply(fn.spectrogram, [signal], device=device)
    assert output[:, :5].all() and not output[:, 5:].any()


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("nfft", [None, 4, 34])
def test_power_spectrum(device, axis, nfft):
    batch = [noise((3, 13, 18)), noise((1, 1, 1)), noise((9, 2, 5))]
    outputs = apply(lambda x: fn.power_spectrum(x, axis=axis, nfft=nfft), batch, device=device)
    for output, data in zip(outputs, batch, strict=True):
        assert_close(output, np.abs(np.fft.rfft(data.astype(np.float64), nfft, axis)) ** 2)


@pytest.mark.parametrize("size", [128, 144, 176, 1000, 4096, 16_016])
def test_power_spectrum_of_few_signals(device, size):
    batch = [noise((size, 1)), noise((size - 3, 3)), noise((size + 1, 4))]
    outputs = apply(
        lambda x: fn.power_spectrum(x, axis=0, nfft=size, power=1), batch, device=device
    )
    for output, data in zip(outputs, batch, strict=True):
        assert_close(output, np.abs(np.fft.rfft(data.astype(np.float64), size, 0)))


def mel_matrix(bins, count, rate, low, high, formula, normalize):
    if formula == "htk":
        mels = np.linspace(*(2595 * np.log10(1 + np.array([low, high]) / 700)), count + 2)
        edges = 700 * (10 ** (mels / 2595) - 1)
    else:
        step = np.log(6.4) / 27
        ends = [f * 3 / 200 if f < 1000 else 15 + np.log(f / 1000) / step for f in (low, high)]
        mels = np.linspace(*ends, count + 2)
        edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.linspace(0, rate / 2, bins)
    matrix = np.array([np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(count)])
    return matrix * (2 / (edges[2:] - edges[:-2]))[:, None] if normalize else matrix


@pytest.mark.parametrize("layout", ["f", "ft", "tf", "cft", "tfc"])
@pytest.mark.parametrize(
    "settings", [(80, 16000, 0, 8000, "slaney", True), (7, 22050, 300, 9000, "htk", False)]
)
def test_mel_filter_bank(device, layout, settings):
    names = "nfilter", "sample_rate", "freq_low", "freq_high", "mel_formula", "normalize"
    options = dict(zip(names, settings, strict=True))
    sizes = [{"f": 257, "t": 75}, {"f": 257, "t": 0}, {"f": 2, "t": 1}, {"f": 33, "t": 11}]
    batch = [noise([size.get(letter, 2) for letter in layout]) ** 2 for size in sizes]
    outputs = apply(lambda x: fn.mel_filter_bank(x, **options), batch, device=device, layout=layout)
    axis = layout.index("f")
    for output, data in zip(outputs, batch, strict=True):
        expected = np.tensordot(mel_matrix(data.shape[axis], *settings), data, (1, axis))
        assert_close(output, np.moveaxis(expected, 0, axis))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    ("kind", "normalize"), [(1, False), *((k, n) for k in (2, 3, 4) for n in (False, True))]
)
def test_mfcc(device, axis, kind, normalize):
    batch = [noise((40, 23)), noise((2, 3))]
    options = {"dct_type": kind, "normalize": normalize, "axis": axis, "n_mfcc": 13, "lifter": 22}
    outputs = apply(lambda x: fn.mfcc(x, **options), batch, device=device)
    for output, data in zip(outputs, batch, strict=True):
        rows = np.moveaxis(data.astype(np.float64), axis, -1)
        terms = scipy.fft.dct(rows, kind, norm="ortho" if normalize else None)[:, :13]
        terms *= 1 + 11 * np.sin(np.pi * np.arange(1, terms.shape[1] + 1) / 22)
        assert_close(output, np.moveaxis(terms if normalize else terms / 2, -1, axis))


@pytest.mark.parametrize("reference", [None, 0.25])
def test_to_decibels(device, reference):
    batch = [np.exp(4 * noise(size)) for size in (1, 0, 6, 1001)]
    options = {"reference": reference, "multiplier": 20, "cutoff_db": -80}
    outputs = apply(lambda x: fn.to_decibels(x, **options), batch, device=device)
    for output, data in zip(outputs, batch, strict=True):
        ratios = data.astype(np.float64) / (reference or data.max(initial=0))
        np.testing.assert_allclose(output, np.maximum(20 * np.log10(ratios), -80), atol=1e-4)


def test_decibels_of_odd_values(device):
    values = np.float32([0, -1, np.nan, np.inf, 1e-40, 1, 10, 1e38] * 3)
    (output,) = apply(
        lambda x: fn.to_decibels(x, reference=1, cutoff_db=-500), [values], device=device
    )
    np.testing.assert_allclose(output, [-500, -500, -500, np.inf, -400, 0, 10, 380] * 3, 1e-6)
    (silence,) = apply(fn.to_decibels, [np.zeros(20, np.float32)], device=device)
    assert (silence == -200).all()


@pytest.mark.parametrize(
    ("operator", "options", "data", "text"),
    [
        ("spectrogram", {"nfft": 8}, noise(9), "`nfft` must be from `window_length`, 512"),
        ("spectrogram", {"window_step": 0}, noise(9), "`window_step` must be positive"),
        ("spectrogram", {"window_fn": [1.0]}, noise(9), "`window_fn` has 1 weights"),
        ("spectrogram", {"center_windows": False}, noise(9), "too few for one window of 512"),
        ("spectrogram", {}, noise((9, 2)), "one channel, and has shape 9x2"),
        ("spectrogram", {}, noise(0), "the signal is empty"),
        ("spectrogram", {}, np.int16([1]), "must be float32, and is int16"),
        ("power_spectrum", {"axis": 1}, noise(9), "`axis` has 1, which is out of range"),
        ("power_spectrum", {"nfft": 2**30}, noise(9), "a transform has at most"),
        ("mel_filter_bank", {"freq_low": 1e6}, noise(9), "`freq_low` must be from 0 to below"),
        ("mel_filter_bank", {"nfilter": 2**30}, noise(9), "need more than"),
        ("mel_filter_bank", {}, noise((1, 9)), "at least 2 frequencies"),
        ("mfcc", {"dct_type": 1, "normalize": True}, noise(9), "cannot be normalised"),
        ("to_decibels", {"multiplier": 0}, noise(9), "`multiplier` must be finite and not 0"),
    ],
)
def test_errors(device, operator, options, data, text):
    with pytest.raises((RuntimeError, ValueError), match=text):
        apply(lambda x: getattr(fn, operator)(x, **options), [data], device=device)
