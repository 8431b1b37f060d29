import collections
import itertools
import json
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace import Loader, fn, pipeline_def
from headrace._loader.steps import EpochSharding
from numbered_images import COUNT, GOOD, write_numbered_images

pytestmark = pytest.mark.filterwarnings("ignore:skipped")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_numbered_images(tmp_path_factory.mktemp("images"))


@pipeline_def(batch_size=3, num_threads=2)
def graph(files, device="cpu", **reader):
    encoded, labels = fn.readers.file(files=files, **reader)
    images = fn.decoders.image_random_crop(encoded, device="mixed" if device == "gpu" else "cpu")
    return fn.resize(images, size=(4, 4)), labels, fn.random.uniform()


def make(files, pipeline=None, **options):
    return Loader(graph(files, **pipeline or {}), **{"framework": "numpy", **options})


def samples(steps):
    return [
        (int(label[0]), float(number))
        for _, labels, numbers in steps
        for label, number in zip(labels, numbers, strict=True)
    ]


def labels(steps):
    return [label for label, _ in samples(steps)]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.integers(1, 60), st.integers(1, 7), st.integers(1, 6), st.booleans(), st.booleans())
def test_ranks_share_out_an_epoch(size, batch, world, drop_last, equal):
    ranks = [EpochSharding(size, batch, rank, world, drop_last, equal) for rank in range(world)]
    steps = [list(rank.steps(0)) for rank in ranks]
    assert [len(rank) for rank in ranks] == [len(each) for each in steps]
    assert all(1 <= step.size <= batch for each in steps for step in each)
    if equal or drop_last:
        assert len({tuple(step.end for step in each) for each in steps}) == 1

    given = sorted(p for each in steps for s in each for p in range(s.first, s.first + s.size))
    if drop_last:
        assert given == list(range(size - size % (batch * world)))
    elif equal:  # a repeat only where there are fewer samples than batches
        assert given == list(range(max(size, len(steps[0]) * world)))
    else:
        assert given == list(range(size))


def test_validation_keeps_the_order_and_the_short_batch(files, device):
    loader = make(files, {"device": device})
    steps = list(loader)
    assert len(steps) == len(loader) == 7
    assert labels(steps) == list(range(COUNT))
    assert steps[-1][0].shape == (2, 4, 4, 3)
    for images, numbers, _ in steps:
        np.testing.assert_allclose(images.mean((1, 2, 3)), 10 * numbers[:, 0] + 1, atol=2)


def test_running_ahead_changes_no_step_even_where_loops_are_left(files, device):
    def walk(depth):
        loader = make(files, {"device": device, "prefetch_queue_depth": depth}, shuffle=True)
        steps = []
        for epoch, length in [(0, 7), (1, 7), (2, 7), (3, 2), (9, 7), (10, 7), (4, 5), (5, 7)]:
            loader.set_epoch(epoch)
            steps += itertools.islice(loader, length)
        return steps

    np.testing.assert_equal(walk(3), walk(1))


def test_each_epoch_is_a_new_global_shuffle(files):
    loader = make(files, shuffle=True)
    epochs = [samples(loader) for _ in range(3)]
    assert loader.epoch == 3
    assert all(sorted(dict(epoch)) == list(range(COUNT)) for epoch in epochs)
    assert len({tuple(dict(epoch)) for epoch in epochs}) == 3
    assert len({number for epoch in epochs for _, number in epoch}) == 3 * COUNT
    loader.set_epoch(1)
    assert samples(loader) == epochs[1]
    assert samples(make(files, shuffle=True, seed=1)) != epochs[0]
    assert samples(make(files, {"random_shuffle": True})) == epochs[0]


def test_a_loop_that_is_left_early_is_followed_by_a_new_epoch(files):
    reference = make(files, shuffle=True)
    epochs = [samples(reference) for _ in range(3)]
    loader = make(files, shuffle=True)
    iter(loader)  # never stepped, so it changes nothing
    assert [samples(itertools.islice(loader, len(loader))) for _ in range(3)] == epochs
    abandoned = iter(loader)
    next(abandoned)
    loader.set_epoch(loader.epoch)
    assert len(samples(loader)) == COUNT
    with pytest.raises(RuntimeError, match="ended by a new loop"):
        next(abandoned)


