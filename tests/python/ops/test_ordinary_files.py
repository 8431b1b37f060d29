"""Files as people really save them are read whole, and what is left out is told."""

import io
import json
import struct
import tarfile
import zlib

import numpy as np
import pytest
import soundfile
import tifffile
from PIL import Image

from headrace import fn, pipeline_def, tfrecord, types
from test_released_samples import RECORDS

pytestmark = pytest.mark.filterwarnings("error")


def epoch(graph):
    pipe = pipeline_def(graph, batch_size=1, num_threads=1)()
    return [[np.array(out[0]) for out in pipe.run()] for _ in range(pipe.epoch_size("r"))]


def decode(decoder, data):
    def graph():
        outputs = decoder(types.Constant(np.frombuffer(data, np.uint8)))
        return outputs[0] if isinstance(outputs, list) else outputs

    return np.array(pipeline_def(graph, batch_size=1, num_threads=1)().run()[0][0])


def audio_file(container, subtype=None, seconds=3, rate=16000, **options):
    time = np.arange(seconds * rate + 77) / rate
    noise = np.random.default_rng(0).uniform(-0.4, 0.4, time.size) * (time < 0.3)
    file = io.BytesIO()
    signal = 0.3 * np.sin(900 * time**2) + noise
    soundfile.write(file, signal, rate, subtype, format=container, **options)
    return file.getvalue()


def by_soundfile(data):
    return soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)[0]


ID3_TAG = b"ID3\3\0\0\0\0\x10\0" + bytes(2048)


def without_frame_count(mp3):
    """The first frame only counts the others."""
    return mp3[mp3.index(mp3[:2], mp3.index(b"LAME")) :]


def in_wav(mp3):
    form = b"fmt " + struct.pack("<IHHIIHH", 16, 0x55, 1, 16000, 4000, 1, 0)
    body = b"WAVE" + form + b"data" + struct.pack("<I", len(mp3)) + mp3
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize("wrap", [bytes, ID3_TAG.__add__, in_wav], ids=["bare", "tagged", "WAV"])
def test_an_mp3_is_read_whole_with_or_without_its_frame_count(wrap):
    mp3 = audio_file("MP3")
    expected = by_soundfile(mp3)
    np.testing.assert_allclose(decode(fn.decoders.audio, wrap(mp3)), expected, atol=1e-5)
    delay = 576 + 529  # of the encoder and the decoder, which only that frame tells of
    uncounted = decode(fn.decoders.audio, wrap(without_frame_count(mp3)))
    np.testing.assert_allclose(uncounted[delay:][: len(expected)], expected, atol=1e-5)


@pytest.mark.parametrize("missing", [1, 100, 5000])
def test_an_mp3_that_lacks_frames_which_it_counts_is_refused(missing):
    with pytest.raises(RuntimeError, match="cut short"):
        decode(fn.decoders.audio, audio_file("MP3")[:-missing])


def test_an_mp3_with_a_hole_is_refused():
    mp3 = without_frame_count(audio_file("MP3"))
    with pytest.raises(RuntimeError, match="damaged: there is no frame at byte"):
        decode(fn.decoders.audio, mp3[:2000] + bytes(1000) + mp3[3000:])


@pytest.mark.parametrize("strip", [bytes, without_frame_count])
def test_data_after_an_mp3_changes_nothing(strip):
    mp3, chance = strip(audio_file("MP3", seconds=1)), np.random.default_rng(2)
    expected = decode(fn.decoders.audio, mp3)
    for size in chance.integers(500, 50_000, 40):
        assert np.array_equal(decode(fn.decoders.audio, mp3 + chance.bytes(size)), expected)


@pytest.mark.parametrize("between", [b"", ID3_TAG])
def test_mp3_files_that_were_joined_are_read_whole(between):
    mp3 = audio_file("MP3")
    expected, joined = by_soundfile(mp3), decode(fn.decoders.audio, mp3 + between + mp3)
    assert 2 * len(expected) <= len(joined) < 2 * len(expected) + 5000


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG"])
def test_a_tag_before_a_file_changes_nothing(container):
    data = audio_file(container)
    np.testing.assert_allclose(
        decode(fn.decoders.audio, ID3_TAG + data), by_soundfile(data), atol=1e-5
    )


@pytest.mark.parametrize("claimed", [2_000_000_000, 2**30, 0x7FFF0000, 0xFFFFFFDB])
def test_a_streamed_wav_with_a_made_up_size(claimed):
    data = audio_file("WAV")
    streamed = data[:40] + struct.pack("<I", claimed) + data[44:]
    assert np.array_equal(decode(fn.decoders.audio, streamed), by_soundfile(data))


