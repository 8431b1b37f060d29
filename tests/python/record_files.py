"""Writes shards, record files and databases, by their own writers or their specifications."""

import functools
import io
import struct
import tarfile

import numpy as np

from headrace import Pipeline


def write_tar(path, members, format=tarfile.PAX_FORMAT):
    with tarfile.open(path, "w", format=format) as archive:
        for name, data in members:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return str(path)


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """A protobuf field. A list is a repeated one that is not packed."""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def feature(values, packed=True):
    values = values if isinstance(values, list) else [values]
    if isinstance(values[0], bytes):
        return field(1, field(1, values))
    if isinstance(values[0], float):
        return field(2, field(1, np.array(values, "<f4").tobytes() if packed else values))
    return field(3, field(1, b"".join(map(varint, values)) if packed else values))


def example(features, packed=True):
    """A tf.train.Example."""
    entries = [field(1, k.encode()) + field(2, feature(v, packed)) for k, v in features.items()]
    return field(1, field(1, entries))


def crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (crc & 1) * 0x82F63B78
    return crc


CRC_TABLE = [crc_of_byte(byte) for byte in range(256)]


@functools.cache
def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC_TABLE[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def write_tfrecord(path, records):
    with open(path, "wb") as file:
        for record in records:
            length = struct.pack("<Q", len(record))
            file.write(length + masked_crc(length) + record + masked_crc(record))
    return str(path)


RECORDIO_MAGIC = struct.pack("<I", 0xCED7230A)


def image_record(data, label):
    """As mxnet.recordio.pack."""
    if isinstance(label, list):
        return struct.pack(f"<IfQQ{len(label)}f", len(label), 0, 0, 0, *label) + data
    return struct.pack("<IfQQ", 0, label, 0, 0) + data


def write_recordio(path, records):
    """Returns the records' offsets. A record is cut wherever it holds the magic word, aligned."""
    offsets = []
    with open(path, "wb") as file:
        for record in records:
            offsets.append(file.tell())
            cuts = [i for i in range(0, len(record), 4) if record[i : i + 4] == RECORDIO_MAGIC]
            parts = [record[a + 4 : b] for a, b in zip([-4, *cuts], [*cuts, None], strict=True)]
            flags = [1, *[2] * (len(parts) - 2), 3] if cuts else [0]
            for flag, part in zip(flags, parts, strict=True):
                file.write(RECORDIO_MAGIC + struct.pack("<I", flag << 29 | len(part)))
                file.write(part + bytes(-len(part) % 4))
    return offsets


def write_lmdb(path, values, **options):
    import lmdb

    with lmdb.open(str(path), map_size=2**32, sync=False, **options) as database:  # noqa: SIM117
        with database.begin(write=True) as transaction:
            for i, value in enumerate(values):
                transaction.put(b"%08d" % i, value)
    return str(path)


def datum(data, label=None, shape=None):
    """Caffe's Datum: encoded, unless it has a shape."""
    head = b"".join(field(i + 1, extent) for i, extent in enumerate(shape or ()))
    tail = (b"" if label is None else field(5, label)) + field(7, int(shape is None))
    return head + (b"" if data is None else field(4, data)) + tail


def tensor_protos(*tensors):
    """Caffe2's TensorProtos, of encoded bytes and of float32, int32, int64 or uint8 arrays."""

    def proto(tensor):
        if isinstance(tensor, bytes):
            return field(2, 4) + field(6, tensor)
        head = field(1, list(tensor.shape))
        if tensor.dtype == np.float32:
            return head + field(2, 1) + field(3, tensor.tobytes())
        if tensor.dtype == np.uint8:
            return head + field(2, 3) + field(5, tensor.tobytes())
        kind, number = (2, 4) if tensor.dtype == np.int32 else (10, 10)
        return head + field(2, kind) + field(number, b"".join(map(varint, tensor.ravel().tolist())))

    return field(1, [proto(tensor) for tensor in tensors])


def read_epoch(reader, **arguments):
    """Every sample of a reader, in order, as a list with an array for each output."""
    with Pipeline(batch_size=1, num_threads=2, seed=1) as pipe:
        nodes = reader(name="Reader", **arguments)
        nodes = list(nodes.values()) if isinstance(nodes, dict) else nodes
        pipe.set_outputs(*(nodes if isinstance(nodes, list) else [nodes]))
    pipe.build()
    return [[np.array(batch[0]) for batch in pipe.run()] for _ in range(pipe.epoch_size("Reader"))]


def read_bytes(reader, **arguments):
    return [[part.tobytes() for part in sample] for sample in read_epoch(reader, **arguments)]
