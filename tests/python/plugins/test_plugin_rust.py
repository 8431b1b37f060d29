"""The example in Rust, which knows only the C ABI."""

import re

import numpy as np
import pytest
from plugin_builds import ROOT, run

from headrace import fn, plugin_manager
from helpers import apply, has_rustc, run_graph

SOURCE = ROOT / "examples/rust_gamma/gamma.rs"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not has_rustc():
        pytest.skip("no rustc of version 1.77 or later")
    path = tmp_path_factory.mktemp("rust") / "libdali_gamma.so"
    run("rustc", "--edition", "2021", "-O", "--crate-type", "cdylib", SOURCE, "-o", path)
    plugin_manager.load_library(path)


@pytest.mark.usefixtures("built")
@pytest.mark.parametrize("arguments", [{}, {"gamma": 0.5}, {"gamma": 1}])
def test_against_numpy(arguments):
    random, gamma = np.random.default_rng(0), float(np.float32(arguments.get("gamma", 2.2)))
    batch = [random.integers(0, 256, (n, 9, 3), np.uint8) for n in (40, 0, 1)]
    for got, x in zip(apply(lambda x: fn.rust.gamma(x, **arguments), batch), batch, strict=True):
        wanted = np.round(255 * (x / 255) ** gamma).astype(np.uint8)
        np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.usefixtures("built")
def test_mistakes():
    with pytest.raises(ValueError, match="`gamma` must be positive"):
        run_graph(lambda x: fn.rust.gamma(x, gamma=0), [np.zeros(1, np.uint8)])
    with pytest.raises(ValueError, match="the input must be uint8"):
        run_graph(fn.rust.gamma, [np.zeros(1, np.int16)])


def test_the_manual_quotes_the_example():
    quotes = re.findall(r"```rust\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)
    assert quotes
    assert [quote for quote in quotes if quote not in SOURCE.read_text()] == []