@pytest.mark.parametrize(
    ("decoder", "data", "name"),
    [
        (fn.decoders.audio, b"fLaC" + bytes(16) + b"\1\xf0" + bytes(20), "FLAC of 32 bits"),
        (fn.decoders.image, b"\0\0\0\x18ftypheic" + bytes(20), "HEIC"),
    ],
)
def test_a_format_that_is_not_supported_is_named(decoder, data, name):
    with pytest.raises(RuntimeError, match=f"{name}.* not supported"):
        decode(decoder, data)


def read_manifest(folder, entries, **options):
    (folder / "list.json").write_text("\n".join(map(json.dumps, entries)))
    options |= {"manifest_filepaths": [folder / "list.json"], "read_sample_rate": False}
    return epoch(lambda: tuple(fn.readers.nemo_asr(name="r", **options)))


@pytest.mark.parametrize(
    ("container", "seconds"), [("MP3", 6), ("OGG", 6), ("OGG", 80), ("FLAC", 6), ("WAV", 200)]
)
def test_a_clip_equals_the_slice_of_the_whole(tmp_path, container, seconds):
    data = audio_file(container, seconds=seconds)
    (tmp_path / "a").write_bytes(data)
    whole = decode(fn.decoders.audio, data)[:, 0]
    starts = [*np.random.default_rng(1).integers(0, 8 * seconds - 2, 8), 8 * seconds - 2]
    entries = [{"audio_filepath": "a", "offset": start / 8, "duration": 0.25} for start in starts]
    for start, (clip, _) in zip(starts, read_manifest(tmp_path, entries), strict=True):
        np.testing.assert_allclose(clip, whole[2000 * start :][:4000], atol=1e-5)


def test_a_manifests_text_is_found_as_nemo_finds_it(tmp_path):
    (tmp_path / "a").write_bytes(audio_file("WAV", seconds=0))
    (tmp_path / "t.txt").write_text("from a \nfile\n")
    keys = {"normalized_text": "normal", "text_filepath": "t.txt", "text": "plain"}
    entries = [dict([("audio_filepath", "a"), *list(keys.items())[:n]]) for n in (1, 2, 3)]
    texts = [text.tobytes() for _, text in read_manifest(tmp_path, entries)]
    assert texts == [b"normal", b"from a file", b"plain"]


PIXELS = np.tile(np.random.default_rng(0).integers(0, 256, (16, 64, 3), np.uint8), (4, 1, 1))


def test_a_png_that_understates_its_window():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    stream = zlib.compress(b"".join(b"\0" + row.tobytes() for row in PIXELS), 9)
    chunks = (
        b"IHDR" + struct.pack(">II5B", 64, 64, 8, 2, 0, 0, 0),
        b"IDAT\x28\x15" + stream[2:],
        b"IEND",
    )
    png = b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
    assert np.array_equal(decode(fn.decoders.image, png), PIXELS)


def test_a_tiff_whose_palette_holds_bytes():
    file, palette = io.BytesIO(), PIXELS.reshape(-1, 3)[:256]
    tifffile.imwrite(file, PIXELS[..., 0], photometric="palette", colormap=np.uint16(palette.T))
    assert np.array_equal(decode(fn.decoders.image, file.getvalue()), palette[PIXELS[..., 0]])


def test_a_tiff_that_lacks_only_a_note():
    file = io.BytesIO()
    tifffile.imwrite(file, PIXELS, extratags=[(65001, "B", 600, bytes(600), False)])
    data = bytearray(file.getvalue())
    struct.pack_into("<I", data, data.index(struct.pack("<HHI", 65001, 1, 600)) + 8, 1 << 20)
    assert np.array_equal(decode(fn.decoders.image, bytes(data)), PIXELS)


def listed(**arguments):
    samples = epoch(lambda: tuple(fn.readers.file(name="r", **arguments)))
    return [(data.tobytes().decode(), int(label[0])) for data, label in samples]