@pytest.mark.parametrize("done", range(5))
def test_two_ranks_resume_as_three_with_the_same_augmentation(files, done):
    whole = make(files, shuffle=True, seed=7)
    whole.set_epoch(4)
    seen, states = [], []
    for rank in range(2):
        loader = make(files, shuffle=True, seed=7, rank=rank, world_size=2)
        loader.set_epoch(4)
        seen += samples(itertools.islice(loader, done))
        states.append(json.dumps(loader.state_dict()))
    assert states[0] == states[1]

    counts = set()
    for rank in range(3):
        loader = make(files, {"batch_size": 2}, shuffle=True, rank=rank, world_size=3)
        loader.load_state_dict(json.loads(states[0]))
        loader.set_epoch(4)
        steps = list(loader)
        counts.add(len(steps))
        seen += samples(steps)
        assert loader.epoch == 5
    assert len(counts) == 1
    assert set(seen) == set(samples(whole))
    assert len(seen) == COUNT + (done == 3)  # two samples were left for three ranks


def test_resuming_does_not_read_what_it_skips(tmp_path):
    files = write_numbered_images(tmp_path)
    loader = make(files)
    list(itertools.islice(loader, 3))
    for path in files[:9]:
        path.unlink()
    resumed = make(files)
    resumed.load_state_dict(loader.state_dict())
    assert labels(resumed) == list(range(9, COUNT))


def test_state_version_1_still_loads(files):
    loader = make(files, shuffle=True)
    loader.load_state_dict(
        {
            "version": 1,
            "seed": 3,
            "epoch": 2,
            "position": 12,
            "samples": 20,
            "fingerprint": 4510975913012682,
            "shuffle": 1,
            "weights": 0,
        }
    )
    assert labels(loader) == [14, 17, 18, 2, 9, 7, 6, 13]


def test_a_foreign_state_is_refused(files):
    state = make(files).state_dict()
    with pytest.raises(ValueError, match="`samples` is 20, and this Loader's is 19"):
        make(files[1:]).load_state_dict(state)
    with pytest.raises(ValueError, match="`fingerprint`"):
        make(files[::-1]).load_state_dict(state)
    with pytest.raises(ValueError, match="`shuffle`"):
        make(files, shuffle=True).load_state_dict(state)
    with pytest.raises(ValueError, match="newer"):
        make(files).load_state_dict({**state, "version": 3})
    with pytest.raises(ValueError, match="not a Loader's state"):
        make(files).load_state_dict({})


def test_weights_set_the_odds(files):
    weights = np.zeros(COUNT)
    weights[[0, 7, 19]] = 1, 3, 6
    loader = make(files, {"batch_size": COUNT}, weights=weights)
    drawn = [sample for _ in range(100) for sample in samples(loader)]
    counts = collections.Counter(label for label, _ in drawn)
    assert counts.keys() == {0, 7, 19}
    assert [counts[i] / len(drawn) for i in (0, 7, 19)] == pytest.approx([0.1, 0.3, 0.6], abs=0.04)
    assert len(set(drawn)) > 0.99 * len(drawn)


@pytest.mark.parametrize("first", [0.7, 0.0, -0.0])
def test_states_hold_the_released_checksum_of_the_weights(files, first):
    weights = np.random.default_rng(0).uniform(0, 9, COUNT)
    weights[0] = first
    expected = zlib.crc32(np.cumsum(weights / weights.max()).tobytes())
    assert make(files, weights=weights).state_dict()["weights"] == expected


def test_balanced_classes_are_equally_likely(files):
    pipeline = {"labels": [-1] + [5] * (COUNT - 1), "batch_size": COUNT}
    loader = make(files, pipeline, weights="balanced")
    drawn = [label for _ in range(100) for label in labels(loader)]
    assert drawn.count(-1) / len(drawn) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("batch_size", [1, 3])
