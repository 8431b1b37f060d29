import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from headrace import fn, pipeline_def
from helpers import samples_of

DATA = Path(__file__).parents[1] / "data" / "checkpoint"


def make_data_set(root, count=11):
    for i in range(count):
        (root / f"class{i % 2}").mkdir(parents=True, exist_ok=True)
        (root / f"class{i % 2}" / f"{i}.jpg").write_bytes(bytes([i]))
    return root


@pytest.fixture
def root(tmp_path):
    return make_data_set(tmp_path / "data")


@pipeline_def(batch_size=3, num_threads=2, enable_checkpointing=True)
def graph(root, device="cpu", top=1000, **reader):
    files, _ = fn.readers.file(file_root=root, **{"random_shuffle": True, **reader})
    counted = fn.external_source(lambda info: np.int32(info.idx_in_epoch), batch=False)
    return files, fn.random.uniform(range=(0, top), device=device), counted


def take(pipe, count):
    return [[np.stack(samples_of(batch)).tolist() for batch in pipe.run()] for _ in range(count)]


@pytest.mark.parametrize("done", [0, 1, 4, 9])
@pytest.mark.parametrize(
    "reader",
    [
        {},
        {"num_shards": 3, "shard_id": 1, "pad_last_batch": True, "initial_fill": 2},
        {"random_shuffle": False, "shuffle_after_epoch": True},
    ],
)
def test_a_restored_run_equals_an_unbroken_one_even_without_a_seed(root, device, done, reader):
    pipe = graph(root, device, prefetch_queue_depth=4, **reader)
    take(pipe, done)
    restored = graph(root, device, checkpoint=pipe.checkpoint(), num_threads=1, **reader)
    assert restored.is_restored_from_checkpoint
    assert take(restored, 5) == take(pipe, 5)
    assert take(graph(root, device, checkpoint=restored.checkpoint(), **reader), 3) == take(pipe, 3)


@pytest.mark.parametrize("done", range(8))
def test_the_epochs_of_a_source_continue(done):
    def source(info):
        if info.iteration == 3:
            raise StopIteration
        return np.array([[info.epoch_idx, info.iteration]])

    def steps(pipe, count):
        seen = []
        for _ in range(count):
            try:
                seen.append(pipe.run()[0].at(0).tolist())
            except StopIteration:
                seen.append("end")
                pipe.reset()
        return seen

    make = pipeline_def(lambda: fn.external_source(source, batch_info=True), num_threads=1)
    pipe = make(batch_size=1, enable_checkpointing=True)
    steps(pipe, done)
    assert steps(make(batch_size=1, checkpoint=pipe.checkpoint()), 6) == steps(pipe, 6)


def test_a_source_with_state_of_its_own_gets_a_warning():
    make = pipeline_def(lambda: fn.external_source([np.zeros((1, 1))], name="rows"), num_threads=1)
    with pytest.warns(RuntimeWarning, match='"rows": it will start over'):
        make(batch_size=1, enable_checkpointing=True).build()


def test_the_data_set_may_move(root, tmp_path):
    pipe = graph(root)
    take(pipe, 2)
    pipe.checkpoint(tmp_path / "state")
    moved = shutil.copytree(root, tmp_path / "moved")
    assert take(graph(moved, checkpoint=(tmp_path / "state").read_bytes()), 2) == take(pipe, 2)


def test_a_foreign_checkpoint_is_refused_with_the_reason(root):
    saved = graph(root).checkpoint()

    def refuses(reason, pipe):
        with pytest.raises(RuntimeError, match=reason):
            pipe.build()

    other = pipeline_def(lambda: fn.random.uniform(), batch_size=3, num_threads=1)
    refuses("another graph, of 3 operators and not 1", other(checkpoint=saved))
    refuses("fn.random.uniform.*argument `range`", graph(root, top=2, checkpoint=saved))
    refuses("batch size 3, not 4", graph(root, batch_size=4, checkpoint=saved))
    refuses("other sharding", graph(root, num_shards=2, checkpoint=saved))
    (root / "class0" / "0.jpg").rename(root / "class1" / "0.jpg")
    refuses("another data set, of the same size", graph(root, checkpoint=saved))
    (root / "class1" / "0.jpg").unlink()
    refuses("another data set, of 11 samples and not 10", graph(root, checkpoint=saved))


