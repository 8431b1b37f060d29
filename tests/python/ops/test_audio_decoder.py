"""decoders.audio."""

import io
import json
import math
import re
import struct

import numpy as np
import pytest
import soundfile

from headrace import fn, ops, types
from helpers import pipeline_of, run_graph, samples_of

KINDS = [
    *[("WAV", coding) for coding in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW")],
    ("RF64", "PCM_16"),
    ("FLAC", "PCM_16"),
    ("FLAC", "PCM_24"),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
]
AUDIO = np.random.default_rng(0).uniform(-0.5, 0.5, (9000, 2))


def encode(samples, rate=16000, kind="WAV", coding="FLOAT"):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, coding, format=kind)
    return file.getvalue()


def decode(file, operator=fn.decoders.audio, **arguments):
    outputs = run_graph(lambda x: operator(x, **arguments), [np.frombuffer(file, np.uint8)])
    return [samples_of(output)[0] for output in outputs]


def tone(hertz, rate, frames):
    return np.sin(2 * np.pi * hertz * np.arange(frames) / rate)


@pytest.mark.parametrize(("kind", "coding"), KINDS)
def test_every_coding_in_every_type(kind, coding):
    file = encode(AUDIO, 16000, kind, coding)
    expected = soundfile.read(io.BytesIO(file))[0]
    for dtype, numpy_type, full in [
        (None, np.float32, 1),
        (types.INT16, np.int16, 2**15),
        (types.INT32, np.int32, 2**31),
    ]:
        samples, rate = decode(file, dtype=dtype)
        assert (samples.dtype, samples.shape) == (numpy_type, AUDIO.shape)
        np.testing.assert_array_equal(rate, np.float32(16000), strict=True)
        error = 1e-3 if coding == "OPUS" else 5e-5 if full == 2**15 else 1e-6
        np.testing.assert_allclose(
            samples / full, expected.clip(-1, 1) if dtype else expected, atol=error
        )


def test_downmixing_gives_the_mean_without_a_channel_axis():
    np.testing.assert_allclose(decode(encode(AUDIO), downmix=True)[0], AUDIO.mean(1), atol=1e-7)
    mono = encode(AUDIO[:, 0])
    assert decode(mono)[0].shape == (9000, 1)
    assert decode(mono, ops.AudioDecoder(downmix=True))[0].shape == (9000,)


def test_loud_floats_saturate_as_integers():
    samples, _ = decode(encode([1.5, -1.5, 0.5]), dtype=types.INT16, downmix=True)
    assert samples.tolist() == [32767, -32768, 16384]


@pytest.mark.parametrize(
    ("old", "new"), [(44100, 16000), (48000, 16000), (8000, 22050), (16000, 17003.5), (16000, 9973)]
)
def test_resampling_keeps_the_tones_of_each_channel(old, new):
    file = encode(np.stack([tone(440, old, 3001), tone(2500, old, 3001)], axis=1), old)
    samples, rate = decode(file, sample_rate=new)
    frames = math.ceil(3001 * new / old)
    assert (rate, samples.shape) == (new, (frames, 2))
    expected = np.stack([tone(440, new, frames), tone(2500, new, frames)], axis=1)
    np.testing.assert_allclose(samples[60:-60], expected[60:-60], atol=1e-3)


def test_resampling_removes_what_the_new_rate_cannot_hold():
    file = encode(tone(9000, 48000, 6000), 48000)
    leaks = [
        np.abs(decode(file, sample_rate=16000, quality=q)[0][99:-99]).max() for q in (0, 50, 100)
    ]
    assert leaks[0] > leaks[1] > leaks[2]
    assert leaks[1] < 0.01


@pytest.mark.parametrize("frames", [0, 1, 5])
@pytest.mark.parametrize("rate", [1, 8000, 44100])
def test_very_short_audio(frames, rate):
    samples, _ = decode(encode(np.full(frames, 0.5)), sample_rate=rate, downmix=True)
    assert samples.shape == (math.ceil(frames * rate / 16000),)
    assert np.all((samples > 0) & (samples < 0.7))


def test_each_sample_may_have_its_own_rate():
    samples, rates = run_graph(
        lambda x, rate: fn.decoders.audio(x, sample_rate=rate),
        [np.frombuffer(encode(AUDIO), np.uint8)] * 2,
        [np.array(8000, np.float32), np.array(32000, np.float32)],
    )
    assert [len(sample) for sample in samples_of(samples)] == [4500, 18000]
    assert samples_of(rates) == [8000, 32000]


@pytest.mark.parametrize(("kind", "coding"), KINDS)
def test_a_file_that_is_cut_short_is_refused(kind, coding, capfd):
    file = encode(AUDIO, 16000, kind, coding)
    for size in (30, len(file) // 2, len(file) - 3, file.rfind(b"OggS")):
        with pytest.raises(RuntimeError, match="cut short"):
            decode(file[:size])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000])
def test_a_wav_that_was_written_to_a_pipe(size):
    file = encode(AUDIO, coding="PCM_16")
    unknown = struct.pack("<I", size)
    streamed = file[:4] + unknown + file[8:40] + unknown + file[44:]
    np.testing.assert_array_equal(decode(streamed)[0], decode(file)[0])


def test_a_flac_that_was_written_to_a_pipe():
    file = encode(AUDIO, kind="FLAC", coding="PCM_16")
    np.testing.assert_array_equal(decode(file[:22] + bytes(4) + file[26:])[0], decode(file)[0])


@pytest.mark.parametrize(
    ("file", "arguments", "cause"),
    [
        (b"", {}, "the file is empty"),
        (b"<html>Not found</html>", {}, "not audio"),
        (encode(AUDIO, kind="OGG", coding="VORBIS") * 2, {}, "several audio streams"),
        (encode(AUDIO), {"dtype": types.UINT8}, "`dtype`"),
        (encode(AUDIO), {"quality": 101}, "`quality`"),
        (encode(AUDIO), {"sample_rate": -1}, "`sample_rate`"),
        (encode(AUDIO), {"sample_rate": 1e10}, "HEADRACE_MAX_RECORD_BYTES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_give_the_cause(file, arguments, cause):
    with pytest.raises((RuntimeError, ValueError), match=cause):
        decode(file, **arguments)


def test_awkward_audio(awkward):
    def read(name):
        def graph():
            return fn.decoders.audio(fn.readers.file(files=[str(awkward / name)])[0])

        return [samples_of(output)[0] for output in pipeline_of(graph).run()]

    answers = json.loads((awkward / "answers.json").read_text())
    cases = {name: answer for name, answer in answers.items() if name.startswith("wav/")}
    assert cases
    for name, answer in cases.items():
        if "error" in answer:
            with pytest.raises(RuntimeError, match=re.escape(name)) as error:
                read(name)
            assert answer["error"] in str(error.value)
        else:
            samples, rate = read(name)
            assert (rate, samples.dtype) == (16000, np.float32)
            np.testing.assert_allclose(samples, np.load(awkward / answer["array"]), atol=1e-6)
