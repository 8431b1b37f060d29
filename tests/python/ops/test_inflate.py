"""experimental.inflate, on blocks that are written here from the format's description."""

from pathlib import Path

import numpy as np
import pytest
from sample_arrays import assert_samples

from headrace import fn, types
from helpers import apply, pipeline_of, run_graph, samples_of, values_of

inflate = fn.experimental.inflate

# What liblz4 1.9.4 makes of TEXT.
TEXT = b"to be or not to be, " * 4 + b"a" * 300 + b"that is the question"
RECORDED = Path(__file__).parents[2] / "data/lz4/text"


def long_count(count):
    return b"" if count < 15 else b"\xff" * ((count - 15) // 255) + bytes([(count - 15) % 255])


def random_block(rng, size):
    """A block and its `size` bytes, with runs and distances on both sides of every threshold."""
    block, data = b"", bytearray()
    while True:
        literals, match = rng.choice([0, 1, 5, 12, 15, 16, 17, 29, 33, 61, 65, 270, 700], 2)
        literals = max(literals, not data)
        is_last = len(data) + literals + match + 4 > size
        fresh = rng.bytes(size - len(data) if is_last else literals)
        token = min(len(fresh), 15) << 4 | (0 if is_last else min(match, 15))
        block += bytes([token]) + long_count(len(fresh)) + fresh
        data += fresh
        if is_last:
            return np.frombuffer(block, np.uint8), np.frombuffer(data, np.uint8)
        distance = int(min(rng.choice([1, 2, 3, 15, 16, 20, 32, 33, 100, 1000]), len(data)))
        block += distance.to_bytes(2, "little") + long_count(match)
        for _ in range(match + 4):
            data.append(data[-distance])


def test_a_block_of_the_reference_encoder(device):
    block = np.fromfile(RECORDED, np.uint8)
    (found,) = apply(lambda x: inflate(x, shape=[len(TEXT)]), [block], device=device)
    assert found.tobytes() == TEXT


def test_random_blocks(device):
    rng, sizes = np.random.default_rng(0), [0, 1, 15, 40, 333, 20001, 20002]
    blocks, expected = zip(*(random_block(rng, size) for size in sizes), strict=True)
    shapes = [np.int32([size]) for size in sizes]
    found = apply(lambda x, s: inflate(x, shape=s), list(blocks), shapes, device=device)
    assert_samples(found, expected)


@pytest.mark.parametrize(
    "names", [["chunk_sizes"], ["chunk_offsets"], ["chunk_sizes", "chunk_offsets"]]
)
def test_sequences(device, names):
    rng, batch, expected = np.random.default_rng(1), [], []
    given = {"chunk_sizes": [], "chunk_offsets": []}
    for frames in (3, 0, 1):
        chunks = [random_block(rng, 600) for _ in range(frames)]
        sizes = np.int32([len(block) for block, _ in chunks])
        given["chunk_sizes"].append(sizes)
        given["chunk_offsets"].append(np.cumsum(sizes) - sizes)
        batch.append(np.concatenate([np.uint8([]), *(block for block, _ in chunks)]))
        expected.append(np.uint8([data for _, data in chunks]).view(np.int16).reshape(-1, 10, 30))

    def graph(x, *nodes):
        chunking = dict(zip(names, nodes, strict=True))
        return inflate(x, shape=[10, 30], dtype=types.INT16, layout="HW", **chunking)

    (output,) = run_graph(graph, batch, *(given[name] for name in names), device=device)
    assert output.layout() == "FHW"
    assert_samples(samples_of(output), expected)


def test_bytes_that_were_made_on_the_device(device):
    block, data = random_block(np.random.default_rng(2), 500)
    found = apply(lambda x: inflate(x[::-1], shape=[500]), [block[::-1].copy()], device=device)
    assert_samples(found, [data])


@pytest.mark.parametrize(
    ("block", "arguments", "message"),
    [
        (b"", {}, "is cut short"),
        (b"\x80abc", {}, "is cut short"),
        (b"\x10a\x01", {}, "is cut short"),
        (b"\x13a\x01\x00", {}, "is cut short"),
        (b"\x10a\x02\x00\x30abc", {}, "refers to data that it does not have"),
        (b"\x10a\x00\x00\x30abc", {}, "refers to data that it does not have"),
        (b"\x1fa\x01\x00" + b"\xff" * 99 + b"\x00\x00", {}, "more than the 8 bytes expected"),
        (b"\x90abcdefghi", {}, "more than the 8 bytes expected"),
        (b"\x70abcdefg", {}, "less than the 8 bytes expected"),
        (b"\x80abcdefgh\x10a", {"chunk_sizes": [9, 2]}, "chunk 1: the LZ4 block holds less"),
        (b"\x80abcdefgh", {"chunk_sizes": [10]}, "chunk 0, of 10 bytes at 0, does not fit"),
        (b"\x80abcdefgh", {"chunk_offsets": [4, 0]}, "chunk 0, of -4 bytes"),
        (b"\x80abcdefgh", {"chunk_offsets": [-1]}, "`chunk_offsets` has -1"),
        (b"\x80abcdefgh", {"shape": [1 << 31]}, "more than LZ4 can hold"),
        (b"\x80abcdefgh", {"algorithm": "zstd"}, 'must be "LZ4"'),
    ],
)
def test_damage_is_an_error(device, block, arguments, message):
    batch = [np.frombuffer(block, np.uint8)]
    with pytest.raises((RuntimeError, ValueError), match=message):
        run_graph(lambda x: inflate(x, **{"shape": [8], **arguments}), batch, device=device)


@pytest.mark.filterwarnings("ignore:skipped")
def test_damaged_files_can_be_skipped(device, tmp_path):
    files = [tmp_path / f"{i}.lz4" for i in range(4)]
    for i, file in enumerate(files):
        file.write_bytes(bytes([0x30 if i == 1 else 0x20, i, i]))

    def graph():
        data, labels = fn.readers.file(files=files)
        # Neither is an output, so the GPU's second attempt has to make both again.
        return inflate(data, shape=[2], device=device) * 2, fn.copy(labels, device=device) + 1

    outputs = pipeline_of(graph, batch_size=3, on_error="skip").run()
    assert values_of(outputs) == [[[0, 0], [4, 4], [6, 6]], [[1], [3], [4]]]
