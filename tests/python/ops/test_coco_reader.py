"""readers.coco, against pycocotools and values recorded from DALI."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from reading import assert_same, build, epoch

from headrace import fn

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def document():
    """Images 1 to 4, of 4x6 pixels. Categories 90, 5 and 7 become labels 1, 2 and 3."""
    return json.loads((DATA / "coco/small.json").read_text())


@pytest.fixture
def read(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.jpg").write_text(name)

    def read(document=None, **arguments):
        if document is not None:
            text = document if isinstance(document, bytes) else json.dumps(document).encode()
            (tmp_path / "set.json").write_bytes(text)
            arguments["annotations_file"] = str(tmp_path / "set.json")
        return epoch(fn.readers.coco, file_root=str(tmp_path), **arguments)

    return read


def as_lists(samples, output=None):
    lists = [[array.tolist() for array in sample] for sample in samples]
    return lists if output is None else [sample[output] for sample in lists]


def test_boxes_labels_and_ids(read, document):
    document["images"].reverse()
    first, _, _, empty = samples = read(document, image_ids=True)
    assert first[0].tobytes() == b"a"
    assert_same(first[1], np.float32([[0, 0, 4, 3], [2, 1, 3, 3]]))
    assert_same(first[2], np.int32([2, 1]))
    assert_same(empty[1], np.zeros((0, 4), np.float32))
    assert as_lists(samples, 3) == [[1], [2], [3], [4]]


def test_arguments_that_pick_images_and_objects(read, document):
    def labels(**arguments):
        return as_lists(read(document, **arguments), 2)

    assert labels() == [[2, 1], [3, 2, 1], [1, 2, 1, 3], []]
    assert labels(size_threshold=0.01)[0] == [2, 1, 3]
    assert labels(include_iscrowd=False, avoid_class_remapping=True)[1] == [5, 90]
    assert labels(size_threshold=2.5, skip_empty=True) == [[2, 1], [1, 2, 1, 3]]
    assert labels(images=["d.jpg", "a.jpg", "d.jpg"]) == [[], [2, 1], []]
    assert labels(num_shards=2, shard_id=1)[0] == [1, 2, 1, 3]


def test_polygons(read, document):
    first, second, _, empty = read(document, polygon_masks=True, ratio=True, ltrb=True)
    assert_same(first[1], np.float32([[0, 0, 4, 3], [2, 1, 5, 4]]) / np.float32([6, 4, 6, 4]))
    assert_same(first[3], np.int32([[0, 0, 4], [1, 4, 8], [1, 8, 12]]))
    assert second[3].tolist() == [[1, 0, 4]]
    assert_same(second[4], np.float32([[1, 0], [3, 0], [3, 4], [1, 4]]) / np.float32([6, 4]))
    assert (empty[3].shape, empty[4].shape) == ((0, 3), (0, 2))
    old = read(document, masks=True, save_img_ids=True)[0]
    assert (old[3].tolist(), old[5].tolist()) == ([[0, 0, 8], [1, 8, 16], [1, 16, 24]], [1])


def test_the_highest_label_wins_as_in_dali(read, document):
    samples = read(document, pixelwise_masks=True, ratio=True)
    expected = [[0, 3, 2, 0, 0, 0], [0, 3, 2, 0, 0, 0], [3, 3, 2, 0, 0, 0], [3, 2, 2, 0, 0, 0]]
    assert_same(samples[1][3], np.int32(expected)[..., None])
    assert_same(samples[3][3], np.zeros((4, 6, 1), np.int32))


def random_segmentation(rng, height, width):
    """A segmentation of any kind, and the pixels that pycocotools gives for it."""
    kind = rng.integers(4)
    if kind < 2:
        corners = [rng.uniform(-0.2, 1.2, (rng.integers(3, 9), 2)) for _ in range(kind + 1)]
        outlines = [(c * [width, height]).round(rng.integers(3)).ravel().tolist() for c in corners]
        merged = coco_mask.merge(coco_mask.frPyObjects(outlines, height, width))
        return outlines, coco_mask.decode(merged)
    pixels = np.cumsum(rng.random(height * width) < rng.choice([0.002, 0.3])) % 2
    if kind == 2:
        counts = np.diff([0, *np.flatnonzero(np.diff(pixels, prepend=0)), pixels.size]).tolist()
    else:
        counts = coco_mask.encode(np.uint8(pixels).reshape(width, height).T)["counts"].decode()
    return {"size": [height, width], "counts": counts}, pixels.reshape(width, height).T


@pytest.mark.filterwarnings("ignore:__array__")
def test_pixel_masks_are_those_of_pycocotools(read, document):
    rng = np.random.default_rng(0)
    document.update(images=[], annotations=[])
    expected = []
    for image in range(300):
        height, width = rng.integers(1, 120, 2).tolist()
        document["images"].append(
            {"id": image, "file_name": "a.jpg", "height": height, "width": width}
        )
        expected.append(np.zeros((height, width), np.int32))
        for category in rng.choice([5, 7, 90], rng.integers(1, 4)).tolist():
            segmentation, pixels = random_segmentation(rng, height, width)
            entry = {"image_id": image, "category_id": category, "bbox": [0, 0, 1, 1]}
            document["annotations"].append({**entry, "segmentation": segmentation})
            expected[-1] = np.maximum(expected[-1], np.int32(pixels) * category)
    samples = read(document, pixelwise_masks=True, avoid_class_remapping=True)
    for sample, mask in zip(samples, expected, strict=True):
        assert_same(sample[3], mask[..., None])


def test_json_as_tools_write_it(read, document):
    expected = as_lists(read(document, pixelwise_masks=True, image_ids=True))
    document["info"] = {"images": [1], "note": '}] \\" \\' * 100_000}
    document["version"] = 1.5
    for entry in document["annotations"]:
        entry.update(area=float("nan"), iscrowd=bool(entry["iscrowd"]), text="é{[", extra=None)
        entry["image_id"] = float(entry["image_id"])
    for text in [
        json.dumps(document, sort_keys=True, separators=(",", ":")),
        "\ufeff" + json.dumps(document, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
    ]:
        assert as_lists(read(text.encode(), pixelwise_masks=True, image_ids=True)) == expected


def test_a_file_without_annotations(read, document):
    assert as_lists(read({"images": document["images"]}), 2) == [[]] * 4


def test_annotations_of_unlisted_images_are_reported(read, document):
    del document["images"][0]
    with pytest.warns(RuntimeWarning, match="left out 3 annotation.*image 1"):
        assert len(read(document)) == 3


@pytest.mark.parametrize(
    ("box", "warning", "expected"),
    [([], 'an empty "bbox"', []), ([0, 0, 4, 3, 45], "a fifth number", [[0, 0, 4, 3]])],
)
def test_unusual_boxes_are_reported(read, document, box, warning, expected):
    document["annotations"] = [{"image_id": 1, "category_id": 5, "bbox": box}]
    with pytest.warns(RuntimeWarning, match=rf"set\.json.: 1 annotation.*{warning}"):
        assert as_lists(read(document), 1)[0] == expected


def test_a_file_that_is_cut_anywhere_is_refused(read, document):
    text = json.dumps(document).encode()
    for size in [*range(1, len(text), 23), len(text) - 1]:
        with pytest.raises(RuntimeError, match=rf"set\.json.*cut short at byte {size}"):
            read(text[:size])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "empty"),
        (b"[]", "found a list"),
        (b"{}", 'no "images"'),
        (b"{}{}", "expected the end of the file at byte 2"),
        ("{}".encode("utf-16"), "UTF-16"),
        (b'{"images": [{"id": [}]}', "expected ']' at byte 20"),
        (b'{"images": [{"id": 1 "file_name": "a"}]}', r"images\[0\], at byte 12: invalid JSON"),
        (b'{"info": [' + b"[" * 100_000, "HEADRACE_MAX_NESTING"),
    ],
    ids=range(8),
)
def test_bad_json(read, text, message):
    with pytest.raises(RuntimeError, match=rf"set\.json.*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("annotations", {"bbox": None}, r'annotations\[9\].*"bbox" is missing'),
        ("annotations", {"bbox": [1, 2, 3]}, '"bbox": expected 4 numbers, got 3'),
        ("annotations", {"bbox": [1, 2, 3, float("nan")]}, '"bbox"'),
        ("annotations", {"image_id": "one"}, '"image_id": expected an integer'),
        ("annotations", {"category_id": 44}, "category 44 is not in"),
        ("annotations", {"segmentation": [[1, 2, 3]]}, "odd number"),
        ("annotations", {"segmentation": [1, 2]}, "list of lists"),
        ("annotations", {"segmentation": {"size": [6, 4], "counts": [24]}}, "is 6x4, but"),
        ("annotations", {"segmentation": {"size": [4, 6], "counts": [9, 16]}}, "cover 25 pixels"),
        ("annotations", {"segmentation": {"size": [4, 6], "counts": "4~"}}, "damaged"),
        ("images", {"id": 2}, "two images have the id 2"),
        ("images", {"id": 1 << 40}, "does not fit in 32 bits"),
        ("images", {"width": None}, r'd\.jpg.*"width"'),
        ("images", {"width": 60_000, "height": 60_000}, "HEADRACE_MAX_PIXELS"),
    ],
)
def test_bad_entries(read, document, section, change, message):
    document[section][-1].update(change)
    with pytest.raises(RuntimeError, match=rf"set\.json.*{message}"):
        read(document, pixelwise_masks=True, image_ids=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"images": ["z.jpg"]}, r"z\.jpg"),
        ({"polygon_masks": True, "pixelwise_masks": True}, "only one of"),
        ({"preprocessed_annotations": "x"}, "exactly one of"),
        ({"save_preprocessed_annotations": True}, "go together"),
        ({"size_threshold": 99, "skip_empty": True}, "leaves no image"),
    ],
)
def test_bad_arguments(read, document, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        read(document, **arguments)


def test_a_missing_image_is_named(read, document, tmp_path):
    (tmp_path / "c.jpg").unlink()
    with pytest.raises(RuntimeError, match=r"c\.jpg.*no such file"):
        read(document)


def test_preprocessed_annotations_are_those_that_dali_saves(read, document, tmp_path):
    parts = {"pixelwise_masks": True, "image_ids": True}
    saved, recorded = tmp_path / "new/saved", DATA / "coco_preprocessed"
    expected = read(document, dump_meta_files=True, dump_meta_files_path=str(saved), **parts)
    assert {f.name: f.read_bytes() for f in saved.iterdir()} == {
        f.name: f.read_bytes() for f in recorded.iterdir()
    }
    assert as_lists(read(preprocessed_annotations=str(recorded), **parts)) == as_lists(expected)
    with pytest.raises(RuntimeError, match="`ltrb` has no effect"):
        read(preprocessed_annotations=str(recorded), ltrb=True)


@pytest.mark.parametrize("part", ["image_ids", "polygon_masks", "pixelwise_masks"])
def test_saving_again_leaves_no_part_of_the_earlier_save(read, document, tmp_path, part):
    saved = str(tmp_path / "saved")
    saving = {"save_preprocessed_annotations": True, "save_preprocessed_annotations_dir": saved}
    read(document, pixelwise_masks=True, image_ids=True, **saving)
    read(document, images=["d.jpg", "c.jpg", "b.jpg", "a.jpg"], **saving)
    with pytest.raises(RuntimeError, match=f"save the annotations again with `{part}`"):
        read(preprocessed_annotations=saved, **{part: True})


def test_damaged_preprocessed_annotations_are_named(read, tmp_path):
    folder = shutil.copytree(DATA / "coco_preprocessed", tmp_path / "saved")
    for path in sorted(set(folder.iterdir()) - {folder / "filenames.dat"}):
        whole = path.read_bytes()
        for damage in [lambda p, cut=whole[:-1]: p.write_bytes(cut), Path.unlink]:
            damage(path)
            with pytest.raises(RuntimeError, match=path.name):
                read(preprocessed_annotations=str(folder), pixelwise_masks=True, image_ids=True)
        path.write_bytes(whole)


def test_awkward_files(awkward):
    answers = json.loads((awkward / "answers.json").read_text())
    names = [name for name in answers if name.startswith("coco/")]
    assert names
    for name in names:
        paths = {"file_root": str(awkward / "coco/images"), "annotations_file": str(awkward / name)}
        if "error" in answers[name]:
            with pytest.raises(RuntimeError, match=rf"{name}.*invalid JSON.*byte \d+"):
                build(fn.coco_reader, **paths)
            continue
        samples = as_lists(epoch(fn.readers.coco, image_ids=True, **paths))
        found = [{"id": i, "boxes": boxes, "labels": labels} for _, boxes, labels, (i,) in samples]
        assert found == answers[name]["images"]