def test_any_damage_is_refused(root):
    saved = graph(root).checkpoint()
    for i in range(0, len(saved), 7):
        flipped = saved[:i] + bytes([saved[i] ^ 4]) + saved[i + 1 :]
        for damaged in (saved[:i], flipped):
            with pytest.raises(RuntimeError, match=r"empty|cut short|not a Headrace checkpoint"):
                graph(root, checkpoint=damaged).build()


def test_checkpoints_must_be_enabled(root):
    with pytest.raises(RuntimeError, match="enable_checkpointing"):
        graph(root, enable_checkpointing=False).checkpoint()


@pytest.mark.parametrize("sample", ["format_1", "format_2"])
def test_each_format_still_restores(root, sample):
    """The samples were saved after five batches with seed 3."""
    files, numbers, counted = take(graph(root, checkpoint=(DATA / sample).read_bytes()), 1)[0]
    assert [files, numbers, counted] == take(graph(root, seed=3), 6)[5]
    assert (files, counted) == ([[3], [0], [4]], [15, 16, 17])
    assert numbers == pytest.approx([805.6, 627.56, 248.04], abs=0.01)


def reading(reader, checkpoint=None, **arguments):
    make = pipeline_def(lambda: reader(**arguments), batch_size=1, num_threads=1)
    return make(enable_checkpointing=True, checkpoint=checkpoint)


def test_a_reader_must_keep_its_arguments(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(9))
    saved = reading(fn.readers.numpy, file_root=tmp_path, roi_start=[1]).checkpoint()
    reading(fn.readers.numpy, saved, files=["a.npy"], file_root=tmp_path, roi_start=[1]).build()
    for other in ({"roi_start": [2]}, {}):
        with pytest.raises(RuntimeError, match="argument `roi_start` has another value"):
            reading(fn.readers.numpy, saved, file_root=tmp_path, **other).build()


def test_coco_must_keep_its_annotations_in_whatever_form(tmp_path):
    def annotations(category):
        box = {"id": 1, "image_id": 1, "category_id": category, "bbox": [1, 2, 3, 4]}
        image = {"id": 1, "file_name": "a.jpg", "width": 9, "height": 9}
        data = {"images": [image], "annotations": [box], "categories": [{"id": 1}, {"id": 2}]}
        (path := tmp_path / f"{category}.json").write_text(json.dumps(data))
        return path

    def coco(saved=None, **arguments):
        return reading(fn.readers.coco, saved, file_root=tmp_path, **arguments)

    saving = {"save_preprocessed_annotations": True, "save_preprocessed_annotations_dir": tmp_path}
    saved = coco(annotations_file=annotations(1), ltrb=True, **saving).checkpoint()
    coco(saved, preprocessed_annotations=tmp_path).build()
    for category, ltrb in [(1, False), (2, True)]:
        with pytest.raises(RuntimeError, match="other annotations"):
            coco(saved, annotations_file=annotations(category), ltrb=ltrb).build()


def test_speech_must_keep_its_transcripts(tmp_path):
    def speech(text, saved=None):
        (path := tmp_path / "manifest").write_text(json.dumps({"audio_filepath": "a", **text}))
        return reading(fn.readers.nemo_asr, saved, manifest_filepaths=[path])

    saved = speech({"text": "yes"}).checkpoint()
    for other in ({"text": "no"}, {"text": "yes", "offset": 1}):
        with pytest.raises(RuntimeError, match="other annotations"):
            speech(other, saved).build()
