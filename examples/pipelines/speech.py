"""Speech recognition: normalised log-mel spectrograms, without the silence at either end.

The data is a folder of 16 kHz WAV or FLAC files for each speaker.
"""

from pathlib import Path
from typing import Any

from command_line import show_a_batch
from nvidia.dali import fn, pipeline_def, types
from stand_in_data import StandIns

RATE = 16_000


@pipeline_def
def speech_pipeline(root: Path, device: str, bands: int = 80) -> Any:
    files, speakers = fn.readers.file(file_root=str(root), random_shuffle=True, name="Reader")
    audio, _ = fn.decoders.audio(files, dtype=types.FLOAT, downmix=True)
    start, length = fn.nonsilent_region(audio, cutoff_db=-60)
    audio = fn.slice(audio, start, length, axes=[0])
    if device == "gpu":
        audio = audio.gpu()

    audio = fn.preemphasis_filter(audio, preemph_coeff=0.97)
    power = fn.spectrogram(audio, nfft=512, window_length=RATE // 50, window_step=RATE // 100)
    mel = fn.mel_filter_bank(power, sample_rate=RATE, nfilter=bands)
    features = fn.to_decibels(mel, multiplier=10.0, reference=1.0, cutoff_db=-100.0)
    features = fn.normalize(features, axes=[1], epsilon=1e-5)

    frames = features.shape()[1]
    return fn.pad(features, axes=[1], align=16), frames, speakers


if __name__ == "__main__":
    show_a_batch(__doc__, speech_pipeline, StandIns.speech, ["features", "frames", "speakers"], 32)
