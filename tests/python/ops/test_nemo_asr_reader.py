"""readers.nemo_asr, against values recorded from DALI."""

import json
import wave

import numpy as np
import pytest
from reading import assert_same, epoch

from headrace import fn, types
from helpers import apply

STEREO = np.arange(0, 2000, 100, dtype=np.int16).reshape(10, 2)  # one second
MONO = STEREO.mean(axis=1).astype(np.int16)


@pytest.fixture
def read(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, 10, 0, "NONE", ""))
        file.writeframes(STEREO.tobytes())

    def read(*entries, text=None, copies=1, **arguments):
        if text is None:
            named = [{"audio_filepath": str(tmp_path / "a.wav"), **entry} for entry in entries]
            text = "".join(json.dumps(entry) + "\n" for entry in named)
        (tmp_path / "set.json").write_bytes(text.encode())
        paths = [str(tmp_path / "set.json")] * copies
        return epoch(fn.readers.nemo_asr, manifest_filepaths=paths, **arguments)

    return read


def test_outputs(read):
    first, second, third, _ = read({"text": "é b"}, {}, copies=2, read_idxs=True)
    assert_same(first[0], np.float32(MONO) / 32768)
    assert_same(first[1], np.array(10, np.float32))
    assert (first[2].tobytes().decode(), second[2].shape) == ("é b", (0,))
    assert_same(third[3], np.int64([2]))
    ((audio,),) = read(
        {}, read_text=False, read_sample_rate=False, downmix=False, dtype=types.INT16
    )
    assert_same(audio, STEREO)


@pytest.mark.parametrize(
    ("entry", "part"),
    [
        ({"duration": 0.35}, slice(3)),
        ({"offset": 0.26, "duration": 0.46}, slice(2, 6)),
        ({"offset": 0.8, "duration": 1e300}, slice(8, 10)),
        ({"offset": 0.5, "duration": None}, slice(5, 10)),
        ({"duration": 0}, slice(0)),
    ],
)
def test_parts_of_a_file(read, entry, part):
    assert_same(read(entry, dtype=types.INT16)[0][0], MONO[part])


def test_resampling_is_that_of_the_decoder(read, tmp_path):
    ((audio, rate, _),) = read({}, sample_rate=15, quality=10)
    (expected,) = apply(
        lambda file: fn.decoders.audio(file, downmix=True, sample_rate=15, quality=10)[0],
        [np.fromfile(tmp_path / "a.wav", np.uint8)],
    )
    assert (len(audio), rate) == (15, 15)
    assert_same(audio, expected)


def test_bounds_on_the_duration_are_inclusive(read):
    entries = [{"duration": seconds} for seconds in [0.1, 0.3, None, 0.5, 0.9]]
    with pytest.warns(RuntimeWarning, match='1 line.*no "duration"'):
        samples = read(*entries, min_duration=0.3, max_duration=0.5)
    assert [len(audio) for audio, _, _ in samples] == [3, 5]


def test_manifests_as_people_save_them(read):
    line = '{"audio_filepath": "a.wav", "text": "%s", "words": [{"text": 1}]}'
    text = f"\ufeff{line % 'é'}\r\n\r\n \t\n  {line % 'b'} \r\n{{}}\n{line % 'c'}"
    with pytest.warns(RuntimeWarning, match='"audio_filepath", such as line 5'):
        assert [sample[2].tobytes().decode() for sample in read(text=text)] == ["é", "b", "c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", r"set\.json.*no entries"),
        ("path,text\n", r"set\.json.*line 1.*JSON object"),
        ('\n{"audio_filepath": "a.w', r"set\.json.*line 2.*JSON object"),
        ('{"audio_filepath": "a.wav"}{"audio_filepath": "a.wav"}', "line 1.*more text"),
        ('{"audio_filepath": "a.wav", "duration": "1"}', 'line 1: "duration": expected'),
        ('{"audio_filepath": "a.wav", "offset": -1}', "negative"),
        ('{"audio_filepath": "a.wav", "offset": 3}', r"a\.wav.*3 s, but the audio lasts 1"),
        ('{"audio_filepath": "gone.wav"}', r"gone\.wav.*no such file"),
    ],
)
def test_bad_manifests(read, text, message):
    with pytest.raises(RuntimeError, match=message):
        read(text=text)