def write_names(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


@pytest.mark.parametrize(
    "text",
    [
        'a.jpg,0\nshot 3,12\n"b, c.jpg",-1\n',
        'a.jpg, 0\nshot 3, 12\n"b, c.jpg", -1\n',
        "a.jpg;0\r\nshot 3;12\r\nb, c.jpg;-1\r\n;\r\n",
        '"file","label"\n"a.jpg","0"\n"shot 3","12"\n"b, c.jpg","-1"\n',
        '\ufeffTraining set,,\n,,\nname,class,\na.jpg,0.0,\nshot 3,12.0,\n"b, c.jpg",-1.0,\n',
        "sep=;\nName;Klasse\na.jpg;0,0\nshot 3;12,0\nb, c.jpg;-1,0\n",
        'file\tlabel\na.jpg\t0\nshot 3\t12.00\n"b, c.jpg"\t-1\n',
        'file label\n"a.jpg" 0\n"shot 3" 12.0\nb, c.jpg -1\n',
    ],
)
def test_a_file_list_from_a_spreadsheet_equals_the_clean_one(tmp_path, text):
    expected = [("a.jpg", 0), ("shot 3", 12), ("b, c.jpg", -1)]
    write_names(tmp_path, dict(expected))
    (tmp_path / "list").write_bytes(text.encode())
    assert listed(file_list=tmp_path / "list") == expected


@pytest.mark.parametrize("text", ["a.jpg,1,2", "0,a.jpg", "a.jpg;1.000", "a.jpg,cat\na.jpg,1"])
def test_a_table_that_is_ambiguous_is_refused(tmp_path, text):
    write_names(tmp_path, ["a.jpg"])
    (tmp_path / "list").write_text(text)
    with pytest.raises(RuntimeError, match="line 1: "):
        listed(file_list=tmp_path / "list")


def test_what_class_folders_leave_out_is_counted_and_can_be_taken(tmp_path):
    taken = ["ant/0.png", "bee/z.png", "bee/june/1.png", "bee/june/2/2.png", "bee/may/0.png"]
    write_names(tmp_path, [*taken, "ant/notes.txt", "bee/.copies/0.png", "ant/a.GIF", "bee/b.mp3"])
    with pytest.warns(RuntimeWarning, match=r"left out 3 .*june/1.png.*recursive.*; and 2 .*a.GIF"):
        assert listed(file_root=tmp_path) == [("ant/0.png", 0), ("bee/z.png", 1)]
    found = listed(file_root=f"file://{tmp_path}", recursive=True, file_filters="*.png")
    assert found == [(name, int(name.startswith("bee"))) for name in taken]


def test_a_link_that_leads_in_a_circle(tmp_path):
    write_names(tmp_path, ["ant/0.png"])
    (tmp_path / "ant/again").symlink_to(".")
    with pytest.warns(RuntimeWarning, match="left out"):
        assert listed(file_root=tmp_path) == [("ant/0.png", 0)]
    with pytest.raises(RuntimeError, match="circle"):
        listed(file_root=tmp_path, recursive=True)


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        (["0.jpg", "1.jpg", "0.cls", "1.cls"], "0.cls.*tar --sort=name"),
        (["0.JPG", "0.cls"], "0.JPG.*case_sensitive_extensions=False"),
    ],
)
def test_an_archive_whose_samples_cannot_be_paired_is_named(tmp_path, names, advice):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for name in names:
            archive.addfile(tarfile.TarInfo(name))
    with pytest.warns(RuntimeWarning, match=f"a.tar.*{advice}"):
        epoch(
            lambda: fn.readers.webdataset(paths=tmp_path / "a.tar", ext=["jpg", "cls"], name="r")[0]
        )


def test_a_feature_that_records_lack_is_named():
    features = {"image/encoded": tfrecord.FixedLenFeature((), tfrecord.string, "")}

    def graph():
        found = fn.readers.tfrecord(path=RECORDS, features=features, name="r")
        return fn.decoders.image(found["image/encoded"])

    with pytest.raises(RuntimeError, match='the missing feature "image/encoded" of'):
        epoch(graph)


def test_a_names_control_characters_are_spelt_out(tmp_path):
    with pytest.raises(RuntimeError) as error:
        listed(files=[f"{tmp_path}/\x1b[2J\x9b\r.jpg"])
    assert r"/\x1b[2J\x9b\x0d.jpg" in str(error.value)


def test_a_mask_of_pillows_has_numpys_values():
    mask = np.asarray(Image.fromarray(PIXELS[..., 0]).convert("1"))

    @pipeline_def(batch_size=1, num_threads=1)
    def graph():
        return fn.cast(fn.external_source(lambda: [mask]), dtype=types.FLOAT)

    assert np.array_equal(graph().run()[0][0], mask.astype(np.float32))


def test_coco_boxes_that_are_empty_or_have_a_fifth_number(tmp_path):
    write_names(tmp_path, ["a.jpg"])
    objects = [{"image_id": 1, "category_id": 1, "bbox": box} for box in ([], [1, 2, 3, 4, 0.9])]
    image = {"id": 1, "file_name": "a.jpg", "width": 9, "height": 9}
    content = {"images": [image], "categories": [{"id": 1}], "annotations": objects}
    (tmp_path / "a.json").write_text(json.dumps(content))
    paths = {"file_root": tmp_path, "annotations_file": tmp_path / "a.json"}
    with pytest.warns(RuntimeWarning, match="empty"), pytest.warns(RuntimeWarning, match="fifth"):
        samples = epoch(lambda: fn.readers.coco(name="r", **paths)[1])
    assert samples[0][0].tolist() == [[1, 2, 3, 4]]
