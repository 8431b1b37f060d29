"""The matrices of fn.transforms, by what they do to points."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headrace import fn
from helpers import apply, run_graph, samples_of

t = fn.transforms


def square(matrix):
    return np.vstack([matrix, np.eye(matrix.shape[1])[-1]])


@pytest.mark.parametrize(
    ("graph", "point", "expected"),
    [
        (lambda: t.translation(offset=[1, 2, 3, 4]), [1, 1, 1, 1], [2, 3, 4, 5]),
        (lambda: t.scale(scale=[2, 3], center=[1, 1]), [2, 2], [3, 4]),
        (lambda: t.scale(t.translation(offset=[1, 0]), scale=2), [1, 1], [4, 2]),
        (
            lambda: t.scale(t.translation(offset=[1, 0]), scale=2, reverse_order=True),
            [1, 1],
            [3, 2],
        ),
        (lambda: t.rotation(angle=90, center=[1, 0]), [2, 0], [1, 1]),
        (lambda: t.shear(angles=[45, 0]), [1, 2], [3, 2]),
        (lambda: t.shear(shear=[1, 2, 3, 4, 5, 6]), [0, 0, 1], [2, 4, 1]),
        (lambda: t.crop(from_start=[4, 2], from_end=[2, 6], to_end=8), [4, 3], [0, 2]),
        (lambda: t.crop(from_start=[4, 2], from_end=[2, 6], absolute=True), [4, 3], [1, 0.25]),
    ],
)
def test_where_points_go(graph, point, expected):
    np.testing.assert_allclose(apply(graph)[0] @ [*point, 1], expected, atol=1e-6)


def test_rotations_in_space():
    vectors = list(np.random.default_rng(0).normal(0, 200, (8, 3)).astype(np.float32))
    angles = [np.array(np.linalg.norm(vector)) for vector in vectors]
    results = apply(lambda axis, angle: t.rotation(angle=angle, axis=axis), vectors, angles)
    expected = Rotation.from_rotvec(vectors, degrees=True).as_matrix()
    np.testing.assert_allclose(np.array(results)[..., :3], expected, atol=2e-6)


def test_combining_frames_with_one_matrix():
    rng = np.random.default_rng(0)
    frames, single = rng.random((3, 2, 3), np.float32), rng.random((2, 3), np.float32)
    (batch,) = run_graph(lambda a, b: t.combine(b, fn.per_frame(a), b), [frames], [single])
    expected = [single @ square(frame) @ square(single) for frame in frames]
    assert batch.layout() == "F**"
    np.testing.assert_allclose(samples_of(batch)[0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("graph", "text"),
    [
        (lambda: t.translation(offset=[1] * 7), "1 to 6 dimensions"),
        (lambda: t.rotation(t.scale(scale=[1, 2, 3]), angle=1), "of 3 and 2 dimensions"),
        (lambda: t.rotation(angle=1, axis=[0, 0, 0]), "`axis` must have a finite length"),
        (lambda: t.rotation(angle=1, center=[0, 0, 0]), "`center` must have one value, or"),
        (lambda: t.scale(np.eye(3), scale=2), "has shape 3x3"),
        (lambda: t.shear(), "exactly one of"),
        (lambda: t.shear(angles=[100, 0]), "from -90 to 90"),
        (lambda: t.crop(from_start=1), "are both 1 in dimension 0"),
    ],
)
def test_errors(graph, text):
    with pytest.raises(RuntimeError, match=text):
        apply(graph)