def test_skipping_keeps_training_steps_full_and_validation_unrepeated(tmp_path, device, batch_size):
    files = write_numbered_images(tmp_path, damaged=True)
    pipeline = {"on_error": "skip", "device": device, "batch_size": batch_size}
    assert labels(make(files, pipeline)) == GOOD
    loader = make(files, pipeline, shuffle=True)
    steps = list(loader)
    assert len(steps) == len(loader)
    assert len(labels(steps)) == COUNT
    assert set(labels(steps)) == set(GOOD)


def test_a_stand_in_for_a_whole_bad_batch_has_memory_of_its_own(tmp_path):
    files = write_numbered_images(tmp_path, damaged=True)
    seen = []
    for _, label, _ in make(files, {"on_error": "skip", "batch_size": 1}, training=True):
        seen.append(int(label[0, 0]))
        label += 100
    assert seen == [min([i for i in GOOD if i >= bad], default=0) for bad in range(COUNT)]


def test_building_first_or_failing_once_changes_nothing(files):
    pipe = graph(files)
    pipe.build()
    with pytest.raises(ValueError, match="`ragged` names output 3"):
        Loader(pipe, framework="numpy", ragged=[3])
    assert samples(Loader(pipe, framework="numpy")) == samples(make(files))


def test_an_output_called_ragged_is_always_a_list(files):
    images, numbers, _ = next(iter(make(files, ragged=[0])))
    assert [image.shape for image in images] == [(4, 4, 3)] * 3
    assert isinstance(images, list) and isinstance(numbers, np.ndarray)


def test_rank_comes_from_the_launcher(files, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "4")
    assert labels(make(files)) == [3, 4, 5, 14, 15]


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_frameworks_get_their_own_arrays(files, framework, device):
    module = pytest.importorskip(framework)
    images, numbers, _ = next(iter(make(files, {"device": device}, framework=framework)))
    assert isinstance(images, module.Tensor if framework == "torch" else module.Array)
    assert images.shape == (3, 4, 4, 3)
    assert numbers.tolist() == [[0], [1], [2]]


def test_one_ragged_output_is_a_list(files):
    pipe = pipeline_def(lambda: fn.readers.file(files=files)[0], batch_size=2, num_threads=1)()
    step = next(iter(Loader(pipe, framework="numpy")))
    assert [bytes(each) for each in step] == [path.read_bytes() for path in files[:2]]


@pytest.mark.parametrize(
    ("pipeline", "options", "message"),
    [
        ({"num_shards": 2}, {}, "shards by itself"),
        ({"random_shuffle": True}, {"shuffle": False}, "contradicts"),
        ({}, {"rank": 2, "world_size": 2}, "no rank 2"),
        ({}, {"rank": 0}, "or neither"),
        ({}, {"weights": [1, 2]}, r"shape \(2,\) for 20"),
        ({}, {"weights": [1] * 19 + [np.nan]}, r"`weights\[19\]` is nan"),
        ({}, {"framework": "tf"}, "`framework` must be"),
    ],
)
def test_bad_arguments(files, pipeline, options, message):
    with pytest.raises(RuntimeError, match=message):
        make(files, pipeline, **options)


def test_the_pipeline_belongs_to_its_loader(files):
    with pytest.raises(RuntimeError, match="a Loader runs this pipeline"):
        make(files).pipeline.run()
    pipe = graph(files)
    pipe.run()
    with pytest.raises(RuntimeError, match="has not been run"):
        Loader(pipe, framework=None)


def test_an_error_does_not_end_the_epoch(tmp_path):
    files = write_numbered_images(tmp_path)
    files[7].write_bytes(b"")
    loop = iter(make(files))
    before = labels([next(loop), next(loop)])
    with pytest.raises(RuntimeError, match=r"7\.jpg"):
        next(loop)
    assert before + labels(loop) == [*range(6), *range(9, COUNT)]


