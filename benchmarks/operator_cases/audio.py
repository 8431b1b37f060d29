from functools import partial

import numpy as np
from nvidia.dali import fn

from . import AUDIO, Case, Data

SPECTROGRAM = Data((257, 1001), (257, 10_001), np.float32, "ft")
TIME_MAJOR = Data((1001, 257), (10_001, 257), np.float32, "tf")
MEL = Data((80, 1001), (80, 10_001), np.float32, "ft")
FRAMES = Data((100, 1024), (1000, 1024), np.float32)
CLIP = Data((16_384,), (16_384,), np.float32)

speech = partial(fn.spectrogram, window_length=400, window_step=160)
mel_bands = partial(fn.mel_filter_bank, nfilter=80, sample_rate=16000)

CASES = [
    Case("spectrogram of 512", partial(speech, nfft=512), (AUDIO,)),
    Case("spectrogram of 400", partial(speech, layout="tf"), (AUDIO,), is_common=False),
    Case(
        "spectrogram of 2048",
        partial(fn.spectrogram, window_length=2048, window_step=512),
        (AUDIO,),
        is_common=False,
    ),
    Case("power_spectrum of frames", fn.power_spectrum, (FRAMES,), ("cpu",), is_common=False),
    Case("power_spectrum of a clip", fn.power_spectrum, (CLIP,), ("cpu",), is_common=False),
    Case("mel_filter_bank", mel_bands, (SPECTROGRAM,)),
    Case("mel_filter_bank, time-major", mel_bands, (TIME_MAJOR,), is_common=False),
    Case("mfcc", fn.mfcc, (MEL,), is_common=False),
    Case("to_decibels", fn.to_decibels, (MEL,)),
    Case("preemphasis_filter", fn.preemphasis_filter, (AUDIO,)),
    Case("nonsilent_region", fn.nonsilent_region, (AUDIO,)),
    Case(
        "audio_resample to 16 kHz",
        partial(fn.audio_resample, in_rate=44100, out_rate=16000),
        (AUDIO,),
        is_common=False,
    ),
    Case("audio_resample by 1.1", partial(fn.audio_resample, scale=1.1), (AUDIO,), is_common=False),
]
