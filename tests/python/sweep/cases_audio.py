from functools import partial

import numpy as np
from sweep_case import Case, arrays


def cases(dali):
    fn, types = dali.fn, dali.types
    signals = [signal - 0.5 for signal in arrays([700, 3001], "float32")]
    spectra = arrays([(129, 21), (129, 3)], "float32")

    def each(name, choices, batch, **settings):
        for options in choices:
            yield Case(
                f"{name} {options}", partial(getattr(fn, name), **options), [batch], **settings
            )

    windows = [
        {},
        {"nfft": 512, "window_length": 400, "window_step": 160, "layout": "tf"},
        {"window_length": 321, "window_step": 100, "power": 1, "reflect_padding": False},
        {"window_length": 200, "center_windows": False},
        {"window_length": 3, "nfft": 8, "window_fn": [1.0, 2.0, 3.0]},
    ]
    yield from each("spectrogram", windows, signals, atol=1e-3, rtol=1e-4)
    transforms = [{"axis": 0}, {"nfft": 16, "power": 1}, {"nfft": 256, "axis": 0}]
    yield from each("power_spectrum", transforms, spectra, atol=1e-3, rtol=1e-4)
    bands = [
        {},
        {"nfilter": 40, "sample_rate": 16000, "freq_low": 20, "freq_high": 7600},
        {"nfilter": 23, "mel_formula": "htk", "normalize": False},
    ]
    yield from each("mel_filter_bank", bands, spectra, atol=1e-6, rtol=1e-4)
    cosines = [
        {},
        {"dct_type": 1, "n_mfcc": 200},
        {"dct_type": 3, "normalize": True, "lifter": 22},
        {"dct_type": 4, "normalize": True},
        {"normalize": True, "n_mfcc": 2},
    ]
    yield from each("mfcc", cosines, spectra, atol=2e-4, rtol=1e-5)
    levels = [{}, {"multiplier": 20, "reference": 0.1, "cutoff_db": -10}]
    yield from each("to_decibels", levels, spectra, atol=1e-4)
    borders = [{}, {"border": "zero", "preemph_coeff": 0.5}, {"border": "reflect"}]
    yield from each("preemphasis_filter", borders, signals, atol=1e-6)
    shorts = arrays([700, 3001], "int16")
    yield from each("preemphasis_filter", [{"dtype": types.INT16}], shorts, atol=1)

    bursts = [np.pad(signal, (3000, 5000)) for signal in signals]
    silences = [{}, {"window_length": 128, "cutoff_db": -20}, {"reference_power": 1e4}]
    yield from each("nonsilent_region", silences, bursts)

    # DALI does not filter when it lowers the rate, so only raised rates compare.
    rates = [{"scale": 1.5}, {"in_rate": 8000, "out_rate": 22050, "quality": 90}]
    yield from each("audio_resample", [*rates, {"out_length": 4000}], signals, atol=2e-3)
    yield from each("audio_resample", [{"scale": 0.4}], signals, atol=3e-5, on_dali=False)
    yield from each("audio_resample", [{"scale": 2, "dtype": types.FLOAT}], shorts, atol=2e-3)