def test_the_epoch_can_be_set_until_a_loop_takes_its_first_step(files):
    loader, other = make(files, shuffle=True), make(files, shuffle=True)
    loop = iter(loader)
    loader.sampler.set_epoch(5)
    other.set_epoch(5)
    assert labels(loop) == labels(other)


def test_the_rank_is_taken_when_a_loop_starts(files, monkeypatch):
    loader = make(files)
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert labels(loader) == labels(make(files, rank=1, world_size=2))
    assert (loader.rank, loader.world_size, len(loader)) == (1, 2, 4)
    monkeypatch.undo()
    assert (loader.rank, loader.world_size) == (1, 2)
    loader.rank, loader.world_size = 2, 3
    assert labels(loader) == labels(make(files, rank=2, world_size=3))


SLURM = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"}
OPEN_MPI = {"OMPI_COMM_WORLD_RANK": "3", "OMPI_COMM_WORLD_SIZE": "4"}


@pytest.mark.parametrize(
    ("variables", "place", "doubt"),
    [
        (SLURM, (0, 2), ""),
        (SLURM | OPEN_MPI, (3, 4), ""),
        (SLURM | {"PMI_RANK": "2", "PMI_SIZE": "3"}, (2, 3), ""),
        (SLURM | {"RANK": "5", "WORLD_SIZE": "8"}, (5, 8), ""),
        ({"SLURM_PROCID": "0"}, (0, 1), ""),
        (SLURM | {"SLURM_PTY_PORT": "1"}, (0, 1), "srun --pty"),
        (OPEN_MPI | {"RANK": "0", "WORLD_SIZE": "1"}, (0, 1), "OMPI_COMM_WORLD_SIZE is 4"),
        ({"WORLD_SIZE": "2"}, (0, 1), "WORLD_SIZE is set, but RANK is not"),
        ({"PMIX_RANK": "1"}, (0, 1), "PMIX_RANK"),
    ],
)
def test_launchers_variables(files, monkeypatch, recwarn, variables, place, doubt):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    loader = make(files)
    next(iter(loader))
    assert (loader.rank, loader.world_size) == place
    assert [doubt in str(warning.message) for warning in recwarn] == [True] * bool(doubt)


def test_ranks_that_validate_keep_one_state_when_a_whole_batch_is_skipped(tmp_path):
    files = write_numbered_images(tmp_path, damaged=True)

    def ranks():
        pipeline = {"batch_size": 1, "on_error": "skip"}
        return [make(files, pipeline, rank=rank, world_size=2) for rank in range(2)]

    first, second = ranks(), ranks()
    steps = [step for loader in first for step in itertools.islice(loader, 4)]
    assert first[0].state_dict() == first[1].state_dict()
    assert steps[1][0].shape == (0, 4, 4, 3)
    for loader in second:
        loader.load_state_dict(first[0].state_dict())
        steps += loader
    assert sorted(labels(steps)) == GOOD


def test_a_sample_that_stands_in_for_a_skipped_one_has_its_own_memory(tmp_path):
    @pipeline_def(batch_size=4, num_threads=1, on_error="skip")
    def crops():
        files = write_numbered_images(tmp_path, damaged=True)
        return fn.decoders.image_random_crop(fn.readers.file(files=files)[0])

    images = next(iter(Loader(crops(), training=True, framework="numpy")))
    assert np.array_equal(images[2], images[3])
    assert not np.shares_memory(images[2], images[3])


@pytest.mark.parametrize("step", [0, 1, 3, 4])
def test_an_epoch_can_start_at_a_step(files, step):
    loader = make(files, shuffle=True, rank=1, world_size=2)
    whole = list(loader)
    loader.set_epoch(0, step=step)
    assert samples(loader) == samples(whole[step:])
    with pytest.raises(ValueError, match="`step` is 5, but an epoch has 4 steps"):
        loader.set_epoch(0, step=5)
